"""A method that puts NaN into the adapter when an instruction tells it to."""

from collections.abc import Mapping

import torch

from vln_tta_ros.adaptation.method import Method
from vln_tta_ros.core.episode import Episode

GRADIENT, WEIGHTS = " spoilgradient", " spoilweights"


class NanInjector(Method):
    """Makes a gradient or the weights NaN, when the instruction asks for it."""

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        *_, parameter = self.branches.adaptable.values()
        if episode.instruction.text.endswith(GRADIENT):
            parameter.grad = torch.full_like(parameter, torch.nan)
        if episode.instruction.text.endswith(WEIGHTS):
            parameter.data.fill_(torch.nan)
            return True
        return False
