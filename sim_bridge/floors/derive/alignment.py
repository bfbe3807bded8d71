"""Placing a building's renders in the frame of its graph.

For about one building in five, the renders cover more ground than their table says. Their
extent is then fitted, so that the viewpoints and the edges lie on open floor.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, optimize

from sim_bridge.floors.derive.renders import FLOOR, PIXEL, Level
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.ranges import Numbers

_ROOMY, _DEEP = 0.3, -0.15  # metres into open floor and into an obstacle, beyond which all is alike
_LEAST_GAIN, _POOR = 0.05, 0.5
_SAMPLES_ON_AN_EDGE, _MOST_SAMPLES = 6, 1200


class Frame(NamedTuple):
    """The position of the first pixel's corner, and the metres to a pixel along x and y."""

    corner: Points
    scale: Points
    is_fitted: bool


def align(levels: Sequence[Level]) -> Frame:
    corner, pixels = levels[0].stated_corner, np.array(levels[0].labels.shape[::-1])
    extent = pixels * PIXEL
    fields = np.stack([_openness(each) for each in levels])
    owners, points = _samples(levels)

    def badness(margins: Numbers) -> Numbers:
        """For [4, trials]: the shares of the extent that are added below and above, in x and y."""
        below, above = margins.reshape(2, 2, -1, 1) * extent[:, None, None]
        shares = (points.T[:, None] - corner[:, None, None] + below) / (
            extent[:, None, None] + below + above
        )
        x, y = (shares * pixels[:, None, None]).clip(0, pixels[:, None, None] - 1).astype(np.int64)
        return np.asarray(-fields[owners, y, x].mean(1))

    stated = -float(badness(np.zeros(4))[0])
    # A large stretch can squeeze a small graph into one open room, so only a poor frame gets one.
    most = 0.8 if stated < _POOR else 0.05
    size = {"popsize": 120, "maxiter": 250} if stated < _POOR else {"popsize": 10, "maxiter": 40}
    best = optimize.differential_evolution(
        badness, [(-0.02, most)] * 4, strategy="rand1bin", seed=0, tol=1e-3, polish=False,
        updating="deferred", vectorized=True, **size,
    )  # fmt: skip
    if -best.fun < stated + _LEAST_GAIN:
        return Frame(corner, np.full(2, PIXEL), False)
    below, above = best.x.reshape(2, 2) * extent
    return Frame(corner - below, (extent + below + above) / pixels, True)


def _openness(level: Level) -> Numbers:
    """Return a score for each pixel: 1 on open floor, and below 0 in an obstacle."""
    is_floor = level.labels == FLOOR
    depth = ndimage.distance_transform_edt(is_floor) - ndimage.distance_transform_edt(~is_floor)
    return np.asarray((depth * PIXEL).clip(_DEEP, _ROOMY) / _ROOMY, np.float32)


def _samples(levels: Sequence[Level]) -> tuple[np.ndarray, Points]:
    """Return points along the edges and at the viewpoints, each with the index of its level."""
    rows = [
        (number, *point)
        for number, level in enumerate(levels)
        for one, other in [*level.edges, *zip(level.positions, level.positions, strict=True)]
        for point in np.linspace(level.positions[one], level.positions[other], _SAMPLES_ON_AN_EDGE)
    ]
    table = np.random.default_rng(0).permutation(np.array(rows))[:_MOST_SAMPLES]
    return table[:, 0].astype(np.int64), table[:, 1:]
