"""Reading result files: the leaderboard's form, DUET's nested lists and NaviLLM's pred_path."""

import itertools
from pathlib import Path
from typing import Any

from sim_bridge.dataset import Dataset
from sim_bridge.graph import Graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage import files

_FORM = "Give a list of records, each with instr_id and trajectory."
_OTHER_SPLIT = "Check --dataset and --split."


def read_results(path: Path, dataset: Dataset) -> dict[str, list[str]]:
    """The viewpoints that each episode passed."""
    records = files.read_json(path)
    if not isinstance(records, list):
        raise InputError(f"{path}: not a list. {_FORM}")
    tasks = {task.id: task for task in dataset.tasks}
    paths: dict[str, list[str]] = {}
    for number, record in enumerate(records):
        where = f"{path}, record {number}"
        if not isinstance(record, dict):
            raise InputError(f"{where}: not a mapping. {_FORM}")
        trajectory = record.get("trajectory", record.get("pred_path"))
        if number == 0 and trajectory is None and "instr_id" not in record:
            continue  # NaviLLM opens with a summary
        if "instr_id" not in record:
            raise InputError(f"{where}: has no instr_id. {_FORM}")
        episode = str(record["instr_id"])
        if episode not in tasks:
            raise InputError(f"{where}: the split has no episode '{episode}'. {_OTHER_SPLIT}")
        if episode in paths:
            raise InputError(f"{where}: repeats episode {episode}. Keep one result for each.")
        paths[episode] = _viewpoints(where, trajectory)
        _check_walk(where, paths[episode], tasks[episode], dataset.graphs[tasks[episode].building])
    if not paths:
        raise InputError(f"{path}: holds no episodes. {_FORM}")
    return paths


def _viewpoints(where: str, trajectory: Any) -> list[str]:
    if not isinstance(trajectory, list) or not trajectory:
        raise InputError(f"{where}: has no trajectory, or an empty one. {_FORM}")
    places: list[str] = []
    for entry in trajectory:
        items = entry if isinstance(entry, list) else [entry]
        if items and not isinstance(items[0], str):
            raise InputError(f"{where}: {entry!r} names no viewpoint. {_FORM}")
        places += (item for item in items if isinstance(item, str))  # numbers are angles
    return places


def _check_walk(where: str, places: list[str], task: Task, graph: Graph) -> None:
    if places[:1] != [task.start]:
        raise InputError(
            f"{where}: does not begin at the start of episode {task.id}, '{task.start}'. "
            "List every viewpoint passed, the start too."
        )
    for origin, target in itertools.pairwise(places):
        if target not in graph.positions:
            raise InputError(
                f"{where}: {task.building} has no viewpoint '{target}'. {_OTHER_SPLIT}"
            )
        if target != origin and target not in graph.neighbours[origin]:
            raise InputError(
                f"{where}: jumps from '{origin}' to '{target}', which are not neighbours. "
                "List every viewpoint passed."
            )
