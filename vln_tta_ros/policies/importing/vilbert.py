"""Importing AirBERT's checkpoints, and FedNASP's with their personal parts."""

import logging
import re
from collections.abc import Iterator
from dataclasses import asdict, replace

import torch
from torch import Tensor

from vln_tta_ros.core.feature_names import RESNET
from vln_tta_ros.policies.config import FEATURES_BY_VIEW, PolicyConfig
from vln_tta_ros.policies.folder import build_policy, check_tensors
from vln_tta_ros.policies.importing.checkpoint import Checkpoint, Hints
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.vilbert.layers import VilbertSizes

SIGN = r"\.c_layer\."
_MAX_TOKENS, _MAX_STEPS = 50, 15
_VISION_HEAD, _TEXT_HEAD = 128, 64
_UNUSED = re.compile(
    r"\.(key1|value1|query2|t_intermediate|t_output|lang_last_adapter)\.|^prefix_layers\."
)
_RENAMED = {
    r"biattention\.(query|key|value)[12]\.": r"visual_attention.att.\1.",
    r"biOutput\.(dense|LayerNorm)1\.": r"visual_attention.output.\1.",
    r"biattention\.": "visual_attention.att.",
    r"^gate_policy\.": "personal.",
}
_FROM_PRE_TRAINING = {r"^bert\.": "vln_bert.", r"\.gamma$": ".weight", r"\.beta$": ".bias"}
_NEW_AFTER_PRE_TRAINING = ("vln_bert.scene_encoder.", "action_")
_ADAPTER = re.compile(r"(.+)\.attn_prefix_(qkv|query|kv)_adapter\.(down|up)\.(weight|bias)")
_log = logging.getLogger(__name__)


def import_vilbert(checkpoint: Checkpoint, hints: Hints) -> Policy:
    """Build the policy, without the 46 million values that are stored and never used."""
    is_pre_trained = checkpoint.has(r"^bert\.")
    renamed = (_FROM_PRE_TRAINING if is_pre_trained else {}) | _RENAMED
    tensors = dict(
        pair
        for name, tensor in checkpoint.tensors.items()
        if not _UNUSED.search(name)
        for pair in _split_adapter(_rename(name, renamed), tensor)
    )
    checkpoint = replace(checkpoint, tensors=tensors)
    sizes, personal = _sizes(checkpoint, hints), {}
    if checkpoint.has(r"personal\."):
        personal = {"bottleneck": checkpoint.size(r"personal\.down\.weight", 0)}
        personal["branch_width"] = checkpoint.size(r"h_fc\.weight", 0)
    kind, tokenizer = checkpoint.bert_tokenizer(hints.vocabulary, sizes.vocabulary)
    inputs = kind, hints.view_encoder(RESNET), _MAX_TOKENS, _MAX_STEPS
    config = PolicyConfig("vilbert-reverie", *inputs, asdict(sizes), FEATURES_BY_VIEW, personal)
    policy = build_policy(config, tokenizer)
    if is_pre_trained:
        tensors = _with_new_layers(tensors, policy)
        _log.warning("%s is only pre-trained. Train it with 'federate simulate'.", checkpoint.path)
    check_tensors(checkpoint.path, tensors, policy.state_dict())
    checkpoint.check_vocabulary("vln_bert.embeddings.word_embeddings.weight", tokenizer)
    policy.load_state_dict(tensors)
    return policy


def _rename(name: str, patterns: dict[str, str]) -> str:
    for pattern, replacement in patterns.items():
        name = re.sub(pattern, replacement, name)
    return name


def _split_adapter(name: str, tensor: Tensor) -> Iterator[tuple[str, Tensor]]:
    """Yield a tensor as it is, or the thirds of an adapter's that its site uses."""
    if (match := _ADAPTER.fullmatch(name)) is None or not tensor.dim():
        yield name, tensor
        return
    site, kind, layer, end = match.groups()
    if layer == "down":
        yield f"{site}.personal.{'query_down' if kind == 'query' else 'down'}.{end}", tensor
        return
    if kind != "kv":
        yield f"{site}.personal.query_up.{end}", tensor[: len(tensor) // 3]
    if kind != "query":
        yield f"{site}.personal.up.{end}", tensor[len(tensor) // 3 :]


def _with_new_layers(tensors: dict[str, Tensor], policy: Policy) -> dict[str, Tensor]:
    own = policy.state_dict()
    new = {name: each for name, each in own.items() if name.startswith(_NEW_AFTER_PRE_TRAINING)}
    torch.nn.init.normal_(new["vln_bert.scene_encoder.visn_fc.weight"], std=0.02)
    return new | {name: each for name, each in tensors.items() if name in own}


def _sizes(checkpoint: Checkpoint, hints: Hints) -> VilbertSizes:
    size, table = checkpoint.size, r"word_embeddings\.weight"
    width, text_width = size(r"v_layer\..*LayerNorm\.weight", 0), size(table, 1)
    return VilbertSizes(
        width=width,
        heads=checkpoint.heads(hints.heads, width, _VISION_HEAD, "--heads"),
        feed_forward=size(r"v_intermediate\.dense\.weight", 0),
        vocabulary=size(table, 0),
        positions=size(r"\.embeddings\.position_embeddings\.weight", 0),
        feature_width=size(r"image_embeddings\.weight", 1),
        text_layers=checkpoint.layers(r"encoder\.layer"),
        cross_layers=checkpoint.layers("c_layer"),
        text_width=text_width,
        text_heads=checkpoint.heads(hints.text_heads, text_width, _TEXT_HEAD, "--text-heads"),
        text_feed_forward=size(r"encoder\.layer\.\d+\.intermediate\.dense\.weight", 0),
    )
