"""Importing CVDN's seq2seq agent, whose encoder and decoder are two files."""

import re
from dataclasses import asdict, replace

from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import RESNET
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.folder import build_policy, check_tensors
from vln_tta_ros.policies.importing.checkpoint import Checkpoint, Hints
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.seq2seq.model import MAX_STEPS, MAX_TOKENS, Seq2SeqSizes
from vln_tta_ros.policies.tokenizer import DialogueTokenizer, read_tokenizer

SIGN = r"encoder2decoder\.|decoder2action\."
_PREFIXES = {
    "encoder2decoder.weight": "encoder.",
    "decoder2action.weight": "decoder.",
    "base.decoder2action.weight": "decoder.",
    "fuse_fc1.weight": "gate_policy.",
}


def with_prefix(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Name the tensors of a file that holds one module by that module."""
    prefix = next((prefix for key, prefix in _PREFIXES.items() if key in tensors), "")
    return {prefix + name: each for name, each in tensors.items()}


def import_seq2seq(checkpoint: Checkpoint, hints: Hints) -> Policy:
    if not (checkpoint.has(r"^encoder\.") and checkpoint.has(r"^decoder\.")):
        raise InputError(f"{checkpoint.path}: is half of the agent. Name its encoder and decoder.")
    if hints.vocabulary is None:
        raise InputError(f"{checkpoint.path}: needs its train_vocab.txt. Give it with --vocab.")
    tensors = {_rename(name): each for name, each in checkpoint.tensors.items()}
    checkpoint = replace(checkpoint, tensors=tensors)
    size, personal = checkpoint.size, {}
    action_width = size(r"decoder\.embedding\.weight", 1)
    sizes = Seq2SeqSizes(
        width=size(r"encoder2decoder\.weight", 0),
        word_width=size(r"encoder\.embedding\.weight", 1),
        action_width=action_width,
        feature_width=max(size(r"decoder\.lstm\.weight_ih", 1) - action_width, 1),
    )
    if checkpoint.has(r"personal\."):
        personal = {"bottleneck": size(r"adapter_down\.weight", 0)}
        personal["branch_width"] = size(r"h_fc\.weight", 0)
    tokenizer = read_tokenizer(DialogueTokenizer.KIND, hints.vocabulary)
    if "encoder.embedding.weight" in tensors:
        checkpoint.check_vocabulary("encoder.embedding.weight", tokenizer)
    inputs = DialogueTokenizer.KIND, hints.view_encoder(RESNET), MAX_TOKENS, MAX_STEPS
    config = PolicyConfig("seq2seq-cvdn", *inputs, asdict(sizes), personal=personal)
    policy = build_policy(config, tokenizer)
    check_tensors(checkpoint.path, tensors, policy.state_dict())
    policy.load_state_dict(tensors)
    return policy


def _rename(name: str) -> str:
    name = re.sub(r"^decoder\.(?=prefix_tokens|adapter_)", "decoder.personal.", name)
    return name.replace("decoder.base.", "decoder.").replace("gate_policy.", "personal.")
