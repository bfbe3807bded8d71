"""Shifts of the views, for captions and for vectors.

A place always looks the same under one seed, whenever and from wherever it is seen.
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from sim_bridge.shifts.names import VIEW_SHIFTS, Shift
from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import ViewSource
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.policies.tokenizer import content_words

_CACHED_PLACES = 512
_WORD = re.compile(r"\w+")


def shift_views(
    source: ViewSource, graphs: Mapping[str, Graph], shifts: Sequence[Shift], seed: int
) -> ViewSource:
    """Apply the shifts of the views, in turn, to a source of view features."""
    for shift in shifts:
        if shift.kind in VIEW_SHIFTS:
            source = _KINDS[shift.kind](source, graphs, shift, seed)
    return source


class _ShiftedViews:
    """A source of shifted features. A subclass says how captions and vectors change."""

    def __init__(
        self, source: ViewSource, graphs: Mapping[str, Graph], shift: Shift, seed: int
    ) -> None:
        self._source, self._graphs = source, graphs
        self._share, self._seed = shift.share, f"{seed}/{shift.kind}"
        self._original = lru_cache(_CACHED_PLACES)(self._read)
        self._shifted = lru_cache(_CACHED_PLACES)(self._shift)
        self._words = cache(self._collect_words)

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        return self._shifted(building, place)

    def _captions(self, captions: Sequence[str], building: str, rng: random.Random) -> list[str]:
        raise NotImplementedError

    def _vectors(
        self, vectors: NDArray[np.float32], building: str, rng: random.Random
    ) -> NDArray[np.float32]:
        raise NotImplementedError

    def _read(self, building: str, place: str) -> ViewFeatures:
        views = self._source.look(building, place, 0.0)
        assert isinstance(views, ViewFeatures), "pictures are encoded before they are shifted"
        return views

    def _shift(self, building: str, place: str) -> ViewFeatures:
        views = self._original(building, place)
        rng = random.Random(f"{self._seed}/{building}/{place}")
        if views.vectors is None:
            return replace(views, captions=tuple(self._captions(views.captions, building, rng)))
        return replace(views, vectors=self._vectors(views.vectors, building, rng))

    def _chosen_views(self, rng: random.Random) -> list[int]:
        return rng.sample(range(VIEW_COUNT), VIEW_COUNT)[: round(self._share * VIEW_COUNT)]

    def _collect_words(self, building: str) -> list[str]:
        """Return the content words of a building's captions, with repeats."""
        views = (self._original(building, p) for p in sorted(self._graphs[building].positions))
        return [word for each in views for word in content_words(" ".join(each.captions))]


class _Swap(_ShiftedViews):
    """Replaces views with random views of the same building."""

    def _captions(self, captions: Sequence[str], building: str, rng: random.Random) -> list[str]:
        shifted = list(captions)
        for view, other, other_view in self._swaps(building, rng):
            shifted[view] = other.captions[other_view]
        return shifted

    def _vectors(
        self, vectors: NDArray[np.float32], building: str, rng: random.Random
    ) -> NDArray[np.float32]:
        shifted = vectors.copy()
        for view, other, other_view in self._swaps(building, rng):
            assert other.vectors is not None
            shifted[view] = other.vectors[other_view]
        return shifted

    def _swaps(self, building: str, rng: random.Random) -> list[tuple[int, ViewFeatures, int]]:
        places = sorted(self._graphs[building].positions)
        return [
            (view, self._original(building, rng.choice(places)), rng.randrange(VIEW_COUNT))
            for view in self._chosen_views(rng)
        ]


class _Blank(_ShiftedViews):
    """Empties views, as if something covered the camera."""

    def _captions(self, captions: Sequence[str], building: str, rng: random.Random) -> list[str]:
        chosen = self._chosen_views(rng)
        return ["" if view in chosen else text for view, text in enumerate(captions)]

    def _vectors(
        self, vectors: NDArray[np.float32], building: str, rng: random.Random
    ) -> NDArray[np.float32]:
        shifted = vectors.copy()
        shifted[self._chosen_views(rng)] = 0
        return shifted


class _Noise(_ShiftedViews):
    """Replaces words with random words of the building, or mixes Gaussian noise into vectors."""

    def _captions(self, captions: Sequence[str], building: str, rng: random.Random) -> list[str]:
        def replacement(word: re.Match[str]) -> str:
            is_chosen = content_words(word[0]) and rng.random() < self._share
            return rng.choice(self._words(building)) if is_chosen else word[0]

        return [_WORD.sub(replacement, text) for text in captions]

    def _vectors(
        self, vectors: NDArray[np.float32], building: str, rng: random.Random
    ) -> NDArray[np.float32]:
        # The noise has the panorama's own mean and spread, so that the scale stays.
        generator = np.random.default_rng(rng.getrandbits(64))
        noise = generator.normal(0, vectors.std(), vectors.shape)
        signal = vectors - vectors.mean()
        mixed = (1 - self._share) ** 0.5 * signal + self._share**0.5 * noise
        return np.asarray(vectors + (mixed - signal), np.float32)


class _Rename(_ShiftedViews):
    """Exchanges words, or dimensions, in the same way throughout a building.

    No information is lost, so a method could learn to undo it.
    """

    def __init__(
        self, source: ViewSource, graphs: Mapping[str, Graph], shift: Shift, seed: int
    ) -> None:
        super().__init__(source, graphs, shift, seed)
        self._new_words = cache(self._exchange_words)

    def _captions(self, captions: Sequence[str], building: str, rng: random.Random) -> list[str]:
        new = self._new_words(building)
        return [_WORD.sub(lambda word: new.get(word[0].lower(), word[0]), e) for e in captions]

    def _vectors(
        self, vectors: NDArray[np.float32], building: str, rng: random.Random
    ) -> NDArray[np.float32]:
        width = vectors.shape[1]
        new = self._exchange(width, building)
        return vectors[:, [new.get(column, column) for column in range(width)]]

    def _exchange_words(self, building: str) -> dict[str, str]:
        words = sorted(set(self._words(building)))
        return {words[old]: words[new] for old, new in self._exchange(len(words), building).items()}

    def _exchange(self, count: int, building: str) -> dict[int, int]:
        """Choose a share of these indices, and map each to the next one that was chosen."""
        order = random.Random(f"{self._seed}/{building}").sample(range(count), count)
        chosen = order[: round(self._share * count)]
        return dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))


_KINDS: dict[str, type[_ShiftedViews]] = {
    "swap": _Swap,
    "blank": _Blank,
    "noise": _Noise,
    "rename": _Rename,
}
