"""Finding a short order in which to visit places."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from vln_tta_ros.core.roadmap import Roadmap

_SOLVER_SECONDS = 3  # only a building of many hundreds of places needs them all
_NO_WAY_M = 1e5  # behind a one-way edge; the solver needs a finite cost
_MIN_WAY_M = 1e-6  # a sparse matrix takes a length of 0 for no way


def short_order(roadmap: Roadmap, start: str, targets: Sequence[str]) -> list[str]:
    """Return reachable targets in an order that makes the drive from `start` short."""
    from ortools.constraint_solver import pywrapcp  # only a tour needs it

    stops = [start, *targets]
    # The drive may end anywhere: at a further stop that is no distance from any other.
    centimetres = np.pad(100 * _distances(roadmap, stops), (0, 1)).astype(np.int64)
    manager = pywrapcp.RoutingIndexManager(len(centimetres), 1, [0], [len(stops)])
    solver = pywrapcp.RoutingModel(manager)
    solver.SetArcCostEvaluatorOfAllVehicles(solver.RegisterTransitMatrix(centimetres.tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.time_limit.seconds = _SOLVER_SECONDS
    solution = solver.SolveWithParameters(parameters)
    if solution is None:  # out of time
        paths = roadmap.paths_from(start)
        return sorted(targets, key=lambda place: paths[place].metres)
    order = []
    at = solution.Value(solver.NextVar(solver.Start(0)))
    while not solver.IsEnd(at):
        order.append(stops[manager.IndexToNode(at)])
        at = solution.Value(solver.NextVar(at))
    return order


def _distances(roadmap: Roadmap, stops: Sequence[str]) -> NDArray[np.float64]:
    """Return the metres between all pairs. Hundreds of searches in Python would take seconds."""
    places = roadmap.places
    index = {name: number for number, name in enumerate(places)}
    pairs = [(one, other) for one, others in roadmap.neighbours.items() for other in others]
    lengths = [max(math.dist(places[one], places[other]), _MIN_WAY_M) for one, other in pairs]
    ends = np.array([(index[one], index[other]) for one, other in pairs], int).reshape(-1, 2)
    matrix = csr_matrix((lengths, ends.T), shape=(len(places), len(places)))
    rows = [index[name] for name in stops]
    return np.asarray(np.minimum(dijkstra(matrix, indices=rows)[:, rows], _NO_WAY_M))
