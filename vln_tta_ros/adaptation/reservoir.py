"""Reservoir sampling of episode ids, for replay."""

import random
from collections.abc import Mapping
from typing import Any


class Reservoir:
    """A fixed-size random sample of all episodes so far.

    It is uniform. With a horizon, an episode's probability falls by 1/e in that many episodes.
    """

    def __init__(self, capacity: int, seed: int, horizon: int = 0) -> None:
        self.ids: list[str] = []
        self._capacity, self._seen = capacity, 0
        self._horizon = horizon and max(horizon, capacity)
        self._rng = random.Random(seed)

    def offer(self, episode_id: str) -> None:
        self._seen += 1
        if len(self.ids) < self._capacity:
            self.ids.append(episode_id)
            return
        slot = self._rng.randrange(min(self._seen, self._horizon or self._seen))
        if slot < self._capacity:
            self.ids[slot] = episode_id

    def draw(self, count: int) -> list[str]:
        return self._rng.sample(self.ids, count)

    def state(self) -> dict[str, Any]:
        version, words, gauss = self._rng.getstate()
        return {"ids": list(self.ids), "seen": self._seen, "random": [version, list(words), gauss]}

    def restore(self, state: Mapping[str, Any]) -> None:
        version, words, gauss = state["random"]
        self._rng.setstate((version, tuple(words), gauss))
        self.ids, self._seen = list(state["ids"]), state["seen"]
        if len(self.ids) > self._capacity:
            self.ids = self.draw(self._capacity)
