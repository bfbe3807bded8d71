"""Importing RecBERT, HAMT and DUET, whose layers all come from LXMERT."""

import re
from dataclasses import asdict, replace
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CLIP, RESNET, VIT, VIT_END_TO_END
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.policies.config import BOXED_FEATURES, SIZED_FEATURES, PolicyConfig
from vln_tta_ros.policies.folder import build_policy, check_tensors
from vln_tta_ros.policies.importing.checkpoint import Checkpoint, Hints
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.layers.transformer import TransformerPolicy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.recbert import model

_HEAD_WIDTH = 64
_MAX_STEPS = 15
_WORDS = "vln_bert.embeddings.word_embeddings.weight"
# DUET's pre-training has these in each cross layer, and navigation never uses them.
_DUET_LEFTOVER = re.compile(r"x_layers\.\d+\.lang_(self_att|inter|output)\.")


class Release(NamedTuple):
    """A kind of published checkpoint, with its policy's settings."""

    architecture: str
    encoder: str | None
    max_tokens: int
    max_steps: int = _MAX_STEPS
    object_input: str = ""


# By a key that marks them, and then by task.
_RELEASES = {
    r"^vln_bert\.lalayer\.": {"r2r": Release("recbert-r2r", RESNET, 80)},
    r"^vln_bert\.(ref_object|obj_embeddings)\.": {
        "reverie": Release("hamt-reverie", VIT_END_TO_END, 60, object_input=BOXED_FEATURES)
    },
    r"^vln_bert\.hist_embeddings\.": {
        "r2r": Release("hamt-r2r", None, 60),
        "r2r-last": Release("hamt-r2r", VIT_END_TO_END, 60),
        "r2r-back": Release("hamt-r2r-back", VIT_END_TO_END, 60, 30),
        "r4r": Release("hamt-r4r", VIT_END_TO_END, 100, 30),
        "cvdn": Release("hamt-cvdn", VIT_END_TO_END, 100, 30),
        "rxr": Release("hamt-rxr", CLIP, 250, 20),
    },
    r"^vln_bert\.og_head\.": {
        "reverie": Release("duet-reverie", VIT, 200, object_input=SIZED_FEATURES)
    },
    r"^vln_bert\.global_encoder\.": {"r2r": Release("duet-r2r", VIT, 200)},
}


def import_lxmert(checkpoint: Checkpoint, hints: Hints) -> Policy:
    """Build the policy that a checkpoint of RecBERT, HAMT or DUET holds."""
    release = _recognise(checkpoint, hints)
    if release.architecture.startswith("duet"):
        kept = {k: v for k, v in checkpoint.tensors.items() if not _DUET_LEFTOVER.search(k)}
        checkpoint = replace(checkpoint, tensors=kept)
    sizes = _sizes(checkpoint, hints.heads)
    encoder = hints.view_encoder(release.encoder or "")
    kind, tokenizer = checkpoint.bert_tokenizer(hints.vocabulary, sizes.vocabulary)
    config = PolicyConfig(
        release.architecture,
        kind,
        encoder,
        release.max_tokens,
        release.max_steps,
        asdict(sizes),
        release.object_input,
    )
    policy = build_policy(config, tokenizer)
    tensors = checkpoint.tensors
    assert isinstance(policy, TransformerPolicy)
    check_tensors(checkpoint.path, tensors, policy.state_dict(prefix=policy.key_prefix))
    checkpoint.check_vocabulary(_WORDS, tokenizer)
    policy.load_state_dict({k.removeprefix(policy.key_prefix): t for k, t in tensors.items()})
    return policy


def _recognise(checkpoint: Checkpoint, hints: Hints) -> Release:
    path = checkpoint.path
    tasks = next((own for sign, own in _RELEASES.items() if checkpoint.has(sign)), None)
    if tasks is None:
        raise InputError(
            f"{path}: is not RecBERT (PREVALENT), HAMT, DUET, ViLBERT or CVDN's seq2seq agent. "
            f"Its first keys are: {', '.join(list(checkpoint.tensors)[:3])}."
        )
    if not hints.task and len(tasks) > 1:  # the wrong task would give wrong logits in silence
        raise InputError(
            f"{path}: HAMT's keys do not tell its task, and each is run differently. "
            f"Add --task with one of: {', '.join(tasks)}. Add --encoder too for r2r."
        )
    task = hints.task or next(iter(tasks))
    if task not in tasks:
        raise InputError(f"{path}: is for {' or '.join(tasks)}, and not {task}. Correct --task.")
    if not (hints.encoder or tasks[task].encoder):
        raise InputError(
            f"{path}: its keys do not tell which view features it expects. "
            f"Add --encoder with one of: {VIT}, {VIT_END_TO_END}, {PRECOMPUTED}."
        )
    return tasks[task]


def _sizes(checkpoint: Checkpoint, heads: int | None) -> BertSizes:
    size = checkpoint.size
    layers = checkpoint.layers
    width = size(r"LayerNorm\.weight", 0)
    with_angles = size(r"(visn_fc|img_projection)\.weight", 1)
    steps = r"(hist_embeddings\.position|gmap_step)_embeddings\.weight"
    return BertSizes(
        width=width,
        heads=checkpoint.heads(heads, width, _HEAD_WIDTH, "--heads"),
        feed_forward=size(r"inter(mediate)?\.dense\.weight", 0),
        vocabulary=size(r"word_embeddings\.weight", 0),
        positions=size(r"\.embeddings\.position_embeddings\.weight", 0),
        feature_width=size(r"img_linear\.weight", 1, max(with_angles - model.ANGLES, 1)),
        step_rows=max(_MAX_STEPS + 1, size(steps, 0, BertSizes.step_rows)),
        text_layers=layers(r"vln_bert\.(?:lalayer|encoder\.layer|lang_encoder\.layer)"),
        panorama_layers=layers(r"pano_encoder\.layers?"),
        cross_layers=layers("(?:x_layers|addlayer)"),
    )
