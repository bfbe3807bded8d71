"""What the auxiliary branch takes over from the frozen one, at a step and in replay."""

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
    """The values name activations in the journal."""

    LOGITS = "logits"
    """Nothing but the frozen branch's result."""
    PAST = "past"
    """The encoded text and history."""
    TRUNK = "trunk"


class FrozenStep(NamedTuple):
    logits: Tensor
    """Masked."""
    shared: State


def what_is_shared(branches: Branches) -> Shared | None:
    """None if the policy has no stages, or if a building's gates tie them together."""
    policy = branches.frozen
    if not isinstance(policy, StagedPolicy) or policy.personal is not None:
        return None
    if branches.light:
        return Shared.TRUNK
    return Shared.PAST if policy.has_fixed_past else Shared.LOGITS


def staged_auxiliary(branches: Branches) -> StagedPolicy:
    return cast(StagedPolicy, branches.auxiliary)


def take_over(branches: Branches, shared: State, situations: Sequence[Situation]) -> Tensor:
    """The auxiliary branch's logits, from the frozen one's trunk or past."""
    policy = staged_auxiliary(branches)
    return (policy.top if branches.light else policy.score)(shared, situations).logits


def to_activations(kind: Shared, steps: Sequence[FrozenStep]) -> Activations:
    """A tensor that a step has in common with the one before, such as the text, is there once."""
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
