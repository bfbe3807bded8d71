"""CVDN's navigation from dialogue history."""

import itertools
from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.records import Examples, Record
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task

_FORM = "A CVDN record has inst_idx, scan, start_pano, target and dialog_history."


def read_cvdn(annotations: Path, connectivity: Path) -> Dataset:
    return records.read_dataset(annotations, connectivity, _examples, _FORM)


def _examples(record: Record) -> Examples:
    start = records.name(record["start_pano"], "pano")
    names = records.name(record, "inst_idx"), records.name(record, "scan")
    task = Task(*names, start, records.heading(record["start_pano"]), _dialogue(record))
    if "planner_path" not in record:
        return [(task, Reference([start]))]
    planner, player = (records.places(record, key) for key in ("planner_path", "player_path"))
    # The person's own path counts only if it got to where the planner's leads.
    path = player if planner[-1] in player[1:] else planner
    return [(task, Reference(path, goal_region=records.places(record, "end_panos")))]


def _dialogue(record: Record) -> Instruction:
    """The target, then the exchanges from the newest, so that a token limit cuts the oldest."""
    by_place = itertools.groupby(record["dialog_history"], lambda turn: turn["nav_idx"])
    exchanges = [" ".join(turn["message"] for turn in turns) for _, turns in by_place]
    target = records.text(record["target"], "the target")
    whole = " ".join([f"Find the {target}.", *reversed(exchanges)])
    return Instruction(records.text(whole, "the dialogue"))
