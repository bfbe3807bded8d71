"""Learning curves: moving means of the episodes' records, and of the paired gain."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.episode_records import Record

_MOST_POINTS, _WINDOWS = 40, 5


class Point(NamedTuple):
    """The means over the window of episodes from `first` to `last`, in all orders."""

    first: int
    last: int
    sr: float
    gain: gains.Gain | None
    entropy: float | None
    gate: float | None
    loss: float | None


def learning_curve(
    runs: Sequence[Sequence[Record]],
    pairs: Sequence[tuple[gains.Stream, gains.Stream]],
    count_by: str,
) -> list[Point]:
    """Return a method's curve. `count_by` is the records' key that says when an episode came.

    `pairs` has each of these runs with the frozen policy's. A window is a fifth of the longest run.
    """
    longest = max(record[count_by] for run in runs for record in run)
    width = math.ceil(longest / _WINDOWS)
    ends = range(longest, width - 1, -math.ceil(longest / _MOST_POINTS))
    points = []
    for last in reversed(ends):
        first = last - width + 1
        windows = [[each for each in run if first <= each[count_by] <= last] for run in runs]
        paired = [
            ({each["instr_id"]: own[each["instr_id"]] for each in window}, frozen)
            for window, (own, frozen) in zip(windows, pairs, strict=True)
        ]
        records = [each for window in windows for each in window]
        points.append(
            Point(
                first,
                last,
                sr=100 * fmean(each["success"] for each in records),
                gain=gains.gain(paired, "sr"),
                entropy=_mean([each["entropy"] for each in records]),
                gate=_mean([each["gate"] for each in records]),
                loss=_mean([loss for each in records for loss in each["loss"].values()]),
            )
        )
    return points


def _mean(values: Sequence[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return fmean(known) if known else None
