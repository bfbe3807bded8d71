"""Fitting a policy with the parts that belong to one building: adapters and gates, or a head."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.layers.attention import Adapter, Attention
from vln_tta_ros.policies.personal.gates import Gates, Modulator
from vln_tta_ros.policies.policy import Policy

_PUBLISHED_BOTTLENECK, _PUBLISHED_MODULATOR = 256, 128


@dataclass(frozen=True)
class PersonalParts:
    """The `personal` settings in a policy's config.json."""

    split_head: bool = option(False, "FedCP's two heads, in place of adapters.")
    bottleneck: int = option(0, "Of an adapter. 0: a third of the width, up to 256.", minimum=0)
    queries: bool = option(True, "Whether the adapters add to the queries too.")
    gate: float = option(0.0, "A constant gate. 0 leaves the gates to the modulator.", minimum=0)
    statistics: bool = option(False, "The modulator also reads the counts of candidates and steps.")


class SplitHead(nn.Linear):
    """FedCP: a learned share of each feature goes to the building's head, the rest to this one."""

    def __init__(self, shared: nn.Linear) -> None:
        width = shared.in_features
        super().__init__(width, 1)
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


def fit_personal_parts(policy: Policy) -> None:
    """Add the parts that the config names. Until they are trained, the scores do not change."""
    parts = options.build_strictly(PersonalParts, policy.config.personal)
    if parts.split_head:
        _split_heads(policy)
        return
    if not policy.opens_gates:
        raise InputError(
            f"The architecture '{policy.config.architecture}' takes no personal adapters. "
            "Choose a method without them, such as fedavg."
        )
    modules = map(policy.get_submodule, policy.attention_sites())
    sites = [each for each in modules if isinstance(each, Attention)]
    third = max(sites[0].width // 3, 1)
    bottleneck = parts.bottleneck or min(third, _PUBLISHED_BOTTLENECK)
    for site in sites:
        site.personal = Adapter(site.width, bottleneck, site.reads_itself, parts.queries)
    if parts.gate:
        policy.personal = Gates(sites, parts.gate)
    else:
        steps = policy.config.max_steps if parts.statistics else 0
        policy.personal = Modulator(sites, min(third, _PUBLISHED_MODULATOR), steps)


def _split_heads(policy: Policy) -> None:
    in_head = policy.parameter_groups()["head"]
    heads = {
        name: module
        for name, module in policy.named_modules()
        if isinstance(module, nn.Linear) and module.out_features == 1 and f"{name}.bias" in in_head
    }
    if not heads:
        raise InputError(
            f"The architecture '{policy.config.architecture}' has no head for FedCP to split. "
            "Choose another method."
        )
    for name, head in heads.items():
        policy.set_submodule(name, SplitHead(head))
