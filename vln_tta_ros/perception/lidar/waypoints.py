"""Proposing waypoints from range data, without a graph.

People who lay out a navigation graph put neighbours about two metres apart, clear of walls, along
the long lines of sight and in doorways. So the doorways come first. The rest is a density over the
ground in view, and the other waypoints are the reachable points that cover most of it.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.doorways import find_doorways
from vln_tta_ros.perception.lidar.ranges import Numbers, Surroundings, unit

_ANGLES = (np.arange(120) + 0.5) * math.tau / 120
_DISTANCES = np.arange(0.75, 4.01, 0.25)
_OFFSETS = (unit(_ANGLES)[:, None] * _DISTANCES[:, None]).reshape(-1, 2)
_MARGIN = 0.03
_COVERED, _SEPARATION, _NEAREST_DOORWAY = 1.0, 1.0, 0.8
_USUAL_DISTANCE, _LOG_SPREAD, _ROOMY = 1.8, 0.4, 0.5
_LEAST_WORTH, _SOFT_EDGE = 0.01, 0.6
# Ahead and aside, so that one beam with no return does not close a doorway.
_DOORWAY_SHIFTS = np.array([(a, b) for a in (0, 0.3, 0.6) for b in (0, 0.06, -0.06)])

Veto = Callable[[Points], NDArray[np.bool_]]


def propose_waypoints(
    around: Surroundings, radius: float, most: int, veto: Veto | None = None
) -> Points:
    """Return points of [n, 2] that a disc can reach directly, best first. `veto` forbids some."""
    radius += _MARGIN
    reachable = (around.reach(_ANGLES, radius)[:, None] >= _DISTANCES).ravel()
    reachable[reachable] = around.clearance(_OFFSETS[reachable]) >= radius
    if veto is not None:
        reachable[reachable] = ~veto(around.origin + _OFFSETS[reachable])
    density, doorways = _density(around), _doorway_points(around, radius, veto)
    chosen: list[Points] = []
    while len(chosen) < most:
        worth = np.where(reachable, _coverage() @ density, 0)
        if not doorways and worth.max() <= (_LEAST_WORTH if chosen else 0):
            break
        chosen.append(doorways[0] if doorways else _OFFSETS[worth.argmax()])
        doorways = [d for d in doorways if np.linalg.norm(d - chosen[-1]) >= _SEPARATION]
        apart = np.linalg.norm(_OFFSETS - chosen[-1], axis=1)
        density *= 1 - _coverage()[apart.argmin()]
        reachable &= apart >= _SEPARATION
    return around.origin + np.array(chosen).reshape(-1, 2)


def _density(around: Surroundings) -> NDArray[np.float32]:
    depth = around.depth(_ANGLES)[:, None]
    spacing = np.exp(-0.5 * (np.log(_DISTANCES / _USUAL_DISTANCE) / _LOG_SPREAD) ** 2)
    in_view = depth > _DISTANCES
    openness = np.zeros(in_view.shape)
    clearance = around.clearance(_OFFSETS[in_view.ravel()])
    openness[in_view] = np.minimum(clearance / _ROOMY, 1)
    density: Numbers = spacing * openness * np.minimum(depth, 5)
    return np.asarray(density.ravel() / max(density.sum(), 1e-9), np.float32)


def _doorway_points(around: Surroundings, radius: float, veto: Veto | None) -> list[Points]:
    """Return a point in each doorway, or in front of it if it is seen from the side."""
    points = []
    for middle, normal in find_doorways(around, 2 * radius + 0.1):
        choices = middle + _DOORWAY_SHIFTS @ np.array([normal, (-normal[1], normal[0])])
        distances = np.linalg.norm(choices, axis=1)
        good = around.reaches(around.origin + choices, radius)
        good &= (distances >= _NEAREST_DOORWAY) & (distances <= _DISTANCES[-1] + 0.5)
        if veto is not None:
            good &= ~veto(around.origin + choices)
        points += list(choices[good][:1])
    return sorted(points, key=lambda point: float(np.linalg.norm(point)))


@cache
def _coverage() -> NDArray[np.float32]:
    """How well a waypoint at each point stands in for each other point."""
    apart = np.linalg.norm(_OFFSETS[:, None] - _OFFSETS, axis=2)
    return np.asarray(np.clip(0.5 + (_COVERED - apart) / _SOFT_EDGE, 0, 1), np.float32)
