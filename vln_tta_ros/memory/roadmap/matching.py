"""Telling an edited map from another map, and fitting a given roadmap to a map."""

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import FreeSpace

_LEAST_SHARE = 0.7
_SAMPLES_PER_WAY = 16
_TIGHT = 0.5  # of the radius; a way with less clearance was not made for this map
_MIN_TIGHT_WAYS = 2
_MAX_WAYS = 300
_MAX_SHIFT_M = 5.0
_STEP_M = 0.125


def check_matches(roadmap: Roadmap, space: FreeSpace, source: object, remedy: str) -> None:
    """Refuse places of which many are in walls, or have walls between. Errors name `source`."""
    on_floor = space.clearance(np.array(list(roadmap.places.values())).reshape(-1, 2)) > 0
    checks = {"places are not on its free space": on_floor}
    checks["ways cross its walls"] = space.can_see(*_ends(roadmap))
    for problem, is_sound in checks.items():
        if is_sound.sum() < _LEAST_SHARE * len(is_sound):
            raise InputError(
                f"{source}: does not match the map, as {(~is_sound).sum()} of {len(is_sound)} "
                f"{problem}. {remedy}"
            )


def check_unmoved(roadmap: Roadmap, space: FreeSpace, source: object, remedy: str) -> None:
    """Refuse as `check_matches` does, and also if the roadmap would fit much better elsewhere.

    This is for a building whose map is not kept.
    """
    check_matches(roadmap, space, source, remedy)
    starts, ends = _ends(roadmap)
    samples = np.linspace(starts, ends, _SAMPLES_PER_WAY, axis=1)

    def tight_ways(shift: Points) -> int:
        room = space.clearance(samples + shift).min(1)
        return int((room < _TIGHT * space.radius + 1e-6).sum())

    in_place = tight_ways(np.zeros(2))
    if in_place < _MIN_TIGHT_WAYS:
        return
    steps = np.arange(-_MAX_SHIFT_M, _MAX_SHIFT_M + _STEP_M, _STEP_M)
    samples = samples[:: 1 + len(samples) // _MAX_WAYS]
    shifts = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    best = min(shifts, key=tight_ways)
    metres = np.linalg.norm(best)
    if metres > 2 * _STEP_M and 2 * tight_ways(best) < tight_ways(np.zeros(2)):
        raise InputError(
            f"{source}: does not match the map, as its ways fit better {metres:.1f} m away. "
            f"{remedy}"
        )


def drivable_part(roadmap: Roadmap, space: FreeSpace) -> Roadmap:
    """Return the places that have room, and the ways between them that no wall or mask crosses."""
    places = {name: at for name, at in roadmap.places.items() if space.has_room(np.array(at))}
    is_clear = space.can_see(*_ends(roadmap))
    ways = [way for way, ok in zip(roadmap.ways, is_clear, strict=True) if ok]
    return Roadmap(places, [way for way in ways if places.keys() >= set(way)], roadmap.one_way)


def _ends(roadmap: Roadmap) -> tuple[Points, Points]:
    ends = np.array([[roadmap.places[name] for name in way] for way in roadmap.ways])
    return ends.reshape(-1, 2, 2)[:, 0], ends.reshape(-1, 2, 2)[:, 1]
