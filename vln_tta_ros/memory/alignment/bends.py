"""Finding the parts of a map that a transform leaves out of place, as where SLAM has drifted."""

import numpy as np
from scipy.spatial import cKDTree

from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.alignment.walls import Walls
from vln_tta_ros.memory.planar import PlanarTransform

_PATCH_M = 3.5  # the radius; more than a piece of furniture, which may have been moved
_MIN_WALL_M = 8.0
_PATCH_POINTS = 120
_MAX_SHIFT_M = 1.6
_STEP_M = 0.2
_IN_PLACE_M = 0.2
_GOOD_SHARE = 0.7
_CLEAR_GAIN = 0.15
_FIELD_POINTS = 3000
_FIELD_REACHES_M = (0.4, 0.4, 0.3, 0.3, 0.25, 0.25, 0.2, 0.2)


def find_bend(old: Walls, new: Walls, transform: PlanarTransform) -> Points | None:
    """Return a spot of the new map where the old walls are over 0.2 m out of place, if any."""
    points, shifts = _smooth_shifts(old, new, transform)
    metres = np.linalg.norm(shifts, axis=1)
    if metres.max(initial=0) > _IN_PLACE_M:
        return np.asarray(points[metres.argmax()])
    patches = _misplaced_patches(old, new, transform)
    return patches[0] if len(patches) > 1 else None


def _smooth_shifts(old: Walls, new: Walls, transform: PlanarTransform) -> tuple[Points, Points]:
    """Fit a quadratic field of shifts by ICP. Return the walls that it matches, and their shifts.

    This finds a slow drift, or a wrong scale.
    """
    points, normals = old.sample(_FIELD_POINTS, transform)
    x, y = ((points - points.mean(0)) / np.ptp(points, axis=0).max()).T * 2
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    shifts = np.zeros_like(points)
    for reach in _FIELD_REACHES_M:
        is_found, partners = new.nearest(points + shifts, normals, reach)
        facing = new.normals[partners]
        errors = ((new.points[partners] - points[is_found]) * facing).sum(1)
        left = errors - (shifts[is_found] * facing).sum(1)
        slopes = np.hstack([terms[is_found] * facing[:, :1], terms[is_found] * facing[:, 1:]])
        weighted = slopes.T / (1 + (3 * left / reach) ** 2)
        factors = np.linalg.solve(weighted @ slopes + np.eye(slopes.shape[1]), weighted @ errors)
        shifts = terms @ factors.reshape(2, -1).T
    return points[is_found], shifts[is_found]


def _misplaced_patches(old: Walls, new: Walls, transform: PlanarTransform) -> Points:
    """Return the centres of the patches whose walls fit only if they are shifted further.

    This finds a jump, as after a false loop closure.
    """
    points, normals = old.sample(len(old.points), transform)
    tolerance = max(old.tolerance, new.tolerance)
    is_matched = new.nearest(points, normals, tolerance)[0]
    steps = np.arange(-_MAX_SHIFT_M, _MAX_SHIFT_M + _STEP_M / 2, _STEP_M)
    shifts = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    is_small = np.linalg.norm(shifts, axis=1) <= _IN_PLACE_M + 1e-6
    centres = np.unique(np.round(points / _PATCH_M), axis=0) * _PATCH_M
    patches = cKDTree(points).query_ball_point(centres, _PATCH_M, return_sorted=True)
    misplaced = []
    for centre, patch in zip(centres, patches, strict=True):
        if len(patch) * old.cell < _MIN_WALL_M or is_matched[patch].mean() > 1 - _CLEAR_GAIN:
            continue
        chosen = patch[:_PATCH_POINTS]
        shifted = (points[chosen] + shifts[:, None]).reshape(-1, 2)
        facing = np.tile(normals[chosen], (len(shifts), 1))
        shares = new.nearest(shifted, facing, tolerance)[0].reshape(len(shifts), -1).mean(1)
        if shares.max() >= max(_GOOD_SHARE, shares[is_small].max() + _CLEAR_GAIN):
            misplaced.append(centre)
    return np.array(misplaced).reshape(-1, 2)
