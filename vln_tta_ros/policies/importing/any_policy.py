"""Choosing the importer that fits a checkpoint."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.importing import seq2seq, vilbert
from vln_tta_ros.policies.importing.checkpoint import Checkpoint, Hints, policy_tensors
from vln_tta_ros.policies.importing.lxmert import import_lxmert
from vln_tta_ros.policies.policy import Policy


def import_policy(files: Mapping[Path, Any], hints: Hints) -> Policy:
    """Build one policy from the results of `read_checkpoint`, by their paths."""
    tensors = {}
    for path, stored in files.items():
        own = seq2seq.with_prefix(policy_tensors(path, stored))
        if repeated := [name for name in own if name in tensors]:
            raise InputError(f"{path}: repeats {repeated[0]}. Name the files of one policy.")
        tensors.update(own)
    checkpoint = Checkpoint(next(iter(files)), tensors)
    for sign, task, build in (
        (vilbert.SIGN, "reverie", vilbert.import_vilbert),
        (seq2seq.SIGN, "cvdn", seq2seq.import_seq2seq),
    ):
        if checkpoint.has(sign):
            if hints.task not in (None, task):
                raise InputError(f"{checkpoint.path}: is for {task}. Correct --task.")
            return build(checkpoint, hints).eval()
    return import_lxmert(checkpoint, hints).eval()
