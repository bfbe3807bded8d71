"""How well proposed waypoints find a surveyed graph's edges, on recorded laser scans."""

import math
from pathlib import Path

import numpy as np

from sim_bridge.datasets.records import as_id
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.ranges import Numbers, Surroundings, unit
from vln_tta_ros.perception.lidar.waypoints import propose_waypoints
from vln_tta_ros.storage import files

_LEVEL, _NEAR = 0.5, 1.0
_NOISE, _LOST_BEAMS = 0.02, math.radians(3)  # the proposer bridges gaps of twice this angle
_FIRST_BEAM = math.radians(270)


def read_scans(path: Path) -> dict[str, tuple[Points, Numbers]]:
    """By viewpoint: where the laser stood, and its ranges, clockwise from yaw 270 degrees."""
    scans = {}
    for number, record in enumerate(files.read_json_records(path)):
        try:
            ranges = np.array(record["laser"], np.float64)
            origin = np.array([record["position"]["x"], record["position"]["y"]], np.float64)
            if ranges.ndim != 1 or len(ranges) < 2 or not np.isfinite(origin).all():
                raise ValueError("it has no list of ranges, or no finite position")
            returned = np.isfinite(ranges) & (ranges > 0)
            scans[as_id(record["image_id"])] = origin, np.where(returned, ranges, np.nan)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path}, scan {number}: {error!r}. Give records with image_id, position and laser."
            ) from error
    return scans


def score_waypoints(
    scans: dict[str, tuple[Points, Numbers]], graph: Graph, radius: float, most: int
) -> dict[str, float]:
    found, blocked, unknown = [], [], []
    known = [place for place in scans if place in graph.positions]
    if not known:
        raise InputError("No scan is of a viewpoint of this graph. Check --connectivity.")
    for place in known:
        origin, ranges = scans[place]
        angles = _FIRST_BEAM - np.arange(len(ranges)) * math.tau / len(ranges)
        proposals = propose_waypoints(Surroundings(origin, angles, ranges), radius, most)
        returns = (ranges[:, None] * unit(angles))[np.isfinite(ranges)]
        room = min(radius, np.nanmin(ranges, initial=math.inf) - _NOISE)  # it may start nearer
        for x, y in proposals - origin:
            nearby = np.cos(angles - math.atan2(y, x)) >= math.cos(_LOST_BEAMS)
            unknown.append(np.isnan(ranges[nearby]).all())
            along = np.clip(returns @ (x, y) / (x * x + y * y), 0, 1)
            blocked.append(any(np.linalg.norm(returns - np.outer(along, (x, y)), axis=1) < room))
        for other in map(graph.positions.__getitem__, graph.neighbours[place]):
            if abs(other[2] - graph.positions[place][2]) < _LEVEL:
                found.append(any(np.linalg.norm(proposals - other[:2], axis=1) <= _NEAR))
    return {
        "scans": len(known),
        "edges": len(found),
        "recall_1m": sum(found) / max(len(found), 1),
        "blocked": sum(blocked) / max(len(blocked), 1),
        "unknown": int(sum(unknown)) / max(len(unknown), 1),
        "mean_proposals": len(blocked) / len(known),
    }
