"""Paired differences between two methods, with intervals that resample whole routes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.evaluation import metrics
from vln_tta_ros.core.protocols import Attempt, Task

_RESAMPLES = 2000
_SHORT_STAY, _LONG_STAY = (0, 5, 10, 25), (0, 25, 50, 100, 200)


class Scored(NamedTuple):
    """One episode's scores, with its route and its position in the building's episodes."""

    route: Hashable
    stay: int
    """The episodes that came before it in its building."""
    scores: Mapping[str, float]


Stream = Mapping[str, Scored]
"""One run's episodes, by id."""


class Gain(NamedTuple):
    """A mean difference from another method, with its 95% interval."""

    mean: float
    low: float
    high: float
    """The ends of the 95% interval."""
    episodes: int

    def __str__(self) -> str:
        return f"{self.mean:+.1f} ({self.low:+.1f}, {self.high:+.1f})"


def score_stream(dataset: Dataset, attempts: Mapping[str, Attempt], spl: str) -> Stream:
    """Score a run's attempts, which are in the order in which they ran."""

    def score(task: Task) -> Mapping[str, float]:
        graph, reference = dataset.graphs[task.building], dataset.references[task.id]
        return metrics.score_attempt(graph, attempts[task.id], reference, spl)

    return make_stream(dataset, attempts, score)


def make_stream(
    dataset: Dataset, names: Iterable[str], score: Callable[[Task], Mapping[str, float]]
) -> Stream:
    """Score the episodes of these ids, which are in the order in which they ran."""
    tasks, stays = {task.id: task for task in dataset.tasks}, Counter[str]()
    stream = {}
    for name in names:
        building = tasks[name].building
        stream[name] = Scored(dataset.route(tasks[name]), stays[building], score(tasks[name]))
        stays[building] += 1
    return stream


def gain(
    pairs: Sequence[tuple[Stream, Stream]], metric: str, stays: range | None = None
) -> Gain | None:
    """Return the mean gain over pairs of a method's run and another's, as a rule the frozen one.

    `stays` selects episodes by their position in the building. If it selects none, return None.
    """
    by_route = defaultdict(list)
    for adapted, frozen in pairs:
        for name, each in adapted.items():
            if stays is None or each.stay in stays:
                by_route[each.route].append(each.scores[metric] - frozen[name].scores[metric])
    if not by_route:
        return None
    sums, counts = np.array([(sum(each), len(each)) for each in by_route.values()]).T
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.percentile(sums[drawn].sum(1) / counts[drawn].sum(1), [2.5, 97.5]).tolist()
    return Gain(float(sums.sum() / counts.sum()), low, high, round(counts.sum() / len(pairs)))


def curve(pairs: Sequence[tuple[Stream, Stream]], edges: Sequence[int] = ()) -> dict[str, Gain]:
    """The gain in success, by the episodes already spent in the building."""
    longest = 1 + max(each.stay for adapted, _ in pairs for each in adapted.values())
    starts = [e for e in edges or (_LONG_STAY if longest > 50 else _SHORT_STAY) if e < longest]
    spans = map(range, starts, [*starts[1:], longest])
    gains = {f"{span[0] + 1}-{span[-1] + 1}": gain(pairs, "sr", span) for span in spans}
    return {name: each for name, each in gains.items() if each}


def mean_scores(streams: Sequence[Stream]) -> dict[str, float]:
    return metrics.means([each.scores for stream in streams for each in stream.values()])
