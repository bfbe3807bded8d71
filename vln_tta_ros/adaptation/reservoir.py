"""A uniform sample of all episodes so far, as a list of ids."""

import random
from collections.abc import Mapping
from typing import Any


class Reservoir:
    def __init__(self, capacity: int, seed: int) -> None:
        self.ids: list[str] = []
        self._capacity, self._seen = capacity, 0
        self._chance = random.Random(seed)

    def offer(self, episode_id: str) -> None:
        self._seen += 1
        if len(self.ids) < self._capacity:
            self.ids.append(episode_id)
        elif (slot := self._chance.randrange(self._seen)) < self._capacity:
            self.ids[slot] = episode_id

    def draw(self, count: int) -> list[str]:
        return self._chance.sample(self.ids, count)

    def state(self) -> dict[str, Any]:
        version, words, gauss = self._chance.getstate()
        return {"ids": list(self.ids), "seen": self._seen, "random": [version, list(words), gauss]}

    def restore(self, state: Mapping[str, Any]) -> None:
        version, words, gauss = state["random"]
        self._chance.setstate((version, tuple(words), gauss))
        self.ids, self._seen = list(state["ids"]), state["seen"]
        if len(self.ids) > self._capacity:
            self.ids = self.draw(self._capacity)
