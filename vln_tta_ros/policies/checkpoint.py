"""Importing the checkpoints of RecBERT's, HAMT's and DUET's authors."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.perception.encoders.names import RESNET, VIT, VIT_END_TO_END
from vln_tta_ros.policies.config import BOXED_FEATURES, SIZED_FEATURES, PolicyConfig
from vln_tta_ros.policies.folder import build_policy, check_tensors
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.layers.transformer import TransformerPolicy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.recbert import model
from vln_tta_ros.policies.tokenizer import read_tokenizer
from vln_tta_ros.storage.hub import model_file

_HEAD_WIDTH, _MAX_STEPS = 64, 15
_RELEASED_VOCABULARY = "google-bert/bert-base-uncased"
_ENCODERS = (VIT, VIT_END_TO_END, RESNET, PRECOMPUTED)
_REMEDY = "Give a fine-tuned checkpoint, which the authors name best_val_unseen."
# DUET's pre-training has these in each cross layer, and navigation never uses them.
_DUET_LEFTOVER = re.compile(r"x_layers\.\d+\.lang_(self_att|inter|output)\.")


class Release(NamedTuple):
    """A kind of published checkpoint: how to recognise it, and its policy's settings."""

    architecture: str
    signs: tuple[str, ...]
    """A key that begins with one of these, after `vln_bert.`, marks it."""
    encoder: str | None
    max_tokens: int
    object_input: str = ""


_RELEASES = (
    Release("recbert-r2r", ("lalayer.",), RESNET, 80),
    Release("hamt-reverie", ("ref_object.", "obj_embeddings."), VIT_END_TO_END, 60, BOXED_FEATURES),
    Release("hamt-r2r", ("hist_embeddings.",), None, 60),
    Release("duet-reverie", ("og_head.",), VIT, 200, SIZED_FEATURES),
    Release("duet-r2r", ("global_encoder.",), VIT, 200),
)


def read_checkpoint(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {_REMEDY}") from error
    except Exception as error:  # the unpickler fails in many ways on a foreign file
        raise InputError(
            f"{path}: damaged, or not a PyTorch file of tensors and plain data alone "
            f"({type(error).__name__}). {_REMEDY}"
        ) from error


def import_policy(
    path: Path, stored: Any, encoder: str | None, heads: int | None, vocabulary: Path | None
) -> Policy:
    """Build a policy from `stored`, the result of `read_checkpoint(path)`."""
    tensors = _policy_tensors(path, stored)
    release = _recognise(path, tensors)
    if release.architecture.startswith("duet"):
        tensors = {name: t for name, t in tensors.items() if not _DUET_LEFTOVER.search(name)}
    sizes = _sizes(path, tensors, heads)
    encoder = encoder or release.encoder
    if encoder is None:
        raise InputError(
            f"{path}: its keys do not tell which view features it expects. "
            f"Add --encoder with one of: {VIT}, {VIT_END_TO_END}, {PRECOMPUTED}."
        )
    if encoder not in _ENCODERS:
        raise unknown_name("encoder", encoder, _ENCODERS)
    tokenizer = read_tokenizer("wordpiece", vocabulary or _released_vocabulary(path, sizes))
    limits = release.max_tokens, _MAX_STEPS
    config = PolicyConfig(
        release.architecture, "wordpiece", encoder, *limits, asdict(sizes), release.object_input
    )
    policy = build_policy(config, tokenizer)
    assert isinstance(policy, TransformerPolicy)
    check_tensors(path, tensors, policy.state_dict(prefix=policy.key_prefix))
    if len(tokenizer.vocabulary) != sizes.vocabulary:
        raise InputError(
            f"{path}: vln_bert.embeddings.word_embeddings.weight has {sizes.vocabulary} rows, "
            f"but the vocabulary has {len(tokenizer.vocabulary)} tokens. Give its own with --vocab."
        )
    policy.load_state_dict({k.removeprefix(policy.key_prefix): t for k, t in tensors.items()})
    return policy.eval()


def _policy_tensors(path: Path, stored: Any) -> dict[str, Tensor]:
    for key in ("vln_bert", "state_dict"):
        stored = stored.get(key) if isinstance(stored, dict) else None
    if not isinstance(stored, dict) or not all(isinstance(v, Tensor) for v in stored.values()):
        raise InputError(f"{path}: has no tensors under vln_bert and state_dict. {_REMEDY}")
    return {str(name).removeprefix("module."): value for name, value in stored.items()}


def _recognise(path: Path, tensors: dict[str, Tensor]) -> Release:
    for release in _RELEASES:
        signs = tuple(f"vln_bert.{sign}" for sign in release.signs)
        if any(name.startswith(signs) for name in tensors):
            return release
    raise InputError(
        f"{path}: is not RecBERT (PREVALENT), HAMT or DUET, as it has no vln_bert.lalayer, "
        f"hist_embeddings or global_encoder. Its first keys are: {', '.join(list(tensors)[:3])}."
    )


def _sizes(path: Path, tensors: dict[str, Tensor], heads: int | None) -> BertSizes:
    """Infer the network's sizes. The commonest value wins, so an odd tensor is named later."""

    def size(pattern: str, axis: int, default: int = 1) -> int:
        matching = [value for name, value in tensors.items() if re.search(pattern, name)]
        found = [value.shape[axis] for value in matching if value.dim() > axis]
        return max(found, key=found.count, default=default)

    def layers(stack: str) -> int:
        numbered = (re.search(rf"{stack}\.(\d{{1,2}})\.", name) for name in tensors)
        return 1 + max((int(match[1]) for match in numbered if match), default=0)

    width = size(r"LayerNorm\.weight", 0)
    if heads is None and width % _HEAD_WIDTH:
        raise InputError(f"{path}: its width of {width} is not the released one. Add --heads N.")
    with_angles = size(r"(visn_fc|img_projection)\.weight", 1)
    steps = r"(hist_embeddings\.position|gmap_step)_embeddings\.weight"
    return BertSizes(
        width=width,
        heads=width // _HEAD_WIDTH if heads is None else heads,
        feed_forward=size(r"inter(mediate)?\.dense\.weight", 0),
        vocabulary=size(r"word_embeddings\.weight", 0),
        positions=size(r"\.embeddings\.position_embeddings\.weight", 0),
        feature_width=size(r"img_linear\.weight", 1, max(with_angles - model.ANGLES, 1)),
        step_rows=max(_MAX_STEPS + 1, size(steps, 0, BertSizes.step_rows)),
        text_layers=layers(r"vln_bert\.(?:lalayer|encoder\.layer|lang_encoder\.layer)"),
        panorama_layers=layers(r"pano_encoder\.layers?"),
        cross_layers=layers("(?:x_layers|addlayer)"),
    )


def _released_vocabulary(path: Path, sizes: BertSizes) -> Path:
    if sizes.vocabulary != BertSizes.vocabulary:
        raise InputError(
            f"{path}: vln_bert.embeddings.word_embeddings.weight is missing, or has not the "
            f"{BertSizes.vocabulary} rows of BERT's vocabulary. Give its own with --vocab."
        )
    return model_file(_RELEASED_VOCABULARY, "vocab.txt", "Give a copy with --vocab.")
