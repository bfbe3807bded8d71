"""CVDN's navigation from dialogue history."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.records import Examples, Record
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.tokenizer import NAVIGATOR, ORACLE, TARGET

_FORM = (
    "A CVDN record has inst_idx, scan, start_pano, target and dialog_history; or, in HAMT's "
    "files, instr_id, scan, start_pano, start_heading, end_panos and instr_encoding."
)
_SPEAKERS = {"navigator": NAVIGATOR, "oracle": ORACLE}


def read_cvdn(annotations: Path, connectivity: Path, with_speakers: bool = False) -> Dataset:
    """Read a split. `with_speakers` writes the dialogues as the seq2seq agent reads them."""
    parse = partial(_examples, _with_speakers if with_speakers else _newest_first)
    dataset = records.read_dataset(annotations, connectivity, parse, _FORM)
    references = dict(dataset.references)
    for task in dataset.tasks:
        if (own := references.get(task.id)) and own.goal_region and not own.planner_end:
            graph = dataset.graphs[task.building]
            goal = min(own.goal_region, key=partial(graph.distance, task.start))
            references[task.id] = replace(own, path=graph.route(task.start, goal))
    return replace(dataset, references=references)


def _examples(write: Callable[[Record], str], record: Record) -> Examples:
    if "dialog_history" not in record and "instr_encoding" in record:
        return _hamt_examples(record)
    start = records.name(record["start_pano"], "pano")
    names = records.name(record, "inst_idx"), records.name(record, "scan")
    instruction = Instruction(records.text(write(record), "the dialogue"))
    task = Task(*names, start, records.heading(record["start_pano"]), instruction)
    if "planner_path" not in record:
        return [(task, Reference([start]))]
    planner, player = (records.places(record, key) for key in ("planner_path", "player_path"))
    # The person's own path counts only if it got to where the planner's leads.
    path = player if planner[-1] in player[1:] else planner
    region, game = records.places(record, "end_panos"), str(record.get("game_idx", ""))
    return [(task, Reference(path, goal_region=region, planner_end=planner[-1], game=game))]


def _hamt_examples(record: Record) -> Examples:
    """HAMT's files hold no text and no path, so only the goal region can tell a success."""
    start, heading = records.name(record, "start_pano"), {"heading": record["start_heading"]}
    ids = records.token_ids(records.items(record, "instr_encoding"), "the dialogue")
    instruction = Instruction("Find the goal of the stored dialogue.", ids)
    names = records.name(record, "instr_id"), records.name(record, "scan")
    region = records.places(record, "end_panos") if record.get("end_panos") else ()
    reference = Reference([start], goal_region=region, ends_in_region=True)
    return [(Task(*names, start, records.heading(heading), instruction), reference)]


def _newest_first(record: Record) -> str:
    """The target, then the exchanges from the newest, so that a token limit cuts the oldest."""
    by_place = itertools.groupby(record["dialog_history"], lambda turn: turn["nav_idx"])
    exchanges = [" ".join(map(_message, turns)) for _, turns in by_place]
    target = records.text(record["target"], "the target")
    return " ".join([f"Find the {target}.", *reversed(exchanges)])


def _message(turn: Record) -> str:
    if not isinstance(message := turn["message"], str):
        raise ValueError(f"a message is {message!r}")
    return message


def _with_speakers(record: Record) -> str:
    turns = [f"{_SPEAKERS[turn['role']]} {_message(turn)}" for turn in record["dialog_history"]]
    return " ".join([*turns, TARGET, records.text(record["target"], "the target")])
