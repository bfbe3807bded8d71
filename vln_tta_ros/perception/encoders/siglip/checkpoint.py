"""Loading SigLIP from a folder or the Hugging Face hub, in the hub's own format."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from typing import Any, TypeVar

import safetensors
import torch
from torch import Tensor
from tqdm import tqdm

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.perception.encoders.siglip.model import ImageTower, TextTower, TowerConfig
from vln_tta_ros.policies.folder import check_tensors
from vln_tta_ros.storage import files
from vln_tta_ros.storage.hub import model_file

DEFAULT_SIGLIP = "google/siglip-base-patch16-224"
_END_OF_TEXT = 1
"""The id of </s>, which also pads."""
_TEXT_BATCH = 8
# From the names of the transformers library to ours.
_RENAMINGS = {
    r"^embeddings\.": "",
    r"^encoder\.layers": "blocks",
    r"\.layer_norm(\d)": r".norm\1",
    r"self_attn\.out_proj": "attn.proj",
}

Tower = TypeVar("Tower", ImageTower, TextTower)


def _is_siglip(source: str) -> bool:
    """Return whether the model in this folder, or of this hub name, is a SigLIP."""
    config = files.read_json(model_file(source, "config.json"))
    return isinstance(config, dict) and config.get("model_type") == "siglip"


class SiglipCheckpoint:
    """A SigLIP's files. Each tower is loaded only when it is asked for."""

    def __init__(self, source: str = "") -> None:
        """`source` is a folder or a hub name. Empty means the default model."""
        self._source = source or DEFAULT_SIGLIP
        if not _is_siglip(self._source):
            raise InputError(
                f"'{self._source}' is not a SigLIP model. Name one such as {DEFAULT_SIGLIP}. "
                "If it is a captioner, such as BLIP, set 'encoder: blip' too."
            )
        self._config_file = model_file(self._source, "config.json")
        self._weights_file = model_file(self._source, "model.safetensors")
        # Downloaded with the rest, so that phrases can later be embedded offline.
        self._tokenizer_file = model_file(self._source, "tokenizer.json")
        with self._open() as stored:
            self.logit_scale = float(stored.get_tensor("logit_scale").exp())
            head = stored.get_tensor("text_model.head.weight").float().numpy()
            self.fingerprint = hashlib.sha256(head.tobytes()).hexdigest()[:16]
            """Identifies the embedding space, without reading the whole checkpoint."""

    def image_tower(self) -> ImageTower:
        return self._load(ImageTower, "vision")

    def text_tower(self) -> TextTower:
        return self._load(TextTower, "text")

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], tower: TextTower | None = None) -> Tensor:
        """Return unit vectors of [texts, width]. A text is cut to the tower's 64 tokens."""
        tower = tower or self.text_tower()
        batches = self._tokenize(texts, tower.config.max_position_embeddings).split(_TEXT_BATCH)
        progress = tqdm(batches, "Embedding phrases", unit="batch", delay=3)
        return torch.cat([tower(ids) for ids in progress])

    def _tokenize(self, texts: Sequence[str], length: int) -> Tensor:
        ids = torch.full((len(texts), length), _END_OF_TEXT)
        for row, text in enumerate(texts):
            own = list(map(int, self._tokenizer.encode(text).ids))[: length - 1]
            ids[row, : len(own)] = torch.tensor(own)
        return ids

    @cached_property
    def _tokenizer(self) -> Any:
        import tokenizers

        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(self._tokenizer_file))
        except Exception as error:  # the library raises plain Exceptions
            raise InputError(
                f"{self._tokenizer_file}: cannot be read ({error}). Copy it again."
            ) from error
        # Version 1, which needs Python 3.11, encodes only after compiling.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def _load(self, tower_class: type[Tower], name: str) -> Tower:
        given = files.read_json(self._config_file).get(f"{name}_config", {})
        sizes = {each.name: given[each.name] for each in fields(TowerConfig) if each.name in given}
        with torch.device("meta"):  # random initial weights would take seconds, and memory
            tower = tower_class(TowerConfig(**sizes))
        prefix = f"{name}_model."
        with self._open() as stored:
            keys = [key for key in stored.keys() if key.startswith(prefix)]  # noqa: SIM118
            tensors = {_our_name(key[len(prefix) :]): stored.get_tensor(key) for key in keys}
        _stack_attention_weights(tensors)
        check_tensors(self._weights_file, tensors, tower.state_dict())
        tower.load_state_dict(tensors, assign=True)
        return tower.float().requires_grad_(False).eval()

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with safetensors.safe_open(self._weights_file, "pt") as stored:
                yield stored
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(
                f"{self._weights_file}: cannot be read ({error}). Copy it again."
            ) from error


def _our_name(name: str) -> str:
    for pattern, replacement in _RENAMINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


def _stack_attention_weights(tensors: dict[str, Tensor]) -> None:
    """Replace the query, key and value projections with one, in place."""
    for name in [name for name in tensors if "self_attn.q_proj" in name]:
        parts = [name.replace("q_proj", part) for part in ("q_proj", "k_proj", "v_proj")]
        if all(part in tensors for part in parts):
            stacked = torch.cat([tensors.pop(part) for part in parts])
            tensors[name.replace("self_attn.q_proj", "attn.qkv")] = stacked
