"""A page about fleets' runs that needs no other file."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from sim_bridge.evaluation.comparison.plots import plot_lines
from sim_bridge.fleet import tables
from sim_bridge.fleet.tables import Run, Table
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_STYLE = (
    "body{font-family:sans-serif;max-width:70em;margin:2em auto}table{border-collapse:collapse}"
    "td,th{padding:.2em .7em;border-bottom:1px solid #ccc;text-align:right}"
)
_INTERVALS = "After each colon is the paired difference from the first row, and its 95% interval."


def write_report(folders: Sequence[Path], out: Path) -> str:
    """Returns its main tables, in Markdown."""
    try:
        page, text = _compose(folders)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{', '.join(map(str, folders))}: the results are damaged ({error!r}). "
            "Remove metrics.json, and give the run's command again."
        ) from error
    out.mkdir(parents=True, exist_ok=True)
    files.write_atomically(out / "report.html", page.encode())
    files.write_atomically(out / "report.md", f"{text}\n".encode())
    return text


def _compose(folders: Sequence[Path]) -> tuple[str, str]:
    runs = tables.read_runs(folders)
    scored, trained = [run for run in runs if run.records], [run for run in runs if run.rounds]
    notes = sorted({run.metrics.get("run", {}).get("note", "") for run in runs} - {""})
    notes += [_INTERVALS] * (len(scored) > 1)
    main = {"Scores": tables.score_table(scored)} if scored else {}
    main["Bytes sent"] = tables.traffic_table(trained)
    sections = {title: _html(table) for title, table in main.items()}
    sections["Learning curves"] = _curves(trained)
    if scored:
        sections["Scores"] += f"<p>{escape(' '.join(notes))}</p>"
        sections["Success by building"] = _html(tables.building_table(scored))
    for run in scored:
        if gates := run.metrics.get("gates"):
            lines = {site: list(enumerate(each, 1)) for site, each in gates["sites"].items()}
            told = f"<p>{escape(gates['episode'])}: {escape(gates['instruction'])}</p>"
            sections[f"Gates of {run.name}"] = told + plot_lines(lines, "Step", "Gate")
    body = "".join(f"<h2>{escape(title)}</h2>{part}\n" for title, part in sections.items())
    page = f"<!doctype html><meta charset=utf-8><title>Fleet</title><style>{_STYLE}</style>{body}"
    return page, "\n\n".join([*map(_markdown, main.values()), *notes])


def _curves(runs: Sequence[Run]) -> str:
    def line(
        run: Run, points: Iterable[Mapping[str, float]], key: str
    ) -> list[tuple[float, float]]:
        return [(100 * each["round"] / len(run.rounds), each[key]) for each in points]

    losses = {run.name: line(run, run.rounds, "loss") for run in runs}
    rates = {run.name: line(run, run.metrics["curve"], "sr") for run in runs if run.metrics}
    plots = {"Success rate": rates, "Imitation loss": losses}
    return "".join(plot_lines(each, "% of the rounds", y) for y, each in plots.items() if each)


def _html(table: Table) -> str:
    rows = (
        "".join(f"<{'td' if number else 'th'}>{escape(cell)}" for cell in row)
        for number, row in enumerate(table)
    )
    return f"<table><tr>{'<tr>'.join(rows)}</table>"


def _markdown(table: Table) -> str:
    heading, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([heading, "|---" * len(table[0]) + "|", *rows])
