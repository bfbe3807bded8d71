"""The usual scores of a path against its reference, with distances along the graph."""

import itertools
import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from sim_bridge.dataset import Dataset
from sim_bridge.graph import Graph

SUCCESS_RADIUS = 3.0
IN_METRES = ("tl", "ne", "goal_progress")


def score_path(
    graph: Graph, path: Sequence[str], reference: Sequence[str], spl: str = "shortest"
) -> dict[str, float]:
    """Lengths in metres, the rest in percent. `spl` names the length that SPL calls optimal."""
    path = [place for place, _ in itertools.groupby(path)]  # turning on the spot is no move
    distances = graph.distances(path, reference)
    to_goal = distances[:, -1].tolist()
    length, reference_length = graph.length(path), graph.length(reference)
    optimal = to_goal[0] if spl == "shortest" else reference_length
    success = float(to_goal[-1] < SUCCESS_RADIUS)
    ndtw = math.exp(-_warping_cost(distances) / (SUCCESS_RADIUS * len(reference)))
    coverage = float(np.exp(-distances.min(0) / SUCCESS_RADIUS).mean())
    expected = coverage * reference_length
    spread = expected + abs(expected - length)
    return {
        "tl": length,
        "ne": to_goal[-1],
        "goal_progress": to_goal[0] - to_goal[-1],
        "osr": 100.0 * (min(to_goal) < SUCCESS_RADIUS),
        "sr": 100 * success,
        "spl": 100 * success * optimal / max(length, optimal, 0.01),
        "ndtw": 100 * ndtw,
        "sdtw": 100 * success * ndtw,
        "cls": 100 * coverage * (expected / spread if spread else 1.0),
    }


def _warping_cost(distances: NDArray[np.float64]) -> float:
    previous = [0.0] + [math.inf] * distances.shape[1]
    for row in distances.tolist():
        current = [math.inf]
        for column, distance in enumerate(row):
            current.append(distance + min(previous[column], previous[column + 1], current[column]))
        previous = current
    return previous[-1]


def score_paths(
    dataset: Dataset, paths: Mapping[str, Sequence[str]], spl: str = "shortest"
) -> dict[str, float]:
    """The number of episodes and, if the split has goals, their mean scores."""
    scores = [
        score_path(dataset.graphs[task.building], paths[task.id], dataset.references[task.id], spl)
        for task in dataset.tasks
        if task.id in paths and task.id in dataset.references
    ]
    means = {name: fmean(each[name] for each in scores) for name in (scores[0] if scores else ())}
    return {"episodes": len(paths), **means}


def labelled(metrics: Mapping[str, float]) -> list[tuple[str, str]]:
    """The scores as people write them: (label, value with its unit)."""
    labels = {"tl": "TL", "ne": "NE", "osr": "OSR", "sr": "SR", "spl": "SPL"}
    labels |= {"ndtw": "nDTW", "sdtw": "SDTW", "cls": "CLS"}
    return [("episodes", str(metrics["episodes"]))] + [
        (label, f"{metrics[name]:.2f}{' m' if name in IN_METRES else ''}")
        for name, label in labels.items()
        if name in metrics
    ]


def as_table(metrics: Mapping[str, float]) -> str:
    return "\n".join(f"  {label:<9}{value}" for label, value in labelled(metrics))
