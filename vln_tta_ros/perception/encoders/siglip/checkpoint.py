"""Loading SigLIP from a folder or the Hugging Face hub, in the hub's own format."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import torch
from torch import Tensor, nn
from tqdm import tqdm

from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.inference.skeletons import without_weights
from vln_tta_ros.perception.encoders.siglip.lean_layers import (
    MappedEmbedding,
    OneAtATime,
    PatchProduct,
)
from vln_tta_ros.perception.encoders.siglip.model import ImageTower, TextTower, TowerConfig
from vln_tta_ros.policies.folder import check_tensors
from vln_tta_ros.storage import files
from vln_tta_ros.storage.cache import cached_folder
from vln_tta_ros.storage.hub import model_file

DEFAULT_SIGLIP = "google/siglip-base-patch16-224"
_END_OF_TEXT = 1
"""The id of </s>. The first SigLIP, whose tokenizer.json names no padding, pads with it."""
_INT8_VERSION = 1
"""Raise it when int8.py or `OnnxGraph` builds another graph, so that cached ones are rebuilt."""
_BLOCKS = "encoder.layers."
_TOKEN_TABLE = "embeddings.token_embedding.weight"
_TEXT_BATCH = 8
# From the names of the transformers library to ours.
_RENAMINGS = {
    r"^embeddings\.": "",
    r"^encoder\.layers": "blocks",
    r"\.layer_norm(\d)": r".norm\1",
    r"self_attn\.out_proj": "attn.proj",
}

Tower = TypeVar("Tower", ImageTower, TextTower)
_log = logging.getLogger(__name__)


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

    def image_tower(self, int8: bool = False) -> ImageTower:
        """Return the image tower on the CPU. Only one in float can move to a GPU.

        With `int8`, its blocks run on ONNX Runtime, and all else stays in float.
        """
        if not int8:
            return self._load(ImageTower, "vision")
        tower = self._load_int8(ImageTower, "vision")
        tower.add_module("patch_embedding", PatchProduct(tower.patch_embedding))
        tower.blocks = OneAtATime(tower.blocks)
        return tower

    def text_tower(self, int8: bool = False) -> TextTower:
        """Return the text tower, as `image_tower` does."""
        return self._load_int8(TextTower, "text") if int8 else self._load(TextTower, "text")

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str], tower: TextTower | None = None) -> Tensor:
        """Return unit vectors of [texts, width]. A text is cut to the tower's 64 tokens."""
        tower = tower or self.text_tower()
        batches = self._tokenize(texts, tower.config.max_position_embeddings).split(_TEXT_BATCH)
        progress = tqdm(batches, "Embedding phrases", unit="batch", delay=3)
        device = tower.head.weight.device
        return torch.cat([tower(ids.to(device)).float().cpu() for ids in progress])

    def _tokenize(self, texts: Sequence[str], length: int) -> Tensor:
        tokenizer, pad_id = self._tokenizer
        ids = torch.full((len(texts), length), pad_id)
        for row, text in enumerate(texts):
            own = list(map(int, tokenizer.encode(text).ids))
            if len(own) > length:
                own = own[: length - 1] + own[-1:]  # the last marks the end of the text
            ids[row, : len(own)] = torch.tensor(own)
        return ids

    @cached_property
    def _tokenizer(self) -> tuple[Any, int]:
        """The tokenizer, and the id that it pads with."""
        import tokenizers

        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(self._tokenizer_file))
        except Exception as error:  # the library raises plain Exceptions
            raise InputError(
                f"{self._tokenizer_file}: cannot be read ({error}). Copy it again."
            ) from error
        pad_id = tokenizer.padding["pad_id"] if tokenizer.padding else _END_OF_TEXT
        # Version 1, which needs Python 3.11, encodes only after compiling.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, pad_id

    def _load(self, tower_class: type[Tower], name: str) -> Tower:
        with without_weights():
            tower = tower_class(self._sizes(name))
        with self._open() as stored:
            tensors = {key: stored.get_tensor(f"{name}_model.{key}") for key in _keys(stored, name)}
        return self._fill(tower, tensors)

    def _load_int8(self, tower_class: type[Tower], name: str) -> Tower:
        """Load a tower whose blocks come from the cache, without reading their float weights."""
        try:
            blocks = self._cached_blocks(tower_class, name)
        except OSError as error:
            from vln_tta_ros.perception.encoders.siglip.int8 import quantise

            _log.warning("SigLIP will be quantised again next time. %s", describe_error(error))
            tower = self._load(tower_class, name)
            quantise(tower)
            return tower
        sizes = self._sizes(name)
        with without_weights():
            tower = tower_class(replace(sizes, num_hidden_layers=0))
        tower.config = sizes
        if isinstance(tower, TextTower):
            with self._open() as stored:
                table = stored.get_tensor(f"{name}_model.{_TOKEN_TABLE}")
            tower.add_module("token_embedding", MappedEmbedding(table))
        with self._open() as stored:
            # Copies, so that this mapping of the checkpoint leaves the memory.
            tensors = {
                key: stored.get_tensor(f"{name}_model.{key}").clone()
                for key in _keys(stored, name)
                if not key.startswith((_BLOCKS, _TOKEN_TABLE))
            }
        self._fill(tower, tensors)
        tower.add_module("blocks", blocks)
        return tower

    def _cached_blocks(self, tower_class: type[Tower], name: str) -> nn.Module:
        from vln_tta_ros.inference.onnx_module import RUNTIME_VERSION, OnnxModule

        def build(folder: Path) -> None:
            from vln_tta_ros.perception.encoders.siglip.int8 import save_blocks

            _log.info("Converting SigLIP's %s tower to int8. This is done once.", name)
            save_blocks(self._load(tower_class, name), folder / "blocks.onnx")

        # A fine-tuned copy may have the same fingerprint, so the file's identity counts too.
        path = self._weights_file.resolve()
        status = path.stat()
        versions = [_INT8_VERSION, RUNTIME_VERSION, torch.__version__]
        key = [self.fingerprint, status.st_size, int(status.st_mtime), self._sizes(name), versions]
        which = hashlib.sha256(bytes(path)).hexdigest()[:16]
        with cached_folder(f"siglip-{name}-{which}", repr(key), build) as folder:
            return OnnxModule(folder / "blocks.onnx", keeps_buffers=False)

    def _sizes(self, name: str) -> TowerConfig:
        given = files.read_json(self._config_file).get(f"{name}_config", {})
        names = [each.name for each in fields(TowerConfig) if each.name in given]
        return TowerConfig(**{name: given[name] for name in names})

    def _fill(self, tower: Tower, stored: dict[str, Tensor]) -> Tower:
        """Give a tower the tensors of the checkpoint, once they have been checked."""
        tensors = {_our_name(key): tensor for key, tensor in stored.items()}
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


def _keys(stored: Any, name: str) -> list[str]:
    """Return the names of a tower's tensors, without their common prefix."""
    prefix = f"{name}_model."
    return [key.removeprefix(prefix) for key in stored.keys() if key.startswith(prefix)]  # noqa: SIM118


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
