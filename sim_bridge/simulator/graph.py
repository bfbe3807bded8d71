"""A building as a graph of viewpoints, with the Matterport3D simulator's candidate order."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_STEP, Position, bearing, wrap
from vln_tta_ros.core.observation import Candidate
from vln_tta_ros.core.roadmap import Roadmap, roadmap_of_graph
from vln_tta_ros.storage.connectivity import read_survey

# The simulator's linear estimate of half its horizontal field of view: 60 * 640 / 480 / 2.
_HALF_FIELD = math.radians(40)


class Graph:
    """A building's viewpoints and edges, with shortest distances in metres."""

    def __init__(
        self,
        positions: Mapping[str, Position],
        neighbours: Mapping[str, Sequence[str]],
        rotations: Mapping[str, Sequence[float]] | None = None,
        spots: Collection[str] = (),
    ) -> None:
        """`rotations` turn each viewpoint's camera into the world: 3 x 3, row by row.

        `spots` are starts between a roadmap's places, which no way leads back to.
        """
        self.spots = spots
        self.rotations = rotations or {}
        self.positions, self.neighbours = positions, neighbours
        self._index = {place: index for index, place in enumerate(positions)}
        self._candidates: dict[str, tuple[Candidate, ...]] = {}

    def seen_position(self, place: str) -> Position:
        """Return a position in float32, as the simulator gives it. Metrics use the exact one."""
        x, y, z = np.array(self.positions[place], np.float32).tolist()
        return x, y, z

    def candidates(self, place: str) -> tuple[Candidate, ...]:
        """The neighbours, in the order of first sighting when sweeping the bottom row of views."""
        if place not in self._candidates:
            origin = self.seen_position(place)
            found = [Candidate(each, self.seen_position(each)) for each in self.neighbours[place]]
            found.sort(key=lambda candidate: _sighting(origin, candidate.position))
            self._candidates[place] = tuple(found)
        return self._candidates[place]

    def distance(self, origin: str, target: str) -> float:
        return float(self._distances[self._index[origin], self._index[target]])

    def distances(self, origins: Sequence[str], targets: Sequence[str]) -> NDArray[np.float64]:
        rows, columns = ([self._index[place] for place in side] for side in (origins, targets))
        return self._distances[np.ix_(rows, columns)]

    def length(self, path: Sequence[str]) -> float:
        return float(sum(map(self.distance, path, path[1:])))

    def next_hop(self, origin: str, target: str) -> str:
        """The second place of a shortest route."""
        return min(
            self.neighbours[origin],
            key=lambda via: self._edge(origin, via) + self.distance(via, target),
        )

    def route(self, origin: str, target: str) -> list[str]:
        """Return a shortest route, with both its ends."""
        path = [origin]
        while path[-1] != target:
            path.append(self.next_hop(path[-1], target))
        return path

    @cached_property
    def roadmap(self) -> Roadmap:
        return roadmap_of_graph(self.positions, self.neighbours)

    def _edge(self, origin: str, target: str) -> float:
        return math.dist(self.positions[origin], self.positions[target])

    @cached_property
    def _distances(self) -> NDArray[np.float64]:
        edges = [(a, b) for a, others in self.neighbours.items() for b in others]
        ends = ([self._index[a] for a, _ in edges], [self._index[b] for _, b in edges])
        lengths = [self._edge(a, b) for a, b in edges]
        matrix = csr_matrix((lengths, ends), shape=(len(self._index),) * 2)
        return np.asarray(dijkstra(matrix))


def _sighting(origin: Position, target: Position) -> tuple[int, float]:
    heading, elevation, _ = bearing(origin, target)
    offsets = [wrap(heading - column * VIEW_STEP) for column in range(VIEW_COLUMNS)]
    column = next(c for c, offset in enumerate(offsets) if abs(offset) <= _HALF_FIELD)
    return column, offsets[column] ** 2 + (elevation + VIEW_STEP) ** 2


def connectivity_file(folder: Path, building: str) -> Path:
    return folder / f"{building}_connectivity.json"


def read_graph(path: Path) -> Graph:
    return Graph(*read_survey(path))
