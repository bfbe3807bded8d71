"""A surveyed graph, in the form of Matterport's `<scan>_connectivity.json`."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.storage import files


class Survey(NamedTuple):
    """A graph's positions in metres, its edges, and each viewpoint's 3 x 3 camera rotation."""

    positions: dict[str, Position]
    neighbours: dict[str, list[str]]
    rotations: dict[str, list[float]]


def read_survey(path: Path) -> Survey:
    records = files.read_json(path)
    remedy = "Give a Matterport connectivity file."
    if not isinstance(records, list):
        raise InputError(f"{path}: not a list of viewpoints. {remedy}")
    positions: dict[str, Position] = {}
    flags: dict[str, list[bool]] = {}
    rotations: dict[str, list[float]] = {}
    names = []
    for number, record in enumerate(records):
        try:
            if not isinstance(record["image_id"], (str, int)) or record["image_id"] == "":
                raise ValueError(f"its image_id is {json.dumps(record['image_id'])}, and no name")
            names.append(name := str(record["image_id"]))
            x, y, z = (float(record["pose"][element]) for element in (3, 7, 11))
            rotations[name] = [float(record["pose"][i]) for i in (0, 1, 2, 4, 5, 6, 8, 9, 10)]
            marks = [record["included"], *record["unobstructed"]]
            if len(marks) != len(records) + 1 or not set(marks) <= {True, False}:
                raise ValueError("'included' and each viewpoint's 'unobstructed' must be booleans")
            if not math.isfinite(x + y + z) or name in positions:
                raise ValueError("its position is not finite, or its id is repeated")
        except (KeyError, IndexError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, viewpoint {number}: {problem}. {remedy}") from error
        if marks[0]:
            positions[name], flags[name] = (x, y, z), marks[1:]
    neighbours = {
        place: [
            other
            for other, free in zip(names, flags[place], strict=True)
            if free and other != place and other in positions
        ]
        for place in positions
    }
    return Survey(positions, neighbours, rotations)
