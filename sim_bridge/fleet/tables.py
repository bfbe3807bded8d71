"""Fleets' runs side by side, with intervals that resample whole routes, or whole buildings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sim_bridge.comparison import gains
from sim_bridge.fleet import exams
from sim_bridge.metrics import LABELS
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files, fleet

Table = list[list[str]]
"""The first row is the heading."""


@dataclass(frozen=True)
class Run:
    name: str
    rounds: Sequence[fleet.Round]
    metrics: dict[str, Any]
    """Empty for a real fleet, whose server sees no scores."""
    records: Sequence[exams.Record] = ()


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """If the first started from a given policy, that policy comes before it."""
    runs = []
    for folder in folders:
        runs.append(run := Run(*fleet.read_history(folder), {}))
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
    first = runs[0]
    others = [name for name in ("spl", "rgs") if name in first.metrics]
    has_unseen = any("val_unseen" in run.metrics for run in runs)
    table = [
        ["Method", "SR over episodes", f"Over {first.name}", "SR over buildings"]
        + [f"Over {first.name}", *(LABELS[name] for name in others)]
        + ["Backbone's SR on val_unseen"] * has_unseen
    ]
    for run in runs:
        by_route, by_building = ("", "") if run is first else map(str, paired_gains(run, first))
        unseen = run.metrics.get("val_unseen")
        table.append(
            [run.name, f"{run.metrics['sr']:.1f}", by_route]
            + [f"{run.metrics['over_buildings']['sr']:.1f}", by_building]
            + [f"{run.metrics[name]:.1f}" for name in others]
            + [f"{unseen['sr']:.1f}" if unseen else ""] * has_unseen
        )
    return table


def paired_gains(run: Run, baseline: Run) -> tuple[gains.Gain | None, gains.Gain | None]:
    """In success: over episodes, and over buildings."""

    def episodes(each: Run) -> gains.Stream:
        return {r["id"]: gains.Scored(r["route"], 0, r["scores"]) for r in each.records}

    def buildings(each: Run) -> gains.Stream:
        return {b: gains.Scored(b, 0, scores) for b, scores in each.metrics["buildings"].items()}

    over_episodes = gains.gain([(episodes(run), episodes(baseline))], "sr")
    return over_episodes, gains.gain([(buildings(run), buildings(baseline))], "sr")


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
