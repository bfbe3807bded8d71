"""Reading a checkpoint, and what all importers need of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.feature_names import CLIP, RESNET, VIT, VIT_END_TO_END
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.tokenizer import TOKENIZER_FILE, Tokenizer, XlmTokenizer, read_tokenizer
from vln_tta_ros.storage.hub import model_file

REMEDY = "Give a fine-tuned checkpoint, which the authors name best_val_unseen."
XLM_ROBERTA_WORDS = 250_002
_ENCODERS = (VIT, VIT_END_TO_END, RESNET, CLIP, PRECOMPUTED)
_BERT, _XLM_ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Hints:
    """What the user has said of a checkpoint, as its keys cannot."""

    task: str | None = None
    encoder: str | None = None
    heads: int | None = None
    text_heads: int | None = None
    vocabulary: Path | None = None

    def view_encoder(self, usual: str) -> str:
        if (encoder := self.encoder or usual) not in _ENCODERS:
            raise unknown_name("encoder", encoder, _ENCODERS)
        return encoder


@dataclass(frozen=True)
class Checkpoint:
    """A policy's tensors by name, and the path that errors name."""

    path: Path
    tensors: Mapping[str, Tensor]

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, name) for name in self.tensors)

    def size(self, pattern: str, axis: int, default: int = 1) -> int:
        """Return the commonest size of the matching tensors, so that an odd one is named later."""
        matching = [value for name, value in self.tensors.items() if re.search(pattern, name)]
        found = [value.shape[axis] for value in matching if value.dim() > axis]
        return max(found, key=found.count, default=default)

    def layers(self, stack: str) -> int:
        numbered = (re.search(rf"{stack}\.(\d{{1,2}})\.", name) for name in self.tensors)
        return 1 + max((int(match[1]) for match in numbered if match), default=0)

    def heads(self, given: int | None, width: int, head_width: int, flag: str) -> int:
        if given is None and width % head_width:
            raise InputError(
                f"{self.path}: its width of {width} is not the released one. Add {flag} N."
            )
        return given or width // head_width

    def bert_tokenizer(self, given: Path | None, words: int) -> tuple[str, Tokenizer]:
        """Return the kind of tokenizer and the tokenizer, for a table of this many words."""
        remedy = "Give a copy with --vocab."
        if given is None and words == XLM_ROBERTA_WORDS:
            given = model_file(_XLM_ROBERTA, TOKENIZER_FILE, remedy)
        elif given is None and words == BertSizes.vocabulary:
            given = model_file(_BERT, "vocab.txt", remedy)
        elif given is None:
            raise InputError(
                f"{self.path}: vln_bert.embeddings.word_embeddings.weight is missing, or has not "
                f"the {BertSizes.vocabulary} rows of BERT's vocabulary. Give its own with --vocab."
            )
        if given.suffix == ".json":
            return XlmTokenizer.KIND, XlmTokenizer(given)
        return "wordpiece", read_tokenizer("wordpiece", given)

    def check_vocabulary(self, table: str, tokenizer: Tokenizer) -> None:
        if (rows := len(self.tensors[table])) != len(tokenizer.vocabulary):
            raise InputError(
                f"{self.path}: {table} has {rows} rows, but the vocabulary has "
                f"{len(tokenizer.vocabulary)} tokens. Give its own with --vocab."
            )


def read_checkpoint(path: Path) -> Any:
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load(path.read_bytes())
        return torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {REMEDY}") from error
    except Exception as error:  # the unpickler fails in many ways on a foreign file
        raise InputError(
            f"{path}: damaged, or not a PyTorch file of tensors and plain data alone "
            f"({type(error).__name__}). {REMEDY}"
        ) from error


def policy_tensors(path: Path, stored: Any) -> dict[str, Tensor]:
    """Take the tensors out of whichever of the authors' containers they are in."""
    for key in ("vln_bert", "global_backbone", "state_dict"):
        stored = stored.get(key, stored) if isinstance(stored, dict) else None
    if not isinstance(stored, dict) or not all(isinstance(v, Tensor) for v in stored.values()):
        raise InputError(f"{path}: has no tensors under vln_bert and state_dict. {REMEDY}")
    return {str(name).removeprefix("module."): value for name, value in stored.items()}
