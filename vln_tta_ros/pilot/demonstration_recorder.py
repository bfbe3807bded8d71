"""Recording observations while a person drives the robot (teach-in)."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Candidate, Observation
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.pilot.cameras.registry import camera_kind
from vln_tta_ros.pilot.motion import MIN_STEP_METRES
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings

_EVERY, _NEAR = 2.0, 1.0
_log = logging.getLogger(__name__)


class DemonstrationRecorder(Pilot):
    """A pilot that only observes, about every two metres, and sends no goal.

    Each recorded place is among the candidates of the one before.
    """

    def __init__(self, robot: Robot, settings: PilotSettings) -> None:
        if camera_kind(settings.camera).turns_robot:
            raise InputError(
                f"The camera '{settings.camera}' sees all round only if the pilot turns the robot, "
                "which it does not do while a person drives. Confirm episodes with "
                "'vln-tta feedback' instead."
            )
        super().__init__(robot, settings, may_turn=False)

    def record(self, finished: Callable[[], bool]) -> list[Observation]:
        self.begin()
        last, seen = self._position(), [self._observe()]
        _log.info("Recording. Drive the route, and press Enter where it ends.")
        ended = False
        while not ended:
            self._wait_for_next_place(last, finished)
            if ended := finished():  # the pose may lag behind the key
                self._robot.pictures(self._robot.now())
            if np.linalg.norm(self._position() - last) > self._settings.place_radius:
                last = self._position()
                before, now = self._observe_next(seen[-1], last)
                if now.place != before.place:
                    seen[-1:] = before, now
                    _log.info("At (%.1f, %.1f).", *now.pose.position[:2])
                elif ended and len(seen) > 1:  # the stop is learnt from where the drive ended
                    seen[-1] = now
        return seen

    def _position(self) -> Points:
        return self._motion.pose()[:2, 3]

    def _wait_for_next_place(self, last: Points, finished: Callable[[], bool]) -> None:
        """Count from the last place, as the robot has driven on while its sensors' data came."""
        metres = 0.0

        def is_due() -> bool:
            nonlocal last, metres
            self._robot.check_sensors()
            if (step_metres := float(np.linalg.norm(self._position() - last))) > MIN_STEP_METRES:
                last, metres = self._position(), metres + step_metres
            return metres >= _EVERY or finished()

        self._robot.wait(is_due, math.inf)

    def _observe_next(
        self, before: Observation, position: Points
    ) -> tuple[Observation, Observation]:
        """Return the previous observation, with the new place as a candidate, and the new one."""
        apart = {c.place: math.dist(self._offered[c.place], position) for c in before.candidates}
        nearest = min(apart, key=lambda place: apart[place], default="")
        self._came_from = before.place
        self._here = nearest if apart.get(nearest, math.inf) <= _NEAR else ""
        # The robot does not stand still, so any picture from now on will do.
        self._motion.still_since = self._robot.now() - self._settings.settle
        now = self._observe()
        if now.place not in (before.place, *apart):
            x, y = transforms.moved(self._to_episode, position).tolist()
            added = Candidate(now.place, (x, y, 0.0))
            before = replace(before, candidates=(*before.candidates, added))
        return before, now
