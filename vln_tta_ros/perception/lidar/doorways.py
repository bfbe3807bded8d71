"""Finding doorways in a scan: gaps of a door's width that beams pass through."""

import math

import numpy as np

from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.ranges import HORIZON, Surroundings

_JUMP, _WIDEST, _APART = 0.4, 1.3, 0.5


def find_doorways(around: Surroundings, narrowest: float) -> list[tuple[Points, Points]]:
    """Return each doorway's middle, relative to the origin, and its normal towards the robot."""
    known = np.isfinite(around.ranges)
    angles, ranges, ends = around.angles[known], around.ranges[known], around.ends[known]
    is_wall = around.hits[known]
    found: list[tuple[Points, Points]] = []
    for side in (1, -1):
        is_edge = is_wall & (np.roll(ranges, -side) - ranges > _JUMP)
        for post in np.flatnonzero(is_edge & (ranges < HORIZON)):
            turns = side * (angles - angles[post]) % math.tau
            gaps = np.linalg.norm(ends - ends[post], axis=1)
            gaps[(turns == 0) | (turns > 0.8 * math.pi) | ~is_wall] = np.inf
            other = gaps.argmin()
            if not narrowest <= gaps[other] <= _WIDEST:
                continue
            middle, across = (ends[post] + ends[other]) / 2, ends[other] - ends[post]
            depth = around.depth(np.array([math.atan2(middle[1], middle[0])]))[0]
            is_new = all(np.linalg.norm(middle - each) > _APART for each, _ in found)
            if is_new and depth > np.linalg.norm(middle) + _JUMP:
                found.append((middle, side * np.array([-across[1], across[0]]) / gaps[other]))
    return found
