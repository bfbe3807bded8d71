"""How much of a building's walls and furniture the camera has seen."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.key_frame import Floor, Ground
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.shots import Shot

RAYS = 72
YAWS = np.arange(RAYS) * math.tau / RAYS
NO_PATCH = -1
_PATCH = 0.5
_STEPS = np.arange(0.1, 4.0, 0.05)
_PLANNED_METRES = 3.2  # less than a shot sees, as the robot does not stop just on its place
_NEAREST = 0.7  # a narrow picture from nearer shows too little
_WIDE = math.radians(80)
_CELLS_ACROSS = 1 << 20


class Coverage:
    """Numbers each half metre of the map's outlines (a patch), and notes those that were seen."""

    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self._around: dict[Point, NDArray[np.int64]] = {}
        self._of_shot: dict[int, NDArray[np.int64]] = {}

    def around(self, place: Point) -> NDArray[np.int64]:
        """Return the patch that each of `YAWS` shows well from a place, or `NO_PATCH`."""
        if place not in self._around:
            self._around[place] = self._patches(np.array(place), YAWS, _NEAREST, _PLANNED_METRES)
        return self._around[place]

    def seen(self, shots: Iterable[Shot]) -> NDArray[np.int64]:
        """Return the patches that these shots show, and `NO_PATCH`."""
        known, self._of_shot = self._of_shot, {}
        for shot in shots:
            self._of_shot[shot.id] = known[shot.id] if shot.id in known else self._shown_by(shot)
        return np.unique(np.concatenate([[NO_PATCH], *self._of_shot.values()]))

    def share(self, places: Mapping[str, Point], shots: Iterable[Shot]) -> float:
        """Return the share that has been seen, of what can be seen from these places."""
        wanted = np.unique(np.concatenate([[NO_PATCH], *map(self.around, places.values())]))[1:]
        return float(np.isin(wanted, self.seen(shots)).mean()) if len(wanted) else 1.0

    def _shown_by(self, shot: Shot) -> NDArray[np.int64]:
        width = shot.field[0]
        yaws = shot.yaw + np.linspace(-0.5, 0.5, 2 * round(RAYS * width / math.tau)) * width
        return self._patches(shot.eye[:2], yaws, 0.0 if width > _WIDE else _NEAREST, math.inf)

    def _patches(
        self, eye: Numbers, yaws: Numbers, nearest: float, farthest: float
    ) -> NDArray[np.int64]:
        directions = np.column_stack([np.cos(yaws), np.sin(yaws)])
        is_met = self.floor.at(eye + directions[:, None] * _STEPS[:, None]) <= Ground.KEPT_OUT
        metres = _STEPS[is_met.argmax(1)]
        # Short of the outline, so that the two sides of a wall are different patches.
        x, y = np.floor((eye + directions * (metres[:, None] - _PATCH / 2)) / _PATCH).T
        patches = (x % _CELLS_ACROSS * _CELLS_ACROSS + y % _CELLS_ACROSS).astype(np.int64)
        return np.where(
            is_met.any(1) & (metres >= nearest) & (metres <= farthest), patches, NO_PATCH
        )
