"""CVDN's navigation from dialogue history."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.reader import AnnotationReader, EpisodeLimits
from sim_bridge.datasets.records import Examples, Record
from sim_bridge.datasets.selection import Selection
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.tokenizer import NAVIGATOR, ORACLE, TARGET, DialogueTokenizer

_FORM = (
    "A CVDN record has inst_idx, scan, start_pano, target and dialog_history; or, in HAMT's "
    "files, instr_id, scan, start_pano, start_heading, end_panos and instr_encoding."
)
_SPEAKERS = {"navigator": NAVIGATOR, "oracle": ORACLE}


class CvdnReader(AnnotationReader):
    """Reads CVDN's own files, and HAMT's."""

    files = AnnotationFiles(
        folders=("CVDN", "CVDN/annotations"),
        stem="{}",
        other_places=("CVDN/annotations/ndh/{}_enc.json",),
    )
    limits = EpisodeLimits(max_tokens=100, max_steps=30)
    has_goal_regions = True

    def read(
        self, annotations: Path, connectivity: Path, selection: Selection, tokenizer: str
    ) -> Dataset:
        """Read a split, with each dialogue written out as the policy reads it."""
        write = _with_speakers if tokenizer == DialogueTokenizer.KIND else _newest_first
        dataset = records.read_dataset(annotations, connectivity, partial(_examples, write), _FORM)
        has_stored_ids = bool(dataset.tasks[0].instruction.token_ids)
        if has_stored_ids and tokenizer not in ("", "wordpiece"):
            raise InputError(
                f"{annotations}: holds BERT's token ids and no text, which this "
                "policy cannot read. Give CVDN's own file."
            )
        references = _with_paths(dataset)
        if selection.success == "region":
            for task_id, reference in references.items():
                references[task_id] = replace(reference, ends_in_region=True)
        return replace(dataset, references=references)

    def limits_for(self, tokenizer: str) -> EpisodeLimits:
        """Return HAMT's limits, except for the seq2seq agent, which keeps its own."""
        return EpisodeLimits() if tokenizer == DialogueTokenizer.KIND else self.limits


def _with_paths(dataset: Dataset) -> dict[str, Reference]:
    """Give each reference that has only a goal region the shortest path into it."""
    references = dict(dataset.references)
    for task in dataset.tasks:
        reference = references.get(task.id)
        if reference and reference.goal_region and not reference.planner_end:
            graph = dataset.graphs[task.building]
            goal = min(reference.goal_region, key=partial(graph.distance, task.start))
            references[task.id] = replace(reference, path=graph.route(task.start, goal))
    return references


def _examples(write: Callable[[Record], str], record: Record) -> Examples:
    if "dialog_history" not in record and "instr_encoding" in record:
        return _hamt_examples(record)
    start = records.name(record["start_pano"], "pano")
    task_id = records.name(record, "inst_idx")
    building = records.name(record, "scan")
    instruction = Instruction(records.text(write(record), "the dialogue"))
    task = Task(task_id, building, start, records.heading(record["start_pano"]), instruction)
    if "planner_path" not in record:
        return [(task, Reference([start]))]
    planner = records.places(record, "planner_path")
    player = records.places(record, "player_path")
    # The person's own path counts only if it got to where the planner's leads.
    path = player if planner[-1] in player[1:] else planner
    reference = Reference(
        path,
        goal_region=records.places(record, "end_panos"),
        planner_end=planner[-1],
        game=str(record.get("game_idx", "")),
    )
    return [(task, reference)]


def _hamt_examples(record: Record) -> Examples:
    """HAMT's files hold no text and no path, so only the goal region can tell a success."""
    start = records.name(record, "start_pano")
    heading = records.heading({"heading": record["start_heading"]})
    ids = records.token_ids(records.items(record, "instr_encoding"), "the dialogue")
    instruction = Instruction("Find the goal of the stored dialogue.", ids)
    task_id = records.name(record, "instr_id")
    task = Task(task_id, records.name(record, "scan"), start, heading, instruction)
    region = records.places(record, "end_panos") if record.get("end_panos") else ()
    return [(task, Reference([start], goal_region=region, ends_in_region=True))]


def _newest_first(record: Record) -> str:
    """The target, then the exchanges from the newest, so that a token limit cuts the oldest."""
    by_place = itertools.groupby(record["dialog_history"], lambda turn: turn["nav_idx"])
    exchanges = [" ".join(map(_message, turns)) for _, turns in by_place]
    target = records.text(record["target"], "the target")
    return " ".join([f"Find the {target}.", *reversed(exchanges)])


def _with_speakers(record: Record) -> str:
    """Each turn after its speaker's mark, and then the target, as the seq2seq agent reads them."""
    turns = [f"{_SPEAKERS[turn['role']]} {_message(turn)}" for turn in record["dialog_history"]]
    return " ".join([*turns, TARGET, records.text(record["target"], "the target")])


def _message(turn: Record) -> str:
    message = turn["message"]
    if not isinstance(message, str):
        raise ValueError(f"a message is {message!r}")
    return message
