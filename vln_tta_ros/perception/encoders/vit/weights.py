"""A ViT's weights: from the hub, from a folder, or out of HAMT's pre-training snapshot."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import VIT, VIT_END_TO_END
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.policies.config import WEIGHTS_FILE
from vln_tta_ros.policies.folder import check_tensors
from vln_tta_ros.storage import files
from vln_tta_ros.storage.hub import model_file

FORMAT_VERSION = 1
_PLAIN_WEIGHTS = "google/vit-base-patch16-224"
_BACKBONE = "bert.vision_backbone."
_UNUSED = ("head.", "classifier.", "pooler.")
# From the names of the transformers library to timm's.
_RENAMINGS = {
    r"^vit\.": "",
    r"^embeddings\.cls_token": "cls_token",
    r"^embeddings\.position_embeddings": "pos_embed",
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^encoder\.layer": "blocks",
    r"^layernorm": "norm",
    r"layernorm_before": "norm1",
    r"layernorm_after": "norm2",
    r"attention\.output\.dense": "attn.proj",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
}


def weights_file(encoder: str, source: str) -> Path:
    """Return the weights in a folder or of a hub name. Empty means the default weights."""
    if not source and encoder == VIT_END_TO_END:
        raise InputError(
            f"The '{encoder}' encoder is not on the hub. Import HAMT's model_step_22000.pt, and "
            "name the folder with encoder_weights."
        )
    return model_file(source or _PLAIN_WEIGHTS, WEIGHTS_FILE)


def load_vit(encoder: str, path: Path) -> Vit:
    try:
        with safetensors.safe_open(path, "pt") as stored:
            metadata = stored.metadata() or {}
        tensors = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Copy it again.") from error
    files.check_format(path, metadata.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    if (found := metadata.get("encoder", VIT)) != encoder:
        raise InputError(f"{path}: is the '{found}' encoder. Give the weights of '{encoder}'.")
    return _build(path, _in_timm_names(tensors))


def holds_vit(stored: Any) -> bool:
    return isinstance(stored, dict) and any(_BACKBONE in str(name) for name in stored)


def import_vit(path: Path, stored: Mapping[str, Tensor], out: Path) -> None:
    tensors = {name.partition(_BACKBONE)[2]: t for name, t in stored.items() if _BACKBONE in name}
    vit = _build(path, tensors)
    metadata = {"format_version": str(FORMAT_VERSION), "encoder": VIT_END_TO_END}
    out.mkdir(parents=True, exist_ok=True)
    files.write_atomically(out / WEIGHTS_FILE, safetensors.torch.save(vit.state_dict(), metadata))


def _build(path: Path, tensors: Mapping[str, Tensor]) -> Vit:
    tensors = {name: value for name, value in tensors.items() if not name.startswith(_UNUSED)}
    vit = Vit.shaped_like(tensors)
    check_tensors(path, tensors, vit.state_dict())
    vit.load_state_dict(tensors)
    return vit.eval()


def _in_timm_names(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for name, value in tensors.items():
        for pattern, replacement in _RENAMINGS.items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = value
    for name in [name for name in renamed if ".attention.attention.query." in name]:
        parts = [name.replace("query", part) for part in ("query", "key", "value")]
        if all(part in renamed for part in parts):
            stacked = torch.cat([renamed.pop(part) for part in parts])
            renamed[name.replace("attention.attention.query", "attn.qkv")] = stacked
    return renamed
