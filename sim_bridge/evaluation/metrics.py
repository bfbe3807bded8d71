"""The usual scores of a path against its reference, with distances along the graph."""

import itertools
import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.protocols import Attempt

SUCCESS_RADIUS = 3.0
LABELS_NOTE = "The policy was given the ground-truth names of the objects at each viewpoint."
_IN_METRES = ("tl", "ne", "goal_progress", "der")
LABELS = {"tl": "TL", "ne": "NE", "goal_progress": "GP", "osr": "OSR", "sr": "SR", "spl": "SPL"}
LABELS |= {"ndtw": "nDTW", "sdtw": "SDTW", "cls": "CLS", "rgs": "RGS", "rgspl": "RGSPL"}
LABELS |= {"opsr": "OPSR", "der": "DER"}


def score_attempt(
    graph: Graph, attempt: Attempt, reference: Reference, spl: str = "shortest"
) -> dict[str, float]:
    """Score one path: lengths in metres, the rest in percent. `spl` names the optimal length."""
    path = [place for place, _ in itertools.groupby(attempt.path)]  # turning is no move
    distances = graph.distances(path, reference.path)
    length, reference_length = graph.length(path), graph.length(reference.path)
    stops = [path[0], *filter(None, [reference.turning_point]), reference.path[-1]]
    optimal = graph.length(stops) if spl == "shortest" else reference_length
    to_region = graph.distances(path, reference.goal_region or reference.path[-1:]).min(1)
    if reference.ends_in_region:
        optimal = float(to_region[0])
    efficiency = optimal / max(length, optimal, 0.01)
    if reference.goal_region and not optimal:  # in CVDN, the start may be the goal
        efficiency = float(not length)
    arrivals = _arrivals(graph, path, attempt.midstop, reference)
    ndtw = math.exp(-_warping_cost(distances) / (SUCCESS_RADIUS * len(reference.path)))
    coverage = float(np.exp(-distances.min(0) / SUCCESS_RADIUS).mean())
    expected = coverage * reference_length
    spread = expected + abs(expected - length)
    success = 100.0 if arrivals[-1] else 0.0
    scores = {
        "tl": length,
        "ne": float(distances[-1, -1]),
        "goal_progress": float(to_region[0] - to_region[-1]),
        "osr": 100.0 if any(arrivals) else 0.0,
        "sr": success,
        "spl": success * efficiency,
        "ndtw": 100 * ndtw,
        "sdtw": success * ndtw,
        "cls": 100 * coverage * (expected / spread if spread else 1.0),
    }
    if reference.target:
        grounded = 100.0 if attempt.object_id == reference.target else 0.0
        scores |= {"rgs": grounded, "rgspl": grounded * efficiency}
    if reference.planner_end:
        is_passed = graph.distances(path, [reference.planner_end]).min() < SUCCESS_RADIUS
        scores["opsr"] = 100.0 if is_passed else 0.0
    if reference.goal_region:
        scores["der"] = scores["goal_progress"]
    return scores


def _arrivals(
    graph: Graph, path: Sequence[str], midstop: str | None, reference: Reference
) -> list[bool]:
    """For each place of the path, whether to end there would be a success."""
    if reference.target:
        return [place in reference.target_places for place in path]
    if reference.ends_in_region:
        return [place in reference.goal_region for place in path]
    metres = graph.distances(path, reference.path[-1:])[:, 0]
    near = metres < SUCCESS_RADIUS
    if reference.turning_point and midstop is not None:  # HAMT's rule includes the radius
        error = graph.distance(midstop, reference.turning_point) if midstop else math.inf
        near = np.maximum(metres, error) <= SUCCESS_RADIUS
    elif reference.turning_point:  # an agent with one stop need only pass by
        turned = graph.distances(path, [reference.turning_point])[:, 0] < SUCCESS_RADIUS
        near &= np.logical_or.accumulate(turned)
    return [bool(each) for each in near]


def _warping_cost(distances: NDArray[np.float64]) -> float:
    previous = [0.0] + [math.inf] * distances.shape[1]
    for row in distances.tolist():
        current = [math.inf]
        for column, distance in enumerate(row):
            current.append(distance + min(previous[column], previous[column + 1], current[column]))
        previous = current
    return previous[-1]


def score_attempts(
    dataset: Dataset, attempts: Mapping[str, Attempt], spl: str = "shortest"
) -> dict[str, float]:
    """The number of episodes and, if the split has goals, their mean scores."""
    scores = [
        score_attempt(dataset.graphs[t.building], attempts[t.id], dataset.references[t.id], spl)
        for t in dataset.tasks
        if t.id in attempts and t.id in dataset.references
    ]
    return {"episodes": len(attempts), **means(scores)}


def means(scores: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: fmean(each[name] for each in scores) for name in (scores[0] if scores else ())}


def labelled(metrics: Mapping[str, float]) -> list[tuple[str, str]]:
    """The scores as people write them: (label, value with its unit)."""
    return [("episodes", str(metrics["episodes"]))] + [
        (label, f"{metrics[name]:.2f}{' m' if name in _IN_METRES else ''}")
        for name, label in LABELS.items()
        if name in metrics
    ]


def as_table(metrics: Mapping[str, float]) -> str:
    return "\n".join(f"  {label:<9}{value}" for label, value in labelled(metrics))
