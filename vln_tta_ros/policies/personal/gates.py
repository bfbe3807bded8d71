"""The gates that scale each of a building's adapters at a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.policies.layers.attention import Attention

_DROPOUT = 0.1
# The authors divide by the batch's most candidates, which a robot's batch of one makes useless.
_MANY_CANDIDATES = 12


class Gates(nn.Module):
    """Constant gates, the same for all attention sites and steps."""

    def __init__(self, sites: Sequence[Attention], constant: float = 0.0) -> None:
        super().__init__()
        self.sites, self._constant = tuple(sites), constant

    def forward(self, history: Tensor, seen: Tensor, situations: Sequence[Situation]) -> Tensor:
        """Return the gates as [batch, sites]."""
        return history.new_full((len(history), len(self.sites)), self._constant)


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
