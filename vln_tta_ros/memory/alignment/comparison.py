"""Deciding whether a map is the earlier one, has moved, or cannot be told. Nothing is guessed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.alignment import search
from vln_tta_ros.memory.alignment.bends import find_bend
from vln_tta_ros.memory.alignment.walls import Fit, Walls, measure_fit
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.perception.lidar.grid import Grid

HINT_M = 1.0
HINT_RADIANS = math.radians(20)
"""By how much a hint may be off."""
_IDENTITY = PlanarTransform()
_MIN_WALL_M = 2.0
_UNMOVED_M = 0.1
_TIE_SHARE = 0.01  # of the old walls; by which a turned map may fit better than an unmoved one
_TIE_M = 1.0  # of wall; the same, for one that is only shifted
_THOROUGH_FITS = 3
_RIVAL = 0.75  # of the best score, from which a second fit makes it ambiguous
_MIN_AGREEMENT = 0.7
_MIN_AGREEMENT_IF_EXPECTED = 0.6
_MIN_OLD_SHARE = 0.45  # of the old walls, which the new map must have
_MIN_NEW_SHARE = 0.25
_MIN_HINTED_SHARE = 0.2  # of the smaller map's walls
_EDITED_SHARE = 0.5  # of the old walls in the very same cells: it is the old file, edited
_RENEWED_SHARE = 0.05
_LISTED_FITS = 3


class UnclearMap(InputError):
    """Two maps have no one clear transform. The text says why, and leaves the remedy out."""


class Comparison(NamedTuple):
    """How a new map lies against the old one."""

    transform: PlanarTransform
    """From the old map's frame to the new one's."""
    has_moved: bool
    """False if the transform moves no wall by more than a map's own error."""
    has_changed: bool
    """Whether enough walls differ for the new map to replace the old as the one that is kept."""


@dataclass(frozen=True, eq=False)
class Hint:
    """Spots on the old map, roughly where they are on the new one, and perhaps the yaw between."""

    old: Points
    new: Points
    yaw: float | None = None

    def transform(self, yaw: float | None = None) -> PlanarTransform:
        """Return the transform that fits the spots best, with this yaw or the hint's own."""
        if yaw is None:
            yaw = self.yaw
        if yaw is None:
            before, after = ((each - each.mean(0)) @ [1, 1j] for each in (self.old, self.new))
            yaw = float(np.angle(np.vdot(before, after)))
        x, y = (self.new - PlanarTransform(yaw=yaw).apply(self.old)).mean(0).tolist()
        return PlanarTransform(x, y, yaw)

    def allows(self, transform: PlanarTransform) -> bool:
        """Return whether a transform is what the hint may mean."""
        if self.yaw is not None and abs(wrap(transform.yaw - self.yaw)) > HINT_RADIANS:
            return False
        return bool(np.linalg.norm(transform.apply(self.old) - self.new, axis=1).max() <= HINT_M)


def compare_maps(old_map: Grid, new_map: Grid, hint: Hint | None = None) -> Comparison:
    """Return how the new map lies against the old, or raise `UnclearMap`."""
    if hint is None and _are_identical(old_map, new_map):
        return Comparison(_IDENTITY, has_moved=False, has_changed=False)
    old, new = Walls(old_map), Walls(new_map)
    if min(old.metres, new.metres) < _MIN_WALL_M:
        if old.metres >= _MIN_WALL_M or hint:
            raise UnclearMap("One of the maps has no walls to compare.")
        return Comparison(_IDENTITY, has_moved=False, has_changed=True)
    fit = _hinted_fit(old, new, hint) if hint else _clear_fit(old, new)
    has_moved = fit.transform.gap(_IDENTITY, old.points) > max(_UNMOVED_M, old.cell, new.cell)
    has_changed = fit.matched < (1 - _RENEWED_SHARE) * max(old.metres, new.metres)
    return Comparison(fit.transform, has_moved, has_changed)


def do_maps_fit(old_map: Grid, new_map: Grid) -> bool:
    """Return whether two maps that should have one frame do not contradict that."""
    old, new = Walls(old_map), Walls(new_map)
    if min(old.metres, new.metres) < _MIN_WALL_M:
        return True
    return measure_fit(old, new, _IDENTITY).agreement >= _MIN_AGREEMENT_IF_EXPECTED


def _are_identical(one: Grid, other: Grid) -> bool:
    return (
        math.isclose(one.resolution, other.resolution, rel_tol=1e-6)  # a message's is a float32
        and np.allclose(one.origin, other.origin, rtol=0, atol=1e-6)
        and np.array_equal(one.free_cells(), other.free_cells())
    )


def _clear_fit(old: Walls, new: Walls) -> Fit:
    """Return the one fit. Staying in place needs only to be as good as any other."""
    is_edited = new.nearest(old.points, old.normals, old.cell / 10)[0].mean() >= _EDITED_SHARE
    in_place = _IDENTITY if is_edited else search.refine(old, new, _IDENTITY)
    unmoved = measure_fit(old, new, in_place, thorough=True)
    if is_edited and unmoved.score >= old.metres - _TIE_M:
        return unmoved  # no other fit can be better
    fits = search.find_fits(old, new)
    best, *others = fits
    stays = _is_as_good(unmoved, fits, old, new)
    fit = unmoved if stays else best
    _check_overlap(old, new, fit, stays)
    if not stays:
        rivals = [each for each in (*others, unmoved) if search.are_distinct(each, best, old)]
        _check_alone(best, rivals, old)
    if not (stays and is_edited):
        _check_straight(old, new, fit)
    return fit


def _is_as_good(unmoved: Fit, fits: Sequence[Fit], old: Walls, new: Walls) -> bool:
    """Return whether the map fits where it is, as well as under any of these transforms."""
    if unmoved.transform.gap(_IDENTITY, old.points) > 2 * old.tolerance:
        return False
    if unmoved.score < max(fits[0].score - _TIE_SHARE * old.metres, fits[0].score / 2):
        return False
    # A slide along racks or a corridor shows only at their ends, so every metre of wall counts.
    slides = [fit for fit in fits if not _are_turned(fit, unmoved)][:_THOROUGH_FITS]
    return all(
        measure_fit(old, new, fit.transform, thorough=True).score <= unmoved.score + _TIE_M
        for fit in slides
        if fit.transform.gap(unmoved.transform, old.points) > old.tolerance
    )


def _are_turned(one: Fit, other: Fit) -> bool:
    return abs(wrap(one.transform.yaw - other.transform.yaw)) > HINT_RADIANS


def _hinted_fit(old: Walls, new: Walls, hint: Hint) -> Fit:
    fits = search.find_fits(old, new)
    turned = [hint.transform(yaw) for yaw in (*search.likely_turns(old, new), None)]
    offsets = [(0.0, 0.0), *((x, y) for x in (-0.5, 0.5) for y in (-0.5, 0.5))]
    guesses = [
        PlanarTransform(*by) @ each for each in filter(hint.allows, turned) for by in offsets
    ]
    guesses += filter(hint.allows, (each.transform for each in fits))
    allowed = [fit for fit in search.refined_fits(old, new, guesses) if hint.allows(fit.transform)]
    least = _MIN_HINTED_SHARE * min(old.metres, new.metres)
    if (
        not allowed
        or allowed[0].agreement < _MIN_AGREEMENT_IF_EXPECTED
        or allowed[0].score < max(least, _RIVAL * fits[0].score)
    ):
        raise UnclearMap(f"The walls do not fit within {HINT_M:g} m of the hint.")
    best, *others = allowed
    _check_alone(best, [fit for fit in others if _are_turned(fit, best)], old)
    return best


def _check_overlap(old: Walls, new: Walls, fit: Fit, stays: bool) -> None:
    if fit.matched < _MIN_OLD_SHARE * old.metres:
        share = fit.matched / old.metres
        raise UnclearMap(f"The new map has only {share:.0%} of the old one's walls.")
    if not stays and fit.matched < _MIN_NEW_SHARE * new.metres:
        share = fit.matched / new.metres
        raise UnclearMap(f"The old map has only {share:.0%} of the new one's walls.")
    if fit.agreement < (_MIN_AGREEMENT_IF_EXPECTED if stays else _MIN_AGREEMENT):
        raise UnclearMap(f"Only {fit.agreement:.0%} of their walls agree.")


def _check_alone(best: Fit, others: Sequence[Fit], old: Walls) -> None:
    close = [best]
    for fit in others:
        is_new = all(search.are_distinct(fit, each, old) for each in close)
        if is_new and fit.score >= _RIVAL * best.score:
            close.append(fit)
    if len(close) > 1:
        listed = "; ".join(describe(each.transform) for each in close[:_LISTED_FITS])
        raise UnclearMap(f"They fit in several ways, with the old origin at {listed}.")


def _check_straight(old: Walls, new: Walls, fit: Fit) -> None:
    bend = find_bend(old, new, fit.transform)
    if bend is not None:
        x, y = bend
        raise UnclearMap(
            f"One of them is bent: with the old origin at {describe(fit.transform)}, most walls "
            f"fit, but not those near ({x:.0f}, {y:.0f})."
        )


def describe(transform: PlanarTransform) -> str:
    """Return a transform as the pose of the old origin, in the units of a hint."""
    x, y = (round(each, 2) + 0.0 for each in (transform.x, transform.y))
    return f"x {x:.2f}, y {y:.2f}, yaw {round(wrap(transform.yaw), 3) + 0.0:.3f}"
