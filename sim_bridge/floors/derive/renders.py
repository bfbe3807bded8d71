"""A building's semantic renders, with the part of its graph that lies on each."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sim_bridge.simulator.graph import Graph, read_graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.storage import files

Labels = NDArray[np.uint8]
"""Matterport's 40 categories, with rows along y. 0 is empty."""
WALL, FLOOR, DOOR, STAIRS, CEILING, OBJECTS, MISC, UNLABELLED = 1, 2, 4, 16, 17, 39, 40, 41
PIXEL = 0.02
_MARGIN = 25  # pixels round each plan, inside which a frame is drawn
_HIGHEST_STEP, _BELOW_A_FLOOR = 0.25, 0.1
_REMEDY = "Run 'vln-tta data fetch --only floor-plans'."


@dataclass(frozen=True)
class Level:
    """One render, its viewpoints, and the edges between them that have no high step."""

    number: int
    labels: Labels
    positions: Mapping[str, Points]
    heights: Mapping[str, float]
    """Of the floor under each viewpoint."""
    edges: Sequence[tuple[str, str]]
    stated_corner: Points
    """Where the renders' own table puts the first pixel."""


def read_table(folder: Path) -> dict[str, list[dict[str, str]]]:
    """Return each building's rows of the renders' table."""
    if not (path := folder / "render_config.csv").exists():
        raise InputError(f"{path}: does not exist. {_REMEDY}")
    rows = defaultdict(list)
    for row in csv.DictReader(io.StringIO(files.read_text(path))):
        rows[row.get("scanId") or ""].append(row)
    return rows


def read_levels(folder: Path, rows: Sequence[Mapping[str, str]], connectivity: Path) -> list[Level]:
    """Return the levels that have a viewpoint."""
    graph = read_graph(connectivity)
    try:
        tripods = {
            each["image_id"]: float(each["height"]) for each in files.read_json(connectivity)
        }
        ground = {name: at[2] - tripods[name] for name, at in graph.positions.items()}
        numbers = {
            name: number  # where two levels overlap, the upper one
            for number, row in enumerate(rows)
            for name, z in ground.items()
            if float(row["z_low"]) - _BELOW_A_FLOOR < z < float(row["z_high"])
        }
        members = [
            {n: z for n, z in ground.items() if numbers.get(n) == k} for k in range(len(rows))
        ]
        return [_level(folder, rows[k], k, graph, own) for k, own in enumerate(members) if own]
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: cannot be used with {connectivity} ({error!r}). {_REMEDY}"
        ) from error


def _level(
    folder: Path, row: Mapping[str, str], number: int, graph: Graph, heights: Mapping[str, float]
) -> Level:
    name = f"output_{row['scanId']}_level_{row['level']}.0.png"
    categories, colours = (
        decode_compressed((folder / "out_dir_semantic_png" / each).read_bytes())
        for each in (f"gray_{name}", name)
    )
    labels = np.where((categories[..., 0] == 0) & colours.any(2), UNLABELLED, categories[..., 0])
    inner = labels[::-1][_MARGIN + 1 : -_MARGIN - 1, _MARGIN + 1 : -_MARGIN - 1]
    edges = [
        (one, other)
        for one in heights
        for other in graph.neighbours[one]
        if one < other and other in heights and abs(heights[one] - heights[other]) <= _HIGHEST_STEP
    ]
    positions = {name: np.array(graph.positions[name][:2]) for name in heights}
    corner = np.array([float(row["x_low"]), float(row["y_low"])]) - _MARGIN * PIXEL
    return Level(
        number, np.pad(inner, _MARGIN + 1).astype(np.uint8), positions, heights, edges, corner
    )
