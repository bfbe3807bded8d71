"""A policy twice over: a frozen branch, and an auxiliary one that adapts."""

import copy
from collections.abc import Mapping

from torch import Tensor

from vln_tta_ros.policies.folder import assign
from vln_tta_ros.policies.policy import Policy


class Branches:
    """Dropout is off in both. They share the parameters that do not adapt."""

    def __init__(self, policy: Policy) -> None:
        self.frozen = policy.eval().requires_grad_(False)
        own = {id(parameter) for parameter in policy.adaptable_parameters().values()}
        shared = [policy.tokenizer, *(p for p in policy.parameters() if id(p) not in own)]
        # Moving it, even to where it is, packs the copy of an LSTM for cuDNN again.
        self.auxiliary = copy.deepcopy(policy, {id(p): p for p in shared}).to(policy.device)
        self.adaptable = self.auxiliary.adaptable_parameters()
        for parameter in self.adaptable.values():
            parameter.requires_grad_(True)

    def load(self, weights: Mapping[str, Tensor], source: object) -> None:
        """All of the weights or, if any does not fit, none. `source` is named in the error."""
        assign(self.adaptable, weights, source)

    def reset(self) -> None:
        self.load(self.frozen.adaptable_parameters(), "the frozen branch")
