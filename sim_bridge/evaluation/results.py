"""Result files. The leaderboards' form is written; DUET's, NaviLLM's and CVDN's are read too."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.records import as_id
from sim_bridge.simulator.body import EpisodeLog
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Attempt, Task
from vln_tta_ros.storage import files

_FORM = "Give a list of records, each with instr_id and trajectory."
_OTHER_SPLIT = "Check --dataset and --split."


def result_record(episode_log: EpisodeLog, dataset: str) -> dict[str, object]:
    name = episode_log.task.id
    record: dict[str, object] = {"instr_id": name, "trajectory": episode_log.trajectory}
    if episode_log.confidence:
        record["confidence"] = round(episode_log.confidence[0], 4)
    if episode_log.track:
        record["positions"] = episode_log.positions
    if dataset == "reverie":
        record["predObjId"] = episode_log.attempt.object_id or None
    if (midstop := episode_log.attempt.midstop) is not None:
        record["midstop"] = midstop
    # These two leaderboards have keys of their own.
    number = int(name) if name.isdecimal() else name
    if dataset == "cvdn":
        record["inst_idx"] = number
    if dataset == "rxr":
        record |= {"instruction_id": number, "path": episode_log.attempt.path}
    return record


def read_results(path: Path, dataset: Dataset) -> dict[str, Attempt]:
    records = files.read_json_records(path)
    tasks = {task.id: task for task in dataset.tasks}
    attempts: dict[str, Attempt] = {}
    for number, record in enumerate(records):
        where = f"{path}, record {number}"
        if not isinstance(record, dict):
            raise InputError(f"{where}: not a mapping. {_FORM}")
        trajectory = _first_of(record, "trajectory", "pred_path", "path")
        name = _first_of(record, "instr_id", "inst_idx", "instruction_id")
        if number == 0 and trajectory is None and name is None:
            continue  # NaviLLM opens with a summary
        if name is None:
            raise InputError(f"{where}: has no instr_id. {_FORM}")
        episode = as_id(name)
        if episode not in tasks:
            raise InputError(f"{where}: the split has no episode '{episode}'. {_OTHER_SPLIT}")
        if episode in attempts:
            raise InputError(f"{where}: repeats episode {episode}. Keep one result for each.")
        places = _viewpoints(where, trajectory)
        _check_walk(where, places, tasks[episode], dataset.graphs[tasks[episode].building])
        answer = _first_of(record, "predObjId", "pred_objid")
        midstop = as_id(record["midstop"] or "") if "midstop" in record else None
        if midstop and midstop not in places:
            raise InputError(f"{where}: its midstop '{midstop}' is not on its trajectory.")
        attempts[episode] = Attempt(places, "" if answer is None else as_id(answer), midstop)
    if not attempts:
        raise InputError(f"{path}: holds no episodes. {_FORM}")
    return attempts


def read_positions(path: Path, dataset: Dataset) -> dict[str, list[list[float]]]:
    """Return the points that a robot passed in each episode. A run on the graph has none."""
    records = files.read_json_records(path)
    if not records or not isinstance(records[0], dict) or "positions" not in records[0]:
        return {}
    known, found = {task.id for task in dataset.tasks}, {}
    for number, record in enumerate(records):
        try:
            episode, points = as_id(record["instr_id"]), np.array(record["positions"], np.float64)
            if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
                raise ValueError
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path}, record {number}: needs an instr_id, and positions as a list of [x, y]."
            ) from error
        if episode not in known or episode in found:
            raise InputError(
                f"{path}, record {number}: episode '{episode}' is repeated, or not of this split. "
                f"{_OTHER_SPLIT}"
            )
        found[episode] = points.tolist()
    return found


def _first_of(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if key in record), None)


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
