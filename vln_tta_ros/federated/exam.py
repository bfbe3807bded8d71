"""Scoring a policy on a robot's held-back routes, before the robot installs it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from vln_tta_ros.policies.policy import Policy, as_table
from vln_tta_ros.training.demonstrations import UNLABELLED, Demonstration

_LOSS_MARGIN = 0.02  # nats a step, which is 2% of the right move's probability


class Marks(NamedTuple):
    """How a policy chose along labelled routes."""

    mistakes: int
    steps: int
    loss: float

    def __str__(self) -> str:
        return f"{self.mistakes} mistakes in {self.steps} steps, and a loss of {self.loss:.3f}"

    def is_no_worse_than(self, other: "Marks") -> bool:
        """A loss that is not a number is worse than any."""
        return self.mistakes <= other.mistakes and self.loss <= other.loss + _LOSS_MARGIN


@torch.no_grad()
def examine(policy: Policy, routes: Sequence[Demonstration]) -> Marks:
    """Lead the policy along each route, and compare its choices with the labels."""
    # One route at a time, as a large policy shares its memory with the navigator.
    logits = as_table([policy.eval().retrace([each.trace])[0] for each in routes]).cpu()
    labels = torch.tensor([label for each in routes for label in each.labels])
    logits, labels = logits[labels != UNLABELLED], labels[labels != UNLABELLED]
    mistakes = int((logits.argmax(1) != labels).sum())
    return Marks(mistakes, len(labels), functional.cross_entropy(logits, labels).item())
