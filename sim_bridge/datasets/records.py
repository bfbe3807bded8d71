"""Reading annotation records, and checking them against their graphs."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.simulator.graph import Graph, connectivity_file, read_graph
from vln_tta_ros.core import limits
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage import files

Record = dict[str, Any]
Examples = Iterable[tuple[Task, Reference]]
_log = logging.getLogger(__name__)


def read_dataset(
    annotations: Path, connectivity: Path, parse: Callable[[Record], Examples], remedy: str
) -> Dataset:
    """Read an annotation file. `parse` raises KeyError, TypeError or ValueError on a bad record."""
    tasks: dict[str, Task] = {}
    graphs: dict[str, Graph] = {}
    references: dict[str, Reference] = {}
    for number, record in enumerate(files.read_json_records(annotations)):
        where = f"{annotations}, record {number}"
        try:
            if not isinstance(record, dict):
                raise TypeError("not a mapping")
            examples = list(parse(record))
        except KeyError as error:
            raise InputError(f"{where}: lacks {error}. {remedy}") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"{where}: {error}. {remedy}") from error
        for task, reference in examples:
            if task.building not in graphs:
                if "/" in task.building or "\0" in task.building or not task.building.strip("."):
                    raise InputError(f"{where}: the scan {task.building!r} is not a name. {remedy}")
                graphs[task.building] = read_graph(connectivity_file(connectivity, task.building))
            _check_places(where, reference, graphs[task.building])
            if task.id in tasks:
                raise InputError(f"{where}: repeats episode {task.id}. Give it an id of its own.")
            tasks[task.id], references[task.id] = task, reference
    if not tasks:
        raise InputError(f"{annotations}: holds no episodes. {remedy}")
    has_goals = any(
        len(each.path) > 1 or each.target or each.goal_region for each in references.values()
    )
    sources = {
        "annotations": [annotations],
        "connectivity": [connectivity_file(connectivity, name) for name in sorted(graphs)],
    }
    return Dataset(list(tasks.values()), graphs, references if has_goals else {}, sources)


def numbered_tasks(record: Record, stem: str) -> Iterator[Task]:
    """Yield a task `<stem>_<index>` for each instruction. A blank one is left out, with a warning.

    A record may instead hold a single `instruction` with its `instr_id`.
    """
    if "instructions" not in record and "instruction" in record:
        entries = [(name(record, "instr_id"), record["instruction"], record.get("instr_encoding"))]
    else:
        texts, encodings = items(record, "instructions"), record.get("instr_encodings") or []
        entries = [
            (f"{stem}_{index}", each, encodings[index] if index < len(encodings) else None)
            for index, each in enumerate(texts)
        ]
    start = places(record, "path")[0]
    for index, (task_id, written, encoding) in enumerate(entries):
        if is_left_out(task_id, written):
            continue
        ids = token_ids(encoding, f"instruction {index}")
        instruction = Instruction(text(written, f"instruction {index}"), ids)
        yield Task(task_id, name(record, "scan"), start, heading(record), instruction)


def token_ids(stored: Any, what: str) -> tuple[int, ...]:
    ids = tuple(map(int, stored or ()))
    if not all(0 <= number < 2**31 for number in ids):
        raise ValueError(f"{what} has stored token ids that no vocabulary has")
    return ids


def is_left_out(task_id: str, instruction: object) -> bool:
    """Return whether an instruction is blank, and warn if it is."""
    is_blank = isinstance(instruction, str) and not instruction.strip()
    if is_blank:
        _log.warning("Episode %r is left out, as its instruction is blank.", task_id)
    return is_blank


def items(record: Record, key: str) -> list[Any]:
    found = record[key]
    if not isinstance(found, list) or not found:
        raise TypeError(f"'{key}' is not a list with entries")
    return found


def places(record: Record, key: str) -> list[str]:
    return [str(place) for place in items(record, key)]


def name(record: Record, key: str) -> str:
    if not isinstance(record[key], (int, float, str)):
        raise TypeError(f"'{key}' is {record[key]!r}")
    return as_id(record[key])


def as_id(value: object) -> str:
    """Convert an id to text. pandas writes 98 as 98.0, if its column has a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{what} is {value!r}")
    if len(value) > limits.CHARACTERS:
        raise ValueError(f"{what} has over {limits.CHARACTERS:,} characters")
    value.encode()  # JSON can spell half of a character, which no message can carry
    return value.replace("\0", " ")  # a message would end there


def heading(record: Record) -> float:
    if not math.isfinite(value := float(record["heading"])):
        raise ValueError(f"the heading is {value}")
    return value


def _check_places(where: str, reference: Reference, graph: Graph) -> None:
    remedy = "Use the connectivity files that belong to these annotations."
    for place in (
        *filter(None, (*reference.goal_region, reference.turning_point, reference.planner_end)),
        *reference.path,
    ):
        if place not in graph.positions:
            raise InputError(f"{where}: the building has no viewpoint '{place}'. {remedy}")
    to_region = graph.distances(reference.path[:1], reference.goal_region or reference.path).min()
    if not math.isfinite(graph.length(reference.path) + to_region):
        raise InputError(f"{where}: the graph does not connect this path. {remedy}")
