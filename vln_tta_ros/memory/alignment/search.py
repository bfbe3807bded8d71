"""Searching for the transforms under which two maps' walls fit.

The turns come from the maps' Hough spectra (Carpin, 2008), the shifts for each turn from a
cross-correlation, and point-to-line ICP then refines each candidate.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.alignment.walls import Fit, Walls, measure_fit
from vln_tta_ros.memory.planar import PlanarTransform

_ANGLES = 720  # in half a turn
_TURNS = 5  # peaks of the spectra's correlation; each stands for two opposite turns
_SPECTRUM_POINTS = 4000
_FINEST_M = 0.15
_MAX_CELLS_ACROSS = 500
_SHIFTS_PER_TURN = 5
_CANDIDATES = 12
_ICP_POINTS = 1500
_ICP_REACHES_M = (0.8, 0.6, 0.45, 0.35, 0.3, 0.25, 0.2, 0.2, 0.15, 0.15)
_DISTINCT_M = 0.5
_IDENTITY = PlanarTransform()


def find_fits(old: Walls, new: Walls) -> list[Fit]:
    """Return the distinct transforms from the old map to the new that fit best, the best first."""
    shifts = _Shifts(old, new)
    peaks = [peak for yaw in likely_turns(old, new) for peak in shifts.best(yaw)]
    peaks.sort(key=lambda peak: -peak[0])
    return refined_fits(old, new, [transform for _, transform in peaks[:_CANDIDATES]])


def refined_fits(old: Walls, new: Walls, guesses: Iterable[PlanarTransform]) -> list[Fit]:
    """Refine rough transforms, and return the distinct results, the best first."""
    fits = [measure_fit(old, new, refine(old, new, guess)) for guess in guesses]
    distinct: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: -fit.score):
        if all(are_distinct(fit, other, old) for other in distinct):
            distinct.append(fit)
    return distinct


def are_distinct(one: Fit, other: Fit, old: Walls) -> bool:
    """Return whether two fits put the old map in different places."""
    return one.transform.gap(other.transform, old.points) > _DISTINCT_M


def likely_turns(old: Walls, new: Walls) -> list[float]:
    """Return the yaws under which the two maps' walls run in the same directions."""
    strip = max(0.1, max(_extent(old), _extent(new)) * math.pi / _ANGLES / 2)
    first, second = (fft.rfft(_hough_spectrum(each, strip)) for each in (old, new))
    likeness = fft.irfft(first.conj() * second, _ANGLES)
    is_peak = likeness == ndimage.maximum_filter1d(likeness, _ANGLES // 60, mode="wrap")
    peaks = np.flatnonzero(is_peak)
    best = peaks[np.argsort(-likeness[peaks], kind="stable")[:_TURNS]]
    return [float(peak) * math.pi / _ANGLES - half for peak in best for half in (0, math.pi)]


def refine(old: Walls, new: Walls, transform: PlanarTransform) -> PlanarTransform:
    """Return the nearby transform that lays the old walls best on the new."""
    slack = max(old.tolerance, new.tolerance) / _ICP_REACHES_M[-1]
    for reach in _ICP_REACHES_M:
        points, normals = old.sample(_ICP_POINTS, transform)
        is_found, partners = new.nearest(points, normals, reach * slack)
        if len(partners) < 3:
            break
        centre = points[is_found].mean(0)
        arms = points[is_found] - centre
        normals = new.normals[partners]
        errors = ((new.points[partners] - points[is_found]) * normals).sum(1)
        levers = arms[:, 0] * normals[:, 1] - arms[:, 1] * normals[:, 0]
        slopes = np.column_stack([normals, levers])
        weighted = slopes.T / (1 + (3 * errors / (reach * slack)) ** 2)
        # Damped, so that it does not slide along a corridor, where no wall holds it.
        x, y, yaw = np.linalg.solve(weighted @ slopes + np.eye(3), weighted @ errors).tolist()
        middle_x, middle_y = centre.tolist()
        step = PlanarTransform(middle_x + x, middle_y + y, yaw)
        transform = step @ PlanarTransform(-middle_x, -middle_y) @ transform
    return transform


class _Shifts:
    """Scores every shift of the turned old walls at once: for a wall, and against open floor."""

    def __init__(self, old: Walls, new: Walls) -> None:
        self._old = old
        extent = max(_extent(old), _extent(new))
        self._cell = max(_FINEST_M, old.cell, new.cell, extent / _MAX_CELLS_ACROSS)
        self._corner = new.points.min(0) - 2 * self._cell
        walls = self._counts(new.points - self._corner, margin=2) > 0
        centres = np.moveaxis(np.indices(walls.shape), 0, -1) + 0.5
        is_open = new.clearance(self._corner + centres * self._cell) > 0
        cells_to_wall = ndimage.distance_transform_edt(~walls)
        rewards = np.maximum(1 - cells_to_wall / 1.5, -1.0 * is_open).astype(np.float32)
        self._size = rewards.shape
        reach = math.ceil(_extent(old) / self._cell) + 1
        self._padded = [fft.next_fast_len(size + reach, real=True) for size in rewards.shape]
        self._rewards = fft.rfft2(rewards, self._padded)

    def best(self, yaw: float) -> list[tuple[float, PlanarTransform]]:
        """Return the best few transforms with this yaw, each with its score."""
        turned = PlanarTransform(yaw=yaw).apply(self._old.points)
        corner = turned.min(0)
        counts = fft.rfft2(self._counts(turned - corner), self._padded)
        scores = fft.irfft2(self._rewards * counts.conj(), self._padded)
        apart = math.ceil(_DISTINCT_M / self._cell)
        around = np.arange(-apart, apart + 1)
        peaks = []
        for _ in range(_SHIFTS_PER_TURN):
            peak = np.array(np.unravel_index(scores.argmax(), scores.shape))
            cells = np.where(peak < self._size, peak, peak - self._padded)
            x, y = (self._corner + cells * self._cell - corner).tolist()
            peaks.append((float(scores.max()), PlanarTransform(x, y, yaw)))
            rows, columns = (peak[:, None] + around) % np.array(self._padded)[:, None]
            scores[np.ix_(rows, columns)] = -np.inf
        return peaks

    def _counts(self, offsets: Points, margin: int = 0) -> NDArray[np.float32]:
        """Return how many of the points lie in each cell. The first axis is x."""
        cells = (offsets / self._cell).astype(np.int64)
        counts = np.zeros(cells.max(0) + 1 + margin, np.float32)
        np.add.at(counts, (cells[:, 0], cells[:, 1]), 1)
        return counts


def _hough_spectrum(walls: Walls, strip: float) -> NDArray[np.float64]:
    """Return, for each direction, how much the walls gather on lines across it."""
    points = walls.sample(_SPECTRUM_POINTS, _IDENTITY)[0]
    # Blurred, as the rows of a grid's cells would count as lines.
    points = points + np.random.default_rng(0).uniform(-0.5, 0.5, points.shape) * walls.cell
    angles = np.arange(_ANGLES) * math.pi / _ANGLES
    offsets = np.column_stack([np.cos(angles), np.sin(angles)]) @ points.T / strip
    strips = (offsets - offsets.min(1, keepdims=True)).astype(np.int64)
    spectrum = np.array([np.square(np.bincount(each)).sum() for each in strips], np.float64)
    # A long building gathers along its length whatever its walls do, so that trend is taken out.
    return np.asarray(spectrum - ndimage.median_filter(spectrum, _ANGLES // 9, mode="wrap"))


def _extent(walls: Walls) -> float:
    return float(np.linalg.norm(np.ptp(walls.points, axis=0)))
