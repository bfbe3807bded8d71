"""A whole comparison: its runs, and the table and plots that come of them."""

import logging
import multiprocessing
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import RunMode, Selection
from sim_bridge.evaluation import metrics
from sim_bridge.evaluation.comparison import gains, plots
from sim_bridge.evaluation.comparison.runs import Run
from sim_bridge.evaluation.results import read_positions, read_results
from sim_bridge.floors.drivable import DrivableTasks
from sim_bridge.reports.markdown import markdown_table
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

FROZEN = "none"
_COMPARED = ("sr", "spl", "ndtw", "rgs")
_log = logging.getLogger(__name__)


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

    def run(self, jobs: int) -> str:
        """Complete all runs, and return the table in Markdown."""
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
        # On the graph, the frozen policy walks the same in any order.
        if name == FROZEN and not self._selection.limit and not self._drivable:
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

    def _conclude(self) -> str:
        streams = {name: list(map(self._stream, runs)) for name, runs in self._runs.items()}
        rows: dict[str, dict[str, Any]] = {}
        for name, own in streams.items():
            pairs, means = list(zip(own, streams[FROZEN], strict=True)), gains.mean_scores(own)
            activity = sum((Counter(run.activity()) for run in self._runs[name]), Counter[str]())
            rows[name] = {
                "scores": means,
                "gains": {key: gains.gain(pairs, key) for key in _COMPARED if key in means},
                "curve": gains.curve(pairs),
                "activity": {key: count / len(own) for key, count in activity.items()},
            }
        adapted = {name: row for name, row in rows.items() if name != FROZEN}
        table = _table(rows, len(streams[FROZEN][0]), len(self._seeds))
        pages = {"comparison.md": table}
        if adapted:
            pages["gains.svg"] = plots.plot_gains({n: r["gains"]["sr"] for n, r in adapted.items()})
            pages["curve.svg"] = plots.plot_curves({n: r["curve"] for n, r in adapted.items()})
        for name, text in pages.items():
            files.write_atomically(self._out / name, text.encode())
        for row in rows.values():
            for part in ("gains", "curve"):
                row[part] = {key: each._asdict() for key, each in row[part].items()}
        run = asdict(self._selection) | asdict(self._mode) | {"orders": len(self._seeds)}
        record = {"run": run, "methods": rows}
        files.write_json(self._out / "comparison.json", record)
        return table


def _table(rows: Mapping[str, Mapping[str, Any]], episodes: int, orders: int) -> str:
    keys = list(rows[FROZEN]["gains"])
    titles = [title for key in keys for title in (metrics.LABELS[key], "gain")]
    table = [["Method", *titles, "Changed", "Rollbacks", "ms"]]
    for name, row in rows.items():
        done, cells = Counter(row["activity"]), [f"`{name}`"]
        for key in keys:
            cells += f"{row['scores'][key]:.1f}", "" if name == FROZEN else str(row["gains"][key])
        cells += f"{done['changed'] / done['decisions']:.1%}", f"{done['rollbacks']:.3g}"
        table.append([*cells, f"{1000 * done['cpu_seconds'] / episodes:.0f}"])
    noun = "orders" if orders > 1 else "order"
    return (
        f"{markdown_table(table)}\n\n{episodes} episodes, as the mean of {orders} {noun}. "
        "Gains are paired with the frozen policy, with 95% intervals over routes.\nChanged: "
        "decisions that differ from the frozen branch's. ms: CPU time for an episode.\n"
    )
