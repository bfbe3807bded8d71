"""A roadmap as the GeoJSON of Nav2's route server: a user's, or one in a state folder."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_REMEDY = "Give a graph that Nav2's route server reads."


class StoredRoadmap(NamedTuple):
    """The contents of a state folder's file."""

    roadmap: Roadmap
    frame: str
    map_checksum: str


def read_stored_roadmap(path: Path) -> StoredRoadmap:
    """Read a file that `encode_roadmap` has made."""
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        roadmap, map_checksum = _roadmap_of(stored, path, "")
    except InputError as error:
        raise CorruptFileError(str(error).removesuffix(f" {_REMEDY}")) from error
    frame = stored["features"][0]["properties"].get("frame", "")
    return StoredRoadmap(roadmap, str(frame), map_checksum)


def read_roadmap(path: Path, frame: str = "") -> tuple[Roadmap, str]:
    """Return a file's roadmap, and the checksum of the map that it was built from, or ''.

    An edge with no twin in the other direction is one-way. With a `frame`, all nodes must be in it.
    """
    return _roadmap_of(files.read_json(path), path, frame)


def _roadmap_of(stored: Any, path: Path, frame: str) -> tuple[Roadmap, str]:
    features = stored.get("features") if isinstance(stored, dict) else None
    if not isinstance(features, list):
        raise InputError(f"{path}: has no list of 'features'. {_REMEDY}")
    files.check_format(path, stored.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    names: dict[int, str] = {}
    places: dict[str, Point] = {}
    edges = []
    for number, feature in enumerate(features):
        try:
            kind, properties = feature["geometry"]["type"], feature["properties"]
            if kind == "Point":
                name, point = _node(feature, frame)
                if int(properties["id"]) in names or name in places:
                    raise ValueError("its id is that of an earlier node")
                names[int(properties["id"])], places[name] = name, point
            elif kind in ("LineString", "MultiLineString"):
                edges.append((number, int(properties["startid"]), int(properties["endid"])))
        except (AttributeError, TypeError) as error:
            raise InputError(
                f"{path}, feature {number}: a value is empty, or of the wrong type. {_REMEDY}"
            ) from error
        except (KeyError, OverflowError, ValueError) as error:
            problem = f"lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, feature {number}: {problem}. {_REMEDY}") from error
    if not places:
        raise InputError(f"{path}: has no node. {_REMEDY}")
    limits.check(len(places), limits.PLACES, f"nodes in {path}", "Keep fewer.")
    ways, one_way = _ways(path, edges, names)
    return Roadmap(places, ways, one_way), str(stored.get("map_checksum", ""))


def _ways(
    path: Path, edges: list[tuple[int, int, int]], names: dict[int, str]
) -> tuple[list[tuple[str, str]], frozenset[tuple[str, str]]]:
    """Return one way for each pair of joined nodes, and those of the ways that are one-way."""
    ways: dict[frozenset[str], tuple[str, str]] = {}
    directed = set()
    for number, start, end in edges:
        if start not in names or end not in names:
            raise InputError(f"{path}, feature {number}: leads to a node that is missing. Add it.")
        if start != end:
            way = names[start], names[end]
            ways.setdefault(frozenset(way), way)
            directed.add(way)
    one_way = frozenset(way for way in directed if way[::-1] not in directed)
    return list(ways.values()), one_way


def _node(feature: Any, frame: str) -> tuple[str, Point]:
    properties = feature["properties"]
    x, y = map(float, feature["geometry"]["coordinates"][:2])
    name = str((properties.get("metadata") or {}).get("place") or int(properties["id"]))
    if not math.isfinite(x + y) or name == STOP:
        raise ValueError(f"its position is not finite, or its name is {STOP}")
    if frame and (own := properties.get("frame") or frame) != frame:
        raise ValueError(f"it is in the frame '{own}', and map_frame is '{frame}'")
    return name, (x, y)


def write_roadmap(path: Path, roadmap: Roadmap, frame: str) -> None:
    """Write a roadmap for Nav2's route server."""
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomically(path, encode_roadmap(roadmap, frame))


def encode_roadmap(roadmap: Roadmap, frame: str, map_checksum: str = "") -> bytes:
    """Return a roadmap's GeoJSON. A node's `metadata.place` is its id, and each edge is one-way."""
    numbers = {name: number for number, name in enumerate(roadmap.places)}
    features = [
        _feature("Point", point, id=numbers[name], frame=frame, metadata={"place": name})
        for name, point in roadmap.places.items()
    ]
    edges = []
    for way in roadmap.ways:
        edges += [way] if way in roadmap.one_way else [way, way[::-1]]
    for start, end in edges:
        line = [[roadmap.places[start], roadmap.places[end]]]
        ends = {"startid": numbers[start], "endid": numbers[end]}
        features.append(_feature("MultiLineString", line, id=len(features), **ends))
    header = {"format_version": FORMAT_VERSION, "map_checksum": map_checksum}
    return files.encode_json({"type": "FeatureCollection", **header, "features": features}, None)


def _feature(kind: str, coordinates: object, **properties: object) -> dict[str, object]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}
