"""A whole comparison: its runs, and the table and plots that come of them."""

import logging
import multiprocessing
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import RunMode, Selection
from sim_bridge.evaluation.comparison import gains, plots
from sim_bridge.evaluation.comparison.learning import learning_curve
from sim_bridge.evaluation.comparison.runs import Run
from sim_bridge.evaluation.comparison.tables import FROZEN, Figures, methods_table, shifts_table
from sim_bridge.evaluation.episode_records import EPISODES_FILE, Record, numbered_in_order
from sim_bridge.evaluation.results import read_positions, read_results
from sim_bridge.floors.drivable import DrivableTasks
from sim_bridge.shifts.names import parse_shifts
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_COMPARED = ("sr", "spl", "ndtw", "rgs")
_log = logging.getLogger(__name__)


class Comparison(NamedTuple):
    """A study's table in Markdown, and each method's figures."""

    table: str
    rows: dict[str, Figures]


class Study:
    """Runs each method on each order, and writes the table and the plots."""

    def __init__(
        self,
        selection: Selection,
        variants: Mapping[str, Mapping[str, object]],
        orders: int,
        out: Path,
        mode: RunMode,
    ) -> None:
        """`variants` are complete settings by name, the frozen policy's among them."""
        self._selection, self._out, self._mode = selection, out, mode
        self._dataset = load_dataset(selection)
        if not self._dataset.references:
            raise InputError("This split has no goals, so nothing can be compared. Choose another.")
        self._drivable = DrivableTasks(selection, self._dataset) if mode.body == "robot" else None
        self._seeds = range(selection.seed, selection.seed + orders)
        self._runs = {
            name: [self._run(name, settings, seed) for seed in self._seeds]
            for name, settings in variants.items()
        }

    def run(self, jobs: int) -> Comparison:
        """Complete all runs, and write the results."""
        runs = {run.folder: run for each in self._runs.values() for run in each}.values()
        with ExitStack() as stack:
            finished: Any = map(Run.complete, runs)
            if jobs > 1:
                pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
                stack.callback(pool.shutdown, cancel_futures=True)
                finished = pool.map(Run.complete, runs)
            for number, run in enumerate(finished, 1):
                _log.info("Run %d of %d is in %s.", number, len(runs), run.folder)
        return self._conclude()

    def _run(self, name: str, settings: Mapping[str, object], seed: int) -> Run:
        # On the graph, the frozen policy walks the same in any order. Each seed shifts differently.
        varies = self._selection.limit or self._drivable or parse_shifts(self._selection.shift)
        if name == FROZEN and not varies:
            seed = self._seeds[0]
        folder = self._out / "runs" / files.safe_name(name) / str(seed)
        selection = replace(self._selection, seed=seed)
        mode = replace(self._mode, tour=self._mode.tour and name != FROZEN)
        return Run(selection, {**settings, "seed": seed}, folder, mode)

    def _stream(self, run: Run) -> gains.Stream:
        path, drivable = run.folder / "trajectories.json", self._drivable
        if drivable:
            drives = read_positions(path, self._dataset)
            return gains.make_stream(
                self._dataset, drives, lambda t: drivable.score(t, drives[t.id])
            )
        attempts = read_results(path, self._dataset)
        return gains.score_stream(self._dataset, attempts, self._selection.spl)

    def _conclude(self) -> Comparison:
        streams = {name: list(map(self._stream, runs)) for name, runs in self._runs.items()}
        rows = {name: self._figures(name, streams) for name in streams}
        table = methods_table(rows, len(streams[FROZEN][0]), len(self._seeds))
        pages = {"comparison.md": table, **self._plots(rows)}
        for name, text in pages.items():
            files.write_atomically(self._out / name, text.encode())
        run = asdict(self._selection) | asdict(self._mode) | {"orders": len(self._seeds)}
        files.write_json(self._out / "comparison.json", {"run": run, "methods": _plain(rows)})
        return Comparison(table, rows)

    def _figures(self, name: str, streams: Mapping[str, Sequence[gains.Stream]]) -> Figures:
        own, runs = streams[name], self._runs[name]
        means, against = gains.mean_scores(own), {}
        for other, theirs in streams.items():
            pairs = list(zip(own, theirs, strict=True))
            found = {key: gains.gain(pairs, key) for key in _COMPARED if key in means}
            against[other] = {key: each for key, each in found.items() if each}
        pairs = list(zip(own, streams[FROZEN], strict=True))
        count_by = "number_in_building" if self._selection.order == "by-building" else "number"
        activity = sum((Counter(run.activity()) for run in runs), Counter[str]())
        return Figures(
            scores=means,
            gains=against[FROZEN],
            against={other: each for other, each in against.items() if other != name},
            curve=gains.curve(pairs),
            learning=learning_curve(self._records(name), pairs, count_by),
            activity={key: count / len(own) for key, count in activity.items()},
        )

    def _records(self, name: str) -> list[list[Record]]:
        """Return each run's records, numbered as in its order. One frozen run may serve all."""
        numbered = []
        for seed, run in zip(self._seeds, self._runs[name], strict=True):
            records = files.read_json(run.folder / EPISODES_FILE)
            if run.selection.seed != seed:
                by_id = {each["instr_id"]: each for each in records}
                tasks = replace(run.selection, seed=seed).stream(
                    run.selection.chosen(self._dataset)
                )
                records = numbered_in_order([by_id[task.id] for task in tasks])
            numbered.append(records)
        return numbered

    def _plots(self, rows: Mapping[str, Figures]) -> dict[str, str]:
        adapted = {name: row for name, row in rows.items() if name != FROZEN}
        if not adapted:
            return {}
        axis = "Episode in its building" if self._selection.order == "by-building" else "Episode"
        return {
            "gains.svg": plots.plot_gains({name: row.gains["sr"] for name, row in adapted.items()}),
            "curve.svg": plots.plot_curves({name: row.curve for name, row in adapted.items()}),
            "learning.svg": plots.plot_learning({n: r.learning for n, r in rows.items()}, axis),
        }


def run_under_shifts(studies: Mapping[str, Study], jobs: int, out: Path) -> str:
    """Run the study of each shift, and return one table of them all."""
    rows = {shift: study.run(jobs).rows for shift, study in studies.items()}
    table = shifts_table(rows)
    files.write_atomically(out / "shifts.md", table.encode())
    files.write_json(out / "shifts.json", _plain(rows))
    return table


def _plain(value: Any) -> Any:
    """Turn named tuples into mappings, for JSON."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
