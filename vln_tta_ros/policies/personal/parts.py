"""Fitting a policy with the parts that belong to one building: adapters and gates, or a head."""

import copy
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.layers.attention import Adapter, Attention
from vln_tta_ros.policies.personal.gates import Gates, Modulator
from vln_tta_ros.policies.policy import Policy

_PUBLISHED_BOTTLENECK = 256


@dataclass(frozen=True)
class PersonalParts:
    """The `personal` settings in a policy's config.json."""

    split_head: bool = option(False, "FedCP's two heads, in place of adapters.")
    bottleneck: int = option(0, "Of an adapter. 0: a third of the width, up to 256.", minimum=0)
    queries: bool = option(True, "Whether the adapters add to the queries too.")
    gate: float = option(0.0, "A constant gate. 0 leaves the gates to the modulator.", minimum=0)
    statistics: bool = option(False, "The modulator also reads the counts of candidates and steps.")
    branch_width: int = option(128, "The most width of the modulator's branches.", minimum=1)


class SplitHead(nn.Linear):
    """FedCP: a learned share of each feature goes to the building's head, the rest to this one."""

    def __init__(self, shared: nn.Linear) -> None:
        width = shared.in_features
        super().__init__(width, shared.out_features)
        self.load_state_dict(shared.state_dict())
        self.personal = copy.deepcopy(shared)
        layers = nn.Linear(width, 2 * width), nn.LayerNorm(2 * width), nn.ReLU()
        self.splitter = nn.Sequential(*layers)

    def forward(self, input: Tensor) -> Tensor:
        context = functional.normalize(self.personal.weight.detach().sum(0), dim=0)
        shared, own = self.splitter(input * context).chunk(2, -1)
        odds = own - shared
        if self.training:  # for a pair, the Gumbel softmax is a sigmoid with logistic noise
            odds = odds + torch.rand_like(odds).logit(1e-6)
        share = odds.sigmoid()
        own_logit = functional.linear(share * input, self.personal.weight)
        shared_logit = functional.linear((1 - share) * input, self.weight)
        return own_logit + shared_logit + (self.personal.bias + self.bias) / 2


@runtime_checkable
class FitsItself(Protocol):
    """A policy for which FedNASP's authors have given the personal parts their own form."""

    def fit_personal_parts(self, parts: PersonalParts) -> None: ...


def fit_personal_parts(policy: Policy) -> None:
    """Add the parts that the config names. Untrained adapters do not change the scores."""
    parts = options.build_strictly(PersonalParts, policy.config.personal)
    if isinstance(policy, FitsItself):
        policy.fit_personal_parts(parts)
    elif parts.split_head:
        _split_heads(policy)
    elif parts.gate:
        policy.personal = Gates(fit_adapters(policy, parts), parts.gate)
    else:
        sites, steps = fit_adapters(policy, parts), policy.config.max_steps * parts.statistics
        policy.personal = Modulator(sites, min(_third(sites[0]), parts.branch_width), steps)


def fit_adapters(policy: Policy, parts: PersonalParts) -> list[Attention]:
    """Give each attention site an adapter, and return the sites."""
    if not policy.opens_gates:
        raise InputError(
            f"The architecture '{policy.config.architecture}' takes no personal adapters. "
            "Choose a method without them, such as fedavg."
        )
    modules = map(policy.get_submodule, policy.attention_sites())
    sites = [each for each in modules if isinstance(each, Attention)]
    bottleneck = parts.bottleneck or min(_third(sites[0]), _PUBLISHED_BOTTLENECK)
    for site in sites:
        kind = site.reads_itself, parts.queries, site.key.in_features
        site.personal = Adapter(site.width, bottleneck, *kind)
    return sites


def no_head_to_split(policy: Policy) -> InputError:
    return InputError(
        f"The architecture '{policy.config.architecture}' has no head for FedCP to split. "
        "Choose another method."
    )


def _third(site: Attention) -> int:
    return max(site.width // 3, 1)


def _split_heads(policy: Policy) -> None:
    in_head = policy.parameter_groups()["head"]
    heads = {
        name: module
        for name, module in policy.named_modules()
        if isinstance(module, nn.Linear) and module.out_features == 1 and f"{name}.bias" in in_head
    }
    if not heads:
        raise no_head_to_split(policy)
    for name, head in heads.items():
        policy.set_submodule(name, SplitHead(head))
