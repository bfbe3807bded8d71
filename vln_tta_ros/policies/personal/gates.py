"""The gates that scale each of a building's adapters at a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.policies.layers.attention import Attention

_DROPOUT = 0.1
_STATISTICS, _FUSED = 32, 128  # widths in the authors' modulator
# The authors divide by the batch's most candidates, which a robot's batch of one makes useless.
_MANY_CANDIDATES = 12


class Gates(nn.Module):
    """Constant gates, the same for all attention sites and steps."""

    def __init__(self, sites: Sequence[Attention], constant: float = 0.0, count: int = 0) -> None:
        """`count` is for a policy whose gates are not those of attention sites."""
        super().__init__()
        self.sites, self._constant, self.count = tuple(sites), constant, count or len(sites)

    def forward(self, history: Tensor, seen: Tensor, situations: Sequence[Situation]) -> Tensor:
        """Return the gates as [batch, sites]."""
        return history.new_full((len(history), self.count), self._constant)

    def of(self, history: Tensor, features: Tensor, statistics: Tensor) -> Tensor:
        """Return the gates from the inputs of the authors' modulator."""
        return history.new_full((len(history), self.count), self._constant)


class Modulator(Gates):
    """FedNASP's SPM. `max_steps` adds a third branch, as in its authors' code; 0 leaves it out."""

    def __init__(self, sites: Sequence[Attention], hidden: int, max_steps: int) -> None:
        super().__init__(sites)
        self._max_steps = max_steps
        self.history, self.observation = (
            nn.Sequential(nn.Linear(sites[0].width, hidden), nn.LayerNorm(hidden), *_activation())
            for _ in range(2)
        )
        self.statistics = None
        if max_steps:
            narrow = max(hidden // 4, 1)
            layers = nn.Linear(2, narrow), nn.GELU(), nn.Linear(narrow, hidden), *_activation()
            self.statistics = nn.Sequential(*layers)
        joined = nn.Linear((3 if max_steps else 2) * hidden, hidden)
        self.fusion = nn.Sequential(joined, *_activation(), nn.Linear(hidden, len(sites)))

    def forward(self, history: Tensor, seen: Tensor, situations: Sequence[Situation]) -> Tensor:
        branches = [self.history(history), self.observation(seen)]
        if self.statistics is not None:
            counts = [(len(each.observation.candidates), len(each.trail)) for each in situations]
            scale = history.new_tensor([_MANY_CANDIDATES, self._max_steps])
            branches.append(self.statistics(history.new_tensor(counts) / scale))
        return torch.sigmoid(self.fusion(torch.cat(branches, 1)))


class PublishedModulator(Gates):
    """The SPM of FedNASP's own two backbones. Attribute names are the keys of its files."""

    def __init__(
        self, sites: Sequence[Attention], width: int, features: int, hidden: int, count: int = 0
    ) -> None:
        super().__init__(sites, count=count)
        self.h_fc, self.h_ln = nn.Linear(width, hidden), nn.LayerNorm(hidden)
        self.s_fc1, self.s_fc2 = nn.Linear(2, _STATISTICS), nn.Linear(_STATISTICS, hidden)
        self.obs_proj = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Dropout(_DROPOUT))
        self.obs_fc, self.obs_ln = nn.Linear(width, hidden), nn.LayerNorm(hidden)
        self.fuse_fc1, self.fuse_fc2 = nn.Linear(3 * hidden, _FUSED), nn.Linear(_FUSED, self.count)
        self.activation = nn.Sequential(*_activation())

    def of(self, history: Tensor, features: Tensor, statistics: Tensor) -> Tensor:
        branches = (
            self.h_ln(self.h_fc(history)),
            self.s_fc2(nn.functional.gelu(self.s_fc1(statistics))),
            self.obs_ln(self.obs_fc(self.obs_proj(features))),
        )
        fused = self.fuse_fc1(self.activation(torch.cat(branches, 1)))
        return torch.sigmoid(self.fuse_fc2(self.activation(fused)))


@contextmanager
def opened(sites: Sequence[Attention], gates: Tensor | None) -> Iterator[None]:
    """Set the sites' gates within a block, from [batch, (queries,) sites]. None closes them."""
    before = [site.gate for site in sites]
    if gates is not None and gates.dim() == 2:
        gates = gates[:, None]
    columns = [None] * len(sites) if gates is None else gates.split(1, 2)
    for site, column in zip(sites, columns, strict=True):
        site.gate = column
    try:
        yield
    finally:
        for site, gate in zip(sites, before, strict=True):
            site.gate = gate


def _activation() -> tuple[nn.Module, nn.Module]:
    return nn.GELU(), nn.Dropout(_DROPOUT)
