"""Reading Room-to-Room annotations."""

import math
from pathlib import Path
from typing import Any

from sim_bridge.dataset import Dataset
from sim_bridge.graph import Graph, connectivity_file, read_graph
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage import files

_REMEDY = "An R2R record has scan, path_id, path, heading and instructions."


def annotation_file(root: Path, split: str) -> Path:
    """The split's file in a data root. One with stored token ids comes first."""
    names = (f"R2R_{split}_enc.json", f"R2R_{split}.json", f"R2R_{split}.json.gz")
    for folder in (root / "R2R", root / "R2R" / "annotations"):
        for name in names:
            if (folder / name).is_file():
                return folder / name
    raise InputError(
        f"{root / 'R2R'}: has no {names[1]}. Check --data and --split, or run 'vln-tta data fetch'."
    )


def read_r2r(annotations: Path, connectivity: Path) -> Dataset:
    records = files.read_json(annotations)
    if not isinstance(records, list):
        raise InputError(f"{annotations}: not a list of records. {_REMEDY}")
    tasks: dict[str, Task] = {}
    graphs: dict[str, Graph] = {}
    paths: dict[str, list[str]] = {}
    for number, record in enumerate(records):
        where = f"{annotations}, record {number}"
        try:
            building, path = str(record["scan"]), [str(place) for place in _items(record, "path")]
            new_tasks = _tasks(record, building, path[0])
        except KeyError as error:
            raise InputError(f"{where}: lacks {error}. {_REMEDY}") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"{where}: {error}. {_REMEDY}") from error
        if building not in graphs:
            graphs[building] = read_graph(connectivity_file(connectivity, building))
        _check_path(where, path, graphs[building])
        for task in new_tasks:
            if task.id in tasks:
                raise InputError(f"{where}: repeats episode {task.id}. Give it its own path_id.")
            tasks[task.id], paths[task.id] = task, path
    if not tasks:
        raise InputError(f"{annotations}: holds no episodes. {_REMEDY}")
    has_goals = any(len(path) > 1 for path in paths.values())
    sources = {
        "annotations": [annotations],
        "connectivity": [connectivity_file(connectivity, name) for name in sorted(graphs)],
    }
    return Dataset(list(tasks.values()), graphs, paths if has_goals else {}, sources)


def _tasks(record: dict[str, Any], building: str, start: str) -> list[Task]:
    texts, heading = _items(record, "instructions"), float(record["heading"])
    if not math.isfinite(heading):
        raise ValueError(f"the heading is {heading}")
    if not isinstance(record["path_id"], (int, str)):
        raise TypeError(f"the path_id is {record['path_id']!r}")
    stored = record.get("instr_encodings") or []
    tasks = []
    for index, text in enumerate(texts):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"instruction {index} is {text!r}")
        ids = tuple(map(int, stored[index])) if index < len(stored) else ()
        task_id = f"{record['path_id']}_{index}"
        tasks.append(Task(task_id, building, start, heading, Instruction(text, ids)))
    return tasks


def _items(record: dict[str, Any], key: str) -> list[Any]:
    items = record[key]
    if not isinstance(items, list) or not items:
        raise TypeError(f"'{key}' is not a list with entries")
    return items


def _check_path(where: str, path: list[str], graph: Graph) -> None:
    remedy = "Use the connectivity files that belong to these annotations."
    for place in path:
        if place not in graph.positions:
            raise InputError(f"{where}: the building has no viewpoint '{place}'. {remedy}")
    if not math.isfinite(graph.length(path)):
        raise InputError(f"{where}: the graph does not connect this path. {remedy}")
