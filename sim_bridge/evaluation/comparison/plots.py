"""Gains and curves as SVG."""

import io
from collections.abc import Iterable, Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure

from sim_bridge.evaluation.comparison.gains import Gain

_GAIN = "Success rate over frozen, in points (95% interval)"


def plot_gains(gains: Mapping[str, Gain]) -> str:
    figure = Figure((6, 0.8 + 0.35 * len(gains)))
    axes = figure.add_subplot(xlabel=_GAIN)
    means, errors = _means_and_errors(gains.values())
    axes.errorbar(means, list(gains), xerr=errors, fmt="o", capsize=3)
    axes.axvline(0, color="grey", linewidth=1)
    axes.set_ylim(len(gains) - 0.5, -0.5)
    return _svg(figure)


def plot_curves(curves: Mapping[str, Mapping[str, Gain]]) -> str:
    figure = Figure((7, 4))
    axes = figure.add_subplot(xlabel="Episode in its building", ylabel=_GAIN)
    for name, curve in curves.items():
        means, errors = _means_and_errors(curve.values())
        axes.errorbar(list(curve), means, errors, fmt="o-", capsize=3, label=name)
    axes.axhline(0, color="grey", linewidth=1)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(figure)


def plot_lines(lines: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str) -> str:
    figure = Figure((7, 3.5))
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    for name, points in lines.items():
        axes.plot(*zip(*points, strict=True), ".-", label=name.replace("$", r"\$"))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(figure)


def _means_and_errors(gains: Iterable[Gain]) -> tuple[list[float], list[list[float]]]:
    rows = [(g.mean, max(g.mean - g.low, 0), max(g.high - g.mean, 0)) for g in gains]
    means, below, above = map(list, zip(*rows, strict=True))
    return means, [below, above]


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "gains"}):  # the same figures, the same file
        figure.savefig(text, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return text.getvalue()
