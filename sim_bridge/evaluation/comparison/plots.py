"""Gains and curves as SVG."""

import io
from collections.abc import Iterable, Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure

from sim_bridge.evaluation.comparison.gains import Gain
from sim_bridge.evaluation.comparison.learning import Point

_GAIN = "Success rate over frozen, in points (95% interval)"
_PANELS = {
    "sr": "Success rate",
    "gain": "Gain over frozen (95%)",
    "entropy": "Entropy, in nats",
    "gate": "Share with the gate open",
    "loss": "Loss",
}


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


def plot_learning(curves: Mapping[str, Sequence[Point]], x: str) -> str:
    """Plot a panel for each measure, with a line for each method."""
    figure = Figure((7, 2.2 * len(_PANELS)))
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, (measure, title) in zip(panels, _PANELS.items(), strict=True):
        axes.set_ylabel(title)
        for index, (name, curve) in enumerate(curves.items()):
            points = [each for each in curve if getattr(each, measure) is not None]
            ends, colour = [each.last for each in points], f"C{index}"
            values = [getattr(each, measure) for each in points]
            if measure == "gain":
                low, high = [each.low for each in values], [each.high for each in values]
                axes.fill_between(ends, low, high, color=colour, alpha=0.15, linewidth=0)
                values = [each.mean for each in values]
            axes.plot(ends, values, ".-", color=colour, label=name)
    panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    panels[-1].set_xlabel(f"{x}, at the end of a moving window")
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
