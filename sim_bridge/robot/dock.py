"""The simulated robot's dock and battery."""

import math

import numpy as np

from sim_bridge.robot.base import DOCKING_SERVER, MobileBase, NavGoal
from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Transform, planar
from vln_tta_ros.pilot.nav2_errors import FAILED_TO_STAGE
from vln_tta_ros.pilot.robot import Goal, Progress

_STAGING_METRES = 0.7
_PRESTAGING_METRES = 0.5  # from the staging pose, within which Nav2 docks without navigating
_CONTACT_METRES = 0.1
_DIRECTIONS = 8
_LOW_CHARGE = 0.2


class SimCharger:
    """The pilot's `Charger` for the simulated robot. It has no dock until one is `install`ed."""

    def __init__(self, base: MobileBase) -> None:
        self._base = base
        self._dock: Transform | None = None
        self.charge = 1.0
        self.saves_power = False
        """Whether the camera and the laser are off on the dock, as a TurtleBot 4's are."""
        self.undockings = 0
        """How often it was asked to undock."""

    def install(self) -> None:
        """Put a dock near the robot, which then stands on its staging pose."""
        turns = [math.tau * step / _DIRECTIONS for step in range(_DIRECTIONS)]
        ahead = planar(_STAGING_METRES, 0, 0)
        docks = [self._base.pose @ planar(0, 0, turn) @ ahead for turn in turns]
        clearances = self._base.floor.clearance(np.array([dock[:2, 3] for dock in docks]))
        self._dock = docks[int(clearances.argmax())]

    def remove(self) -> None:
        """Take the dock away."""
        self._dock = None

    def put_robot_on_dock(self) -> None:
        """Carry the robot onto the dock."""
        assert self._dock is not None, "a dock is installed"
        x, y = self._dock[:2, 3].tolist()
        self._base.put(self._base.floor, x, y, transforms.yaw_of(self._dock))

    def sleeping_sensors(self) -> set[str]:
        """Return the sensors that are off. AMCL publishes nothing without the laser."""
        is_asleep = self.saves_power and self.is_docked()
        return {"camera", "laser", "localisation"} if is_asleep else set()

    def is_staged(self) -> bool:
        """Return whether the robot is near enough to drive straight onto the dock."""
        return self._metres_to(self._staging()) <= _PRESTAGING_METRES

    def can_dock(self) -> bool:
        """Return whether there is a dock."""
        return self._dock is not None

    def needs_lead(self) -> bool:
        """Return False, as Nav2 knows where its dock is."""
        return False

    def is_docked(self) -> bool:
        """Return whether the robot touches the dock."""
        return self._dock is not None and self._metres_to(self._dock) <= _CONTACT_METRES

    def is_battery_low(self) -> bool:
        """Return whether the charge is low."""
        return self.charge < _LOW_CHARGE

    def dock(self, may_navigate: bool = False) -> NavGoal:
        """Start the last straight stretch, or fail if the robot is too far away for that."""
        assert self._dock is not None, "a dock is installed"
        if not (self.is_staged() or self.is_docked()):
            return NavGoal(progress=Progress.FAILED, error_code=FAILED_TO_STAGE)
        yaw = transforms.yaw_of(self._dock)
        return self._base.begin(NavGoal([self._dock[:2, 3]], yaw=yaw, server=DOCKING_SERVER))

    def staging_pose(self) -> Transform:
        """Return the pose in the map frame from which the robot docks."""
        return self._base.map_offset @ self._staging()

    def undock(self) -> Goal:
        """Start reversing to the staging pose."""
        self.undockings += 1
        return self._base.begin(NavGoal(metres_to_reverse=_STAGING_METRES, server=DOCKING_SERVER))

    def _staging(self) -> Transform:
        assert self._dock is not None, "a dock is installed"
        return self._dock @ planar(-_STAGING_METRES, 0, 0)

    def _metres_to(self, pose: Transform) -> float:
        return math.dist(self._base.pose[:2, 3], pose[:2, 3])
