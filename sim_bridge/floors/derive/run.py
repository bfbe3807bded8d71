"""Writing `floors/`: each building's maps, and then the routes that can be driven on them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import yaml

from sim_bridge.datasets import layout
from sim_bridge.datasets.registry import find_annotation_reader
from sim_bridge.floors.derive.alignment import align
from sim_bridge.floors.derive.occupancy import occupancy_grid
from sim_bridge.floors.derive.renders import Level, read_levels, read_table
from sim_bridge.floors.floor_set import FLOORS_FILE, RADIUS, ROUTES_FILE
from sim_bridge.progress import progress_bar
from sim_bridge.simulator.graph import connectivity_file
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.storage import files

_ROOM_WITHIN = 0.3
_SPLITS = {"R2R": ("train", "val_seen", "val_unseen"), "REVERIE": ("val_seen", "val_unseen")}
_Edges = Mapping[frozenset[str], int]
"""The floor of each drivable edge."""


def derive_floors(root: Path, folder: Path) -> str:
    """Fill `folder` from a data root, and return a summary. Finished buildings are not redone."""
    plans, graphs = root / "floor_plans", layout.connectivity_folder(root)
    table, edges = read_table(plans), {}
    with progress_bar(len(table), "building") as bar:
        for scan, rows in table.items():
            if not (path := folder / scan / FLOORS_FILE).exists():
                _write_building(
                    scan, read_levels(plans, rows, connectivity_file(graphs, scan)), path
                )
            floors = files.read_json(path)["floors"]
            edges[scan] = {frozenset(e): each["floor"] for each in floors for e in each["edges"]}
            bar.update()
    routes = {}
    for dataset, splits in _SPLITS.items():
        annotations = find_annotation_reader(dataset.lower()).files
        routes[dataset] = {
            split: dict(_drivable_routes(annotations.find(root, split), edges))
            for split in splits
            if annotations.exists(root, split)
        }
    files.write_json(folder / ROUTES_FILE, routes, indent=None)
    counts = (
        f"{len(own)} of {name} {split}" for name in routes for split, own in routes[name].items()
    )
    return f"{folder}: {len(table)} buildings. Drivable routes: {', '.join(counts)}."


def _write_building(scan: str, levels: Sequence[Level], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    frame, floors = align(levels), []
    for level in levels:
        if (grid := occupancy_grid(level, frame)) is None:
            continue
        space = FreeSpace(grid, RADIUS)
        near = {name: space.nearest_room(at, _ROOM_WITHIN) for name, at in level.positions.items()}
        if spots := {name: spot for name, spot in near.items() if spot is not None}:
            _write_map(grid, yaml_file := path.with_name(f"floor{level.number}.yaml"))
            floors.append(
                {
                    "floor": level.number,
                    "map": yaml_file.name,
                    "height": round(median(level.heights[name] for name in spots), 2),
                    "viewpoints": sorted(spots),
                    "edges": [e for e in level.edges if _is_drivable(space, *map(spots.get, e))],
                }
            )
    files.write_json(path, {"scan": scan, "frame_fitted": frame.is_fitted, "floors": floors}, None)


def _is_drivable(space: FreeSpace, start: np.ndarray | None, end: np.ndarray | None) -> bool:
    """Return whether the way takes at most twice the straight line, and a metre."""
    if start is None or end is None or (corners := space.path(start, end)) is None:
        return False
    return length_of(np.array([start, *corners])) <= 2 * math.dist(start, end) + 1


def _write_map(grid: Grid, path: Path) -> None:
    shades = np.select([grid.cells == 0, grid.cells > 0], [254, 0], 205).astype(np.uint8)
    image = path.with_suffix(".png")
    files.write_atomically(image, cv2.imencode(".png", shades[::-1])[1].tobytes())
    entries = {"image": image.name, "mode": "trinary", "resolution": grid.resolution}
    entries |= {"origin": [*grid.origin[:2, 3].tolist(), 0.0], "negate": 0}
    entries |= {"occupied_thresh": 0.65, "free_thresh": 0.196}
    files.write_atomically(path, yaml.safe_dump(entries, default_flow_style=None).encode())


def _drivable_routes(
    annotations: Path, edges: Mapping[str, _Edges]
) -> Iterator[tuple[str, dict[str, object]]]:
    for record in files.read_json_records(annotations):
        own = edges.get(record["scan"], {})
        floors = {own.get(frozenset(hop)) for hop in pairwise(record["path"])}
        if len(floors) == 1 and None not in floors:
            yield str(record["path_id"]), {"scan": record["scan"], "floor": floors.pop()}
