"""The report on federated runs, as one self-contained page."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sim_bridge.evaluation.comparison.plots import plot_lines
from sim_bridge.fleet import tables
from sim_bridge.fleet.tables import Run
from sim_bridge.reports.markdown import markdown_table
from sim_bridge.reports.pages import render
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_INTERVALS = "After each colon is the paired difference from the first row, and its 95% interval."


def write_report(folders: Sequence[Path], out: Path) -> str:
    """Write report.html and report.md, and return the Markdown."""
    try:
        page, text = _compose(folders)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{', '.join(map(str, folders))}: the results are damaged ({error!r}). "
            "Remove metrics.json, and give the run's command again."
        ) from error
    out.mkdir(parents=True, exist_ok=True)
    files.write_atomically(out / "report.html", page)
    files.write_atomically(out / "report.md", f"{text}\n".encode())
    return text


def _compose(folders: Sequence[Path]) -> tuple[bytes, str]:
    runs = tables.read_runs(folders)
    scored, trained = [run for run in runs if run.records], [run for run in runs if run.rounds]
    notes = sorted({run.metrics.get("run", {}).get("note", "") for run in runs} - {""})
    if len(scored) > 1:
        notes.append(_INTERVALS)
    scores, traffic = tables.score_table(scored) if scored else [], tables.traffic_table(trained)
    gates = []
    for run in scored:
        if episode := run.metrics.get("gates"):
            lines = {site: list(enumerate(each, 1)) for site, each in episode["sites"].items()}
            gates.append((run.name, episode, plot_lines(lines, "Step", "Gate")))
    page = render(
        "fleet.html",
        scores=scores,
        notes=notes,
        traffic=traffic,
        curves=_curves(trained),
        buildings=tables.building_table(scored) if scored else [],
        gates=gates,
    )
    return page, "\n\n".join(
        [*(markdown_table(each) for each in (scores, traffic) if each), *notes]
    )


def _curves(runs: Sequence[Run]) -> list[str]:
    def line(
        run: Run, points: Iterable[Mapping[str, float]], key: str
    ) -> list[tuple[float, float]]:
        return [(100 * each["round"] / len(run.rounds), each[key]) for each in points]

    losses = {run.name: line(run, run.rounds, "loss") for run in runs}
    rates = {run.name: line(run, run.metrics["curve"], "sr") for run in runs if run.metrics}
    plots = {"Success rate": rates, "Imitation loss": losses}
    return [plot_lines(each, "% of the rounds", y) for y, each in plots.items() if each]
