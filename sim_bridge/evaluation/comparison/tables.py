"""A comparison's figures as Markdown."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from sim_bridge.evaluation import metrics
from sim_bridge.evaluation.comparison.gains import Gain
from sim_bridge.evaluation.comparison.learning import Point
from sim_bridge.reports.markdown import markdown_table

FROZEN = "none"


class Figures(NamedTuple):
    """One method's figures, over all orders. The field names are keys of comparison.json."""

    scores: dict[str, float]
    gains: dict[str, Gain]
    """Over the frozen policy, by metric."""
    against: dict[str, dict[str, Gain]]
    """The gains over each other method."""
    curve: dict[str, Gain]
    learning: list[Point]
    activity: dict[str, float]


def methods_table(rows: Mapping[str, Figures], episodes: int, orders: int) -> str:
    """Return each method's scores and gains, and then the gains between any two of them."""
    keys = list(rows[FROZEN].gains)
    titles = [title for key in keys for title in (metrics.LABELS[key], "gain")]
    table = [["Method", *titles, "Changed", "Rollbacks", "ms"]]
    for name, row in rows.items():
        done, cells = Counter(row.activity), [f"`{name}`"]
        for key in keys:
            cells += f"{row.scores[key]:.1f}", "" if name == FROZEN else str(row.gains[key])
        cells += f"{done['changed'] / max(done['decisions'], 1):.1%}", f"{done['rollbacks']:.3g}"
        table.append([*cells, f"{1000 * done['cpu_seconds'] / episodes:.0f}"])
    noun = "orders" if orders > 1 else "order"
    return (
        f"{markdown_table(table)}\n\n{episodes} episodes, as the mean of {orders} {noun}. "
        "Gains are paired with the frozen policy, with 95% intervals over routes.\nChanged: "
        "decisions that differ from the frozen branch's. ms: CPU time for an episode.\n"
        f"{_pairs_table(rows)}"
    )


def shifts_table(studies: Mapping[str, Mapping[str, Figures]]) -> str:
    """Return a row for each shift, with the frozen policy's SR and each method's gain."""
    names = [name for name in next(iter(studies.values())) if name != FROZEN]
    table = [["Shift", "Frozen SR", *(f"`{name}`" for name in names)]]
    for shift, rows in studies.items():
        gains = (str(rows[name].gains["sr"]) for name in names)
        table.append([f"`{shift}`", f"{rows[FROZEN].scores['sr']:.1f}", *gains])
    return (
        f"{markdown_table(table)}\n\nEach method's gain in SR is paired with the frozen policy "
        "under the same shift, with its 95% interval over routes.\n"
    )


def _pairs_table(rows: Mapping[str, Figures]) -> str:
    names = [name for name in rows if name != FROZEN]
    if len(names) < 2:
        return ""
    table = [["Gain in SR of", *(f"over `{name}`" for name in names[:-1])]]
    for index, name in enumerate(names[1:], 1):
        cells = [str(rows[name].against[other]["sr"]) for other in names[:index]]
        table.append([f"`{name}`", *cells, *[""] * (len(names) - 1 - index)])
    return f"\n{markdown_table(table)}\n"
