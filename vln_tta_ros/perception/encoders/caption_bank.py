"""The phrases that the image-text encoder chooses from, with their SigLIP embeddings."""

import hashlib
import json
import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import CorruptFileError, InputError, describe_error
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.policies.tokenizer import content_words
from vln_tta_ros.storage import files
from vln_tta_ros.storage.cache import cache_root
from vln_tta_ros.storage.included_models import included_model

FORMAT_VERSION = 1
INCLUDED_BANK = included_model("caption-bank") / "bank.safetensors"
CHOSEN_PER_VIEW = 8
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class CaptionBank:
    """A list of phrases. Each has its content words, an embedding and a prior count."""

    words: Sequence[str]
    embeddings: Tensor
    """Unit vectors of [phrases, width]."""
    counts: Tensor
    """How many training views had each phrase as their caption."""
    fingerprint: str
    """Of the SigLIP that made the embeddings."""

    @classmethod
    def embed(
        cls, phrases: Sequence[str], counts: Tensor, siglip: SiglipCheckpoint
    ) -> "CaptionBank":
        words = [" ".join(content_words(phrase)) for phrase in phrases]
        # Rounded as in the file, so that a bank chooses the same before and after it is stored.
        return cls(words, siglip.embed_texts(phrases).half().float(), counts, siglip.fingerprint)

    @classmethod
    def read(cls, path: Path) -> "CaptionBank":
        try:
            with safetensors.safe_open(path, "pt") as stored:
                metadata = stored.metadata() or {}
                files.check_format(path, metadata.get("format_version"), FORMAT_VERSION)
                return cls(
                    json.loads(metadata["words"]),
                    stored.get_tensor("embeddings").float(),
                    stored.get_tensor("counts"),
                    metadata["fingerprint"],
                )
        except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
            raise CorruptFileError(f"{path}: cannot be read ({error}). Copy it again.") from error

    def write(self, path: Path) -> None:
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "words": json.dumps(list(self.words)),
            "fingerprint": self.fingerprint,
        }
        tensors = {"embeddings": self.embeddings.half(), "counts": self.counts}
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(path, safetensors.torch.save(tensors, metadata))

    def joined(self, other: "CaptionBank") -> "CaptionBank":
        return CaptionBank(
            [*self.words, *other.words],
            torch.cat([self.embeddings, other.embeddings]),
            torch.cat([self.counts, other.counts]),
            self.fingerprint,
        )

    def describe(self, views: Tensor, logit_scale: float) -> list[str]:
        """Return the words of the best phrases for each of the unit vectors [views, width]."""
        scores = logit_scale * views @ self.embeddings.T + self.counts.log()
        best = scores.topk(min(CHOSEN_PER_VIEW, len(self.words))).indices.tolist()
        return [", ".join(self.words[phrase] for phrase in row) for row in best]


def load_bank(siglip: SiglipCheckpoint, own_phrases: Sequence[str] = ()) -> CaptionBank:
    """Return the included bank in the embedding space of `siglip`, with a user's phrases added."""
    bank = CaptionBank.read(INCLUDED_BANK)
    if bank.fingerprint != siglip.fingerprint:
        bank = _embed_with_cache(bank.words, bank.counts, siglip)
    if not own_phrases:
        return bank
    counts = bank.counts.mean().repeat(len(own_phrases))
    return bank.joined(_embed_with_cache(own_phrases, counts, siglip))


def read_phrases(path: Path) -> list[str]:
    """Read a file of one phrase a line. Blank lines and lines that begin with # are skipped."""
    phrases: dict[str, None] = {}
    for number, line in enumerate(files.read_text(path).splitlines(), 1):
        phrase = " ".join(unicodedata.normalize("NFKC", line).lower().split())
        if not phrase or phrase.startswith("#"):
            continue
        if len(phrase) > limits.PHRASE_CHARACTERS or "\0" in phrase or not content_words(phrase):
            raise InputError(
                f"{path}, line {number}: is not a phrase. Write UTF-8 text with one phrase a line, "
                f"of up to {limits.PHRASE_CHARACTERS} characters, such as 'a hospital bed'."
            )
        phrases[phrase] = None
    if not phrases:
        raise InputError(f"{path}: holds no phrase. Write one a line, such as 'a hospital bed'.")
    limits.check(len(phrases), limits.PHRASES, f"phrases in {path}", "Keep the most useful.")
    return list(phrases)


def _embed_with_cache(
    phrases: Sequence[str], counts: Tensor, siglip: SiglipCheckpoint
) -> CaptionBank:
    """The text tower takes up to 0.2 s for a phrase, so its results are kept on disk."""
    key = hashlib.sha256(json.dumps([siglip.fingerprint, list(phrases), counts.tolist()]).encode())
    path = cache_root() / f"phrases-{key.hexdigest()[:16]}.safetensors"
    try:
        return CaptionBank.read(path)
    except InputError:
        bank = CaptionBank.embed(phrases, counts, siglip)
    try:
        bank.write(path)
    except OSError as error:
        _log.warning("The phrases will be embedded again next time. %s", describe_error(error))
    return bank
