"""Reusing the frozen branch's computation in the auxiliary branch, at a step and in replay."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple, cast

import torch
from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Activations
from vln_tta_ros.policies.layers.staged import StagedPolicy
from vln_tta_ros.policies.policy import State


class Shared(Enum):
    """The part of the computation that the branches share. The values are keys in the journal."""

    LOGITS = "logits"
    """Nothing but the frozen branch's result."""
    PAST = "past"
    """The encoded text and history."""
    TRUNK = "trunk"


class FrozenStep(NamedTuple):
    """The frozen branch's logits at one step, and the tensors that the other branch reuses."""

    logits: Tensor
    """Masked."""
    shared: State


def what_is_shared(branches: Branches) -> Shared | None:
    """Return what the branches can share. None for a policy without stages, or with gates."""
    policy = branches.frozen
    if not isinstance(policy, StagedPolicy) or policy.personal is not None:
        return None
    if branches.light:
        return Shared.TRUNK
    return Shared.PAST if policy.has_fixed_past else Shared.LOGITS


def staged_auxiliary(branches: Branches) -> StagedPolicy:
    return cast(StagedPolicy, branches.auxiliary)


def take_over(branches: Branches, shared: State, situations: Sequence[Situation]) -> Tensor:
    """Compute the auxiliary branch's logits from the frozen branch's shared tensors."""
    policy = staged_auxiliary(branches)
    return (policy.top if branches.light else policy.score)(shared, situations).logits


def to_activations(kind: Shared, steps: Sequence[FrozenStep]) -> Activations:
    """Convert steps to named arrays. A tensor that several steps share is stored once."""
    arrays, before = {}, State()
    for number, (logits, shared) in enumerate(steps):
        for key, tensor in (shared | {"logits": logits}).items():
            if tensor is not before.get(key):
                arrays[f"{kind.value}/{number}/{key}"] = tensor.cpu().contiguous().numpy()
        before = shared
    return arrays


def from_activations(kind: Shared, arrays: Activations, device: torch.device) -> list[FrozenStep]:
    steps, shared = list[FrozenStep](), State()
    while own := {
        name.rpartition("/")[2]: torch.tensor(array, device=device)
        for name, array in arrays.items()
        if name.startswith(f"{kind.value}/{len(steps)}/")
    }:
        logits = own.pop("logits")
        steps.append(FrozenStep(logits, shared := shared | own))
    return steps
