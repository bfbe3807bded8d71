"""The two copies of a policy: a frozen branch, and an auxiliary branch that adapts."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.folder import assign
from vln_tta_ros.policies.policy import Policy


class Branches:
    """Holds the frozen and the auxiliary branch of a policy.

    Dropout is off in both. They share the parameters that do not adapt.

    With `light`, only the policy's top and head adapt.
    """

    def __init__(self, policy: Policy, light: bool = False) -> None:
        self.frozen, self.light = policy.eval().requires_grad_(False), light
        self._original = policy.adaptable_parameters()
        if light:
            groups = policy.parameter_groups()
            upper = {*groups["top"], *groups["head"]}
            self._original = {name: p for name, p in self._original.items() if name in upper}
            if not self._original:
                raise InputError("The policy has no top or head to adapt. Turn 'light' off.")
        own = {id(parameter) for parameter in self._original.values()}
        shared = [policy.tokenizer, *(p for p in policy.parameters() if id(p) not in own)]
        # Moving it, even to where it is, packs the copy of an LSTM for cuDNN again.
        self.auxiliary = copy.deepcopy(policy, {id(p): p for p in shared}).to(policy.device)
        copies = self.auxiliary.adaptable_parameters()
        self.adaptable = {name: copies[name] for name in self._original}
        for parameter in self.adaptable.values():
            parameter.requires_grad_(True)

    def load(self, weights: Mapping[str, Tensor], source: object) -> None:
        """Load the auxiliary weights, or none if any does not fit. Errors name `source`."""
        assign(self.adaptable, weights, source)

    @torch.no_grad()
    def is_finite(self) -> bool:
        return bool(torch.nn.utils.get_total_norm(self.adaptable.values()).isfinite())

    def norms(self) -> dict[str, Tensor]:
        """Return the auxiliary branch's LayerNorm parameters that adapt."""
        names = set(self.auxiliary.parameter_groups()["norms"])
        return {name: each for name, each in self.adaptable.items() if name in names}

    def changed(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return those of these auxiliary weights that differ from the frozen branch's."""
        return {k: v for k, v in weights.items() if not v.equal(self._original[k].to(v.device))}

    def completed(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return these auxiliary weights, with the frozen branch's for all others."""
        return {name: weights.get(name, each.detach()) for name, each in self._original.items()}

    def reset(self) -> None:
        """Set the auxiliary weights back to the frozen branch's."""
        self.load(self._original, "the frozen branch")
