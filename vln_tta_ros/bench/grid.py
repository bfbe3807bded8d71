"""A building of any size for timing: a square grid of places with random features."""

import random

import numpy as np

from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.policies.policy import Policy

_SPACING = 2.2


class RandomViewSource:
    """Gives random view features of the kind that a policy reads."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        rng, policy = random.Random(place), self._policy
        encoder, words = policy.config.view_encoder, policy.tokenizer.vocabulary[4:]
        if policy.feature_width:
            numbers = np.random.default_rng(rng.getrandbits(32))
            return ViewFeatures(encoder, numbers.random((VIEW_COUNT, policy.feature_width), "f"))
        captions = (" ".join(rng.choices(words, k=8)) for _ in range(VIEW_COUNT))
        return ViewFeatures(encoder, captions=tuple(captions))


def grid(side: int) -> Graph:
    """Return a square grid graph, whose places are named "x,y"."""
    cells = {(x, y): f"{x},{y}" for x in range(side) for y in range(side)}
    positions = {name: (_SPACING * x, _SPACING * y, 1.4) for (x, y), name in cells.items()}
    neighbours = {
        name: [cells[c] for c in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if c in cells]
        for (x, y), name in cells.items()
    }
    return Graph(positions, neighbours)
