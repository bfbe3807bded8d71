"""Score a result file."""

import argparse
import json
import logging

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import InputError


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=flags.path, metavar="FILE", help="such as trajectories.json")
    running.add_data_flags(parser)
    parser.add_argument("--json", action="store_true", help="print the metrics alone, as JSON")


def run(args: argparse.Namespace) -> None:
    from sim_bridge.datasets.loading import load_dataset
    from sim_bridge.evaluation import metrics
    from sim_bridge.evaluation.results import read_positions, read_results
    from sim_bridge.floors.drivable import DrivableTasks

    selection = running.selection(args)
    dataset = load_dataset(selection)
    if not dataset.references:
        raise InputError(
            f"{dataset.sources['annotations'][0]}: has no goals, so nothing can be scored. "
            "Submit the result file to the leaderboard."
        )
    if drives := read_positions(args.file, dataset):
        drivable = DrivableTasks(selection, dataset)
        each = [
            drivable.score(task, drives[task.id]) for task in dataset.tasks if task.id in drives
        ]
        scores, dataset = {"episodes": len(each), **metrics.means(each)}, drivable.dataset
    else:
        scores = metrics.score_attempts(dataset, read_results(args.file, dataset), selection.spl)
    if scores["episodes"] < len(dataset.tasks):
        logging.getLogger(__name__).warning(
            "The file covers %d of the split's %d episodes. Only those are scored.",
            *(scores["episodes"], len(dataset.tasks)),
        )
    print(json.dumps(scores) if args.json else metrics.as_table(scores))
