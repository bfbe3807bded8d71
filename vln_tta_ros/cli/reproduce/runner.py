"""Running a table's rows, and setting their figures beside the paper's."""

import argparse
import logging
import zlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.metrics import LABELS
from sim_bridge.fleet.subsets import leading_buildings
from sim_bridge.reports.markdown import markdown_table
from vln_tta_ros.cli.evaluation import evaluate
from vln_tta_ros.cli.evaluation.running import prepare_benchmark
from vln_tta_ros.cli.federate import simulate
from vln_tta_ros.cli.reproduce.inputs import missing_inputs, policy_path
from vln_tta_ros.cli.reproduce.table import PaperTable, Row, Run
from vln_tta_ros.storage import files
from vln_tta_ros.storage.provenance import code_checksum

_log = logging.getLogger(__name__)


class Runner:
    """Keeps each run in a folder of its own, so that tables share runs and resume them."""

    def __init__(self, args: argparse.Namespace, root: Path, policies: Path) -> None:
        self._args, self._root, self._policies = args, root, policies
        self._completed: dict[str, Path] = {}

    def missing(self, *rows: Row) -> list[str]:
        runs = (run for row in rows for run in row.runs)
        lines = (line for run in runs for line in missing_inputs(run, self._root, self._policies))
        return list(dict.fromkeys(lines))

    def table(self, table: PaperTable) -> str:
        """Run the rows that have their inputs, and return the table in Markdown."""
        lines = [
            ["Row", *(f"{LABELS[name]}{end}" for name in table.metrics for end in ("", ", paper"))]
        ]
        for row in table.rows:
            ours = {} if self.missing(row) else self._figures(row)
            paper = {name: f"{value:.2f}" for name, value in row.paper.items()}
            cells = (each.get(name, "") for name in table.metrics for each in (ours, paper))
            lines.append([row.title, *cells])
        return markdown_table(lines)

    def _figures(self, row: Row) -> dict[str, str]:
        first, *others = folders = list(map(self._complete, row.runs))
        if row.is_subset:
            return self._subset_gains(row, folders)
        if row.local_modules is not None:
            path = first.with_name(f"{first.name}-{'-'.join(row.local_modules) or 'all'}.json")
            if not path.exists():
                from sim_bridge.fleet.local_modules import score_local_modules

                _log.info("Training with these modules local: %s.", row.title)
                fleet, base, plan, _ = simulate.prepare(self._parse(row.runs[0])[1])
                runs = first, others[0]
                scores = score_local_modules(fleet, plan, runs, row.local_modules, base.device)
                files.write_json(path, scores)
        else:
            path = first / "metrics.json"
        scores = files.read_json(path)
        scores = scores.get("over_buildings", scores)  # as FedNASP's paper averages
        return {name: f"{scores[name]:.2f}" for name in LABELS if name in scores}

    def _subset_gains(self, row: Row, folders: list[Path]) -> dict[str, str]:
        base, own = (files.read_json(each / "metrics.json")["buildings"] for each in folders)
        asked = load_dataset(Selection(row.runs[0].dataset, "val_seen", str(self._root)))
        leaders = leading_buildings(asked, own)[row.title]

        def stream(scores: Mapping[str, Any]) -> gains.Stream:
            return {name: gains.Scored(name, 0, scores[name]) for name in leaders}

        return {name: str(gains.gain([(stream(own), stream(base))], name)) for name in row.paper}

    def _complete(self, run: Run) -> Path:
        """Run it, unless the same code has run it on the same files. Return its folder."""
        command, args = self._parse(run)
        name = args.out.name
        if name not in self._completed:
            if run.is_fleet:
                args.out = args.out.with_name(f"{name}-{_fleet_mark(args):08x}")
                is_finished = (args.out / "metrics.json").exists()
            else:
                is_finished = prepare_benchmark(args)[0].is_finished()
            if not is_finished:
                _log.info("Running %s.", args.out.name)
                command.run(args)
            self._completed[name] = args.out
        return self._completed[name]

    def _parse(self, run: Run) -> tuple[ModuleType, argparse.Namespace]:
        given, command = self._args, simulate if run.is_fleet else evaluate
        flags = ["--dataset", run.dataset, "--split", run.split, *run.flags]
        flags += ["--method" if run.is_fleet else "--adapt", run.method]
        flags += [part for each in (*run.settings, *given.set) for part in ("--set", each)]
        flags += ["--limit", str(given.limit)] if given.limit and not run.is_fleet else []
        mark = zlib.crc32(" ".join([run.policy, *flags]).encode())
        name = f"{run.dataset}-{run.split}-{run.policy or 'new'}-{run.method}-{mark:08x}"
        flags += ["--policy", str(policy_path(run, self._policies))] if run.policy else []
        flags += ["--device", given.device] if given.device else []
        command.add_flags(parser := argparse.ArgumentParser())
        places = ["--data", str(self._root), "--out", str(given.out / "runs" / name)]
        return command, parser.parse_args(flags + places)


def _fleet_mark(args: argparse.Namespace) -> int:
    """Return a number that changes with the code and the files, as no fleet's run is replaced."""
    fleet, base, _, settings = simulate.prepare(args)
    identity = [dict(fleet.inputs), settings, code_checksum(type(base))]
    return zlib.crc32(files.encode_json(identity))
