"""Federated averaging of the clients' updates."""

import math
from typing import Any

import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.client import Update
from vln_tta_ros.federated.model import Tensors
from vln_tta_ros.policies.folder import check_tensors

_MOST_EXAMPLES = 10**7


class Average:
    """A running mean of updates, weighted by data size. Its memory does not grow with clients."""

    def __init__(self, shared: Tensors) -> None:
        self._shared = shared
        # In doubles, so that the order in which the updates come makes no difference.
        self._sums = {k: torch.zeros_like(v, dtype=torch.float64) for k, v in shared.items()}
        self.clients = self.examples = 0
        self._loss = 0.0

    def add(self, update: Update) -> None:
        """Add an update, or raise `InputError` and add nothing if it is invalid."""
        if not 0 < update.examples <= _MOST_EXAMPLES or not math.isfinite(update.loss):
            raise InputError(f"It claims {update.examples} routes and a loss of {update.loss}.")
        check_tensors("Its update", update.changes, self._shared)
        if any(each.dtype != torch.float32 for each in update.changes.values()):
            raise InputError("Its update is not of 32-bit floats.")
        for name, change in update.changes.items():
            self._sums[name].add_(change.double(), alpha=update.examples)
        self.clients += 1
        self.examples += update.examples
        self._loss += update.examples * update.loss

    def applied(self, rate: float) -> dict[str, Tensor]:
        return {
            name: (each + self._sums[name] * (rate / self.examples)).float()
            for name, each in self._shared.items()
        }

    def record(self) -> dict[str, Any]:
        loss = self._loss / self.examples
        return {"clients": self.clients, "examples": self.examples, "loss": loss}
