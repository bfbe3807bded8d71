"""Reading a world from its folder, as docs/finding.md describes it."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from sim_bridge.scenes.scene import Part
from sim_bridge.scenes.world import Box, PlanarPose, Request, World
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.storage import files

FURNISHED = "furnished"
"""The name of the houses that are built in code."""
_KINDS = ("object", "room", "absent")
_OPAQUE = 128


def load_world(name: str, seed: int = 0) -> World:
    """Return the world in a folder, or for `FURNISHED` the house of a seed."""
    folder = Path(name).expanduser()
    if name == FURNISHED and not folder.is_dir():
        from sim_bridge.scenes.furnished.house import furnished_house

        return furnished_house(seed).world()
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Name a world's folder, or '{FURNISHED}'.")
    start = _read_start(folder / "start.json")
    requests = _read_requests(folder) if (folder / "requests.json").exists() else []
    grid = read_map(folder / "map.yaml")
    keep_out = read_map(folder / "keepout.yaml") if (folder / "keepout.yaml").exists() else None
    parts = _read_parts(folder / "world.glb")
    return World(folder.resolve().name, parts, grid, keep_out, start, requests)


def _read_start(path: Path) -> PlanarPose:
    try:
        x, y, yaw = _numbers(files.read_json(path), (3,)).tolist()
    except ValueError as error:
        raise InputError(f"{path}: is no pose. Write [x, y, yaw].") from error
    return x, y, yaw


def _read_requests(folder: Path) -> list[Request]:
    path = folder / "requests.json"
    objects = _read_objects(folder / "objects.json")
    requests = []
    for number, record in enumerate(files.read_json_records(path), 1):
        try:
            requests.append(_request(record, objects))
        except (ValueError, TypeError, InputError) as error:
            raise InputError(f"{path}, request {number}: {error}") from error
    return requests


def _request(record: Any, objects: dict[str, Box] | None) -> Request:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ValueError('It has no text. Write {"text": "find the sofa"}.')
    text, kind = record["text"], record.get("kind") or ""
    limits.check_instruction(text)
    if not isinstance(practice := record.get("practice") or text, str):
        raise ValueError("Its practice is no text. Give the same request in other words.")
    limits.check_instruction(practice)
    if kind and kind not in _KINDS:
        raise ValueError(f"Its kind is {kind!r}. Give one of {', '.join(_KINDS)}.")
    polygons = [_numbers(each, (-1, 2)).tolist() for each in record.get("polygons") or ()]
    boxes = [_box(each) for each in record.get("boxes") or ()]
    if not boxes and objects is not None:
        for name in record.get("objects") or ():
            if name not in objects:
                raise ValueError(f"objects.json has no object {name!r}. Correct the id.")
            boxes.append(objects[name])
    has_truth = kind == "absent" or boxes or polygons
    return Request(text, kind if has_truth else "", boxes, polygons, practice)


def _read_objects(path: Path) -> dict[str, Box] | None:
    if not path.exists():
        return None
    listed = files.read_json(path)
    try:
        records = listed["objects"] if isinstance(listed, dict) else listed
        return {each["id"]: _box([each["min"], each["max"]]) for each in records}
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: give each object an id, a min and a max ({error}).") from error


def _box(corners: Any) -> Box:
    low, high = np.sort(_numbers(corners, (2, 3)), axis=0).tolist()
    return tuple(low), tuple(high)


def _numbers(value: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return nested lists of finite numbers as an array. -1 in `shape` allows any length."""
    try:
        array = np.array(value, np.float64)
    except TypeError as error:
        raise ValueError(f"{value!r:.60} is not a list of numbers.") from error
    fits = array.ndim == len(shape) and all(
        wanted in (-1, size) for wanted, size in zip(shape, array.shape, strict=True)
    )
    if not fits:
        raise ValueError(f"{value!r:.60} has the wrong number of coordinates.")
    if not math.isfinite(array.sum()):
        raise ValueError(f"{value!r:.60} has a coordinate that is no finite number.")
    return array


def _read_parts(path: Path) -> list[Part]:
    import trimesh

    limits.check(path.stat().st_size, limits.FILE_BYTES, f"bytes in {path}", "Simplify it.")
    try:
        with path.open("rb") as file:  # as a stream, it can name no other file
            scene = trimesh.load_scene(file, file_type="glb", process=False)
    except Exception as error:  # the library has no error of its own
        raise InputError(f"{path}: is no binary glTF ({error}). Export it again.") from error
    meshes = {n: mesh for n, mesh in scene.geometry.items() if isinstance(mesh, trimesh.Trimesh)}
    own_parts = {name: _part(mesh) for name, mesh in meshes.items()}
    placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
    parts = [own_parts[name].moved(transform) for transform, name in placed if name in own_parts]
    if not any(len(part.triangles) for part in parts):
        raise InputError(f"{path}: holds no triangles. Export the scene with its meshes.")
    return parts


def _part(mesh: Any) -> Part:
    """Return a mesh's triangles, without those that are clear like glass."""
    material = getattr(mesh.visual, "material", None)
    image: Any = getattr(material, "baseColorTexture", None)
    tint = getattr(material, "baseColorFactor", None)
    if material is None:
        tint = mesh.visual.main_color
    has_texture = image is not None and mesh.visual.uv is not None
    rgba = np.array(image.convert("RGBA")) if has_texture else np.full((1, 1, 4), 255, np.uint8)
    if tint is not None:
        rgba = (rgba * (np.array(tint, np.float32) / 255)).astype(np.uint8)
    uv = mesh.visual.uv[mesh.faces] if has_texture else np.zeros((len(mesh.faces), 3, 2))
    uv = np.nan_to_num(uv).astype(np.float32)
    is_kept = np.ones(len(uv), bool)
    if getattr(material, "alphaMode", None) in ("BLEND", "MASK"):
        u, v = uv.mean(1).T
        rows, columns = rgba.shape[:2]
        alpha = rgba[(-v * rows).astype(int) % rows, (u * columns).astype(int) % columns, 3]
        is_kept = alpha >= _OPAQUE
    triangles = np.asarray(mesh.triangles, np.float32)
    return Part(triangles[is_kept], uv[is_kept], np.ascontiguousarray(rgba[..., :3]))
