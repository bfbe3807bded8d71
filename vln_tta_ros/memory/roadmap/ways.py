"""Shortest routes over places and ways, and a short order in which to visit places."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from vln_tta_ros.core.roadmap import Point

_SOLVER_SECONDS = 3  # only a building of many hundreds of places needs them all


class Ways:
    """A graph of places whose ways lead both ways. Lengths are metres."""

    def __init__(self, places: Mapping[str, Point], ways: Iterable[tuple[str, str]]) -> None:
        self._names = list(places)
        self._index = {name: number for number, name in enumerate(places)}
        pairs = sorted({(min(each), max(each)) for each in ways})
        lengths = [max(math.dist(places[one], places[other]), 1e-6) for one, other in pairs]
        ends = np.array([[self._index[name] for name in each] for each in pairs], int).reshape(
            -1, 2
        )
        self._lengths = csr_matrix((lengths, ends.T), shape=(len(places),) * 2)

    def routes_from(self, start: str) -> "Routes":
        metres, before = dijkstra(self._lengths, False, self._index[start], True)
        return Routes(self._names, self._index, metres, before)

    def part_sizes(self) -> list[int]:
        """Return the number of places in each connected part."""
        return list(np.bincount(connected_components(self._lengths, False)[1]).tolist())

    def short_order(self, start: str, targets: Collection[str]) -> list[str]:
        """Return reachable targets in an order that makes the route from `start` short."""
        from ortools.constraint_solver import pywrapcp  # only a tour needs it

        stops = [start, *targets]
        # The route may end anywhere: at a further stop that is no distance from any other.
        centimetres = np.pad(100 * self._between(stops), (0, 1)).astype(np.int64)
        manager = pywrapcp.RoutingIndexManager(len(centimetres), 1, [0], [len(stops)])
        solver = pywrapcp.RoutingModel(manager)
        solver.SetArcCostEvaluatorOfAllVehicles(solver.RegisterTransitMatrix(centimetres.tolist()))
        parameters = pywrapcp.DefaultRoutingSearchParameters()
        parameters.time_limit.seconds = _SOLVER_SECONDS
        if (solution := solver.SolveWithParameters(parameters)) is None:  # out of time
            return sorted(targets, key=self.routes_from(start).metres)
        order, at = [], solver.Start(0)
        while not solver.IsEnd(at := solution.Value(solver.NextVar(at))):
            order.append(stops[manager.IndexToNode(at)])
        return order

    def _between(self, stops: Sequence[str]) -> NDArray[np.float64]:
        numbers = [self._index[name] for name in stops]
        return np.asarray(dijkstra(self._lengths, False, numbers)[:, numbers])


class Routes:
    """The shortest routes from one place."""

    def __init__(
        self,
        names: Sequence[str],
        index: Mapping[str, int],
        metres: NDArray[np.float64],
        before: NDArray[np.int32],
    ) -> None:
        self._names, self._index, self._metres, self._before = names, index, metres, before

    def metres(self, place: str) -> float:
        """Return the length of the route to a place; infinity if there is none."""
        return float(self._metres[self._index[place]]) if place in self._index else math.inf

    def to(self, place: str) -> list[str]:
        """Return the places on the route to a place, without the first."""
        route, at = [], self._index[place]
        while self._before[at] >= 0:
            route.append(self._names[at])
            at = self._before[at]
        return route[::-1]
