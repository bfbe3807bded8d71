"""Fleets' runs side by side, with intervals that resample whole routes, or whole buildings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.metrics import LABELS
from sim_bridge.fleet import evaluation
from sim_bridge.reports.markdown import Table
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.fleet import checkpoints

_FEWEST_TO_RESAMPLE = 10


@dataclass(frozen=True)
class Run:
    """The results of one federated run."""

    name: str
    rounds: Sequence[checkpoints.Round]
    metrics: dict[str, Any]
    """Empty for a real fleet, whose server sees no scores."""
    records: Sequence[evaluation.Record] = ()


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """Read runs. If the first started from a given policy, that policy becomes the first row."""
    runs = []
    for folder in folders:
        runs.append(run := Run(*checkpoints.read_history(folder), {}))
        if (folder / "metrics.json").exists():
            episodes, metrics = (
                files.read_json(folder / f"{n}.json") for n in ("episodes", "metrics")
            )
            runs[-1] = replace(run, metrics=metrics, records=episodes["last"])
            if "untrained" in episodes and len(runs) == 1:
                runs.insert(0, Run("no training", (), metrics["untrained"], episodes["untrained"]))
    names = [run.name for run in runs]
    for index, folder in enumerate(folders, len(runs) - len(folders)):
        if names.count(names[index]) > 1:
            runs[index] = replace(runs[index], name=f"{names[index]} ({folder})")
    asked = {frozenset(each["id"] for each in run.records) for run in runs if run.records}
    if len(asked) > 1:
        raise InputError("These runs were asked different episodes. Report on them one by one.")
    return runs


def score_table(runs: Sequence[Run]) -> Table:
    """Return the scores, each followed by its difference from the first run's."""
    first, names = runs[0], [name for name in ("sr", "spl", "rgs") if name in runs[0].metrics]
    has_unseen = any("val_unseen" in run.metrics for run in runs)
    heading = ["SR", "SR over buildings", *(LABELS[name] for name in names[1:])]
    if has_unseen:
        heading.append("Backbone's SR on val_unseen")
    table = [["Method", *heading]]
    for run in runs:
        cells = [_cell(run, first, name) for name in names]
        cells.insert(1, _cell(run, first, "sr", by_building=True))
        if has_unseen:
            unseen = run.metrics.get("val_unseen")
            cells.append(f"{unseen['sr']:.1f}" if unseen else "")
        table.append([run.name, *cells])
    return table


def _cell(run: Run, first: Run, metric: str, by_building: bool = False) -> str:
    def stream(each: Run) -> gains.Stream:
        if by_building:
            return {b: gains.Scored(b, 0, own) for b, own in each.metrics["buildings"].items()}
        return {r["id"]: gains.Scored(r["route"], 0, r["scores"]) for r in each.records}

    score = f"{(run.metrics['over_buildings'] if by_building else run.metrics)[metric]:.1f}"
    if run is first or (by_building and len(run.metrics["buildings"]) < _FEWEST_TO_RESAMPLE):
        return score
    return f"{score}: {gains.gain([(stream(run), stream(first))], metric)}"


def building_table(runs: Sequence[Run]) -> Table:
    table = [["Building", "Episodes", *(run.name for run in runs)]]
    for name, scores in runs[0].metrics["buildings"].items():
        rates = (f"{run.metrics['buildings'][name]['sr']:.1f}" for run in runs)
        table.append([name, str(scores["episodes"]), *rates])
    return table


def traffic_table(runs: Sequence[Run]) -> Table:
    table = [["Method", "Rounds", "Updates", "Left out", "MB in an update", "MB sent by clients"]]
    for run in runs:
        updates, left_out, sent = (
            sum(each[key] for each in run.rounds) for key in ("clients", "left_out", "bytes")
        )
        counts = map(str, (len(run.rounds), updates, left_out))
        table.append([run.name, *counts, f"{sent / updates / 1e6:.2f}", f"{sent / 1e6:.0f}"])
    return table
