"""The pilot's interface to a robot: a real one on topics, or a simulated one."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Cloud, Scan


class Picture(NamedTuple):
    """One camera image, with its TF frame, a pinhole's calibration, and its stamp in seconds."""

    pixels: Pixels
    frame: str
    lens: Lens | None = None
    stamp: float | None = None
    depth: NDArray[np.float32] | None = None
    """Aligned with the pixels: the metres along the optical axis."""


class Progress(Enum):
    """The state of a motion goal."""

    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()
    REJECTED = auto()


class Goal(Protocol):
    """A motion that the robot was asked for."""

    @property
    def progress(self) -> Progress: ...

    @property
    def error_code(self) -> int:
        """Nav2's number for why it failed, or 0."""

    @property
    def recoveries(self) -> int:
        """How often Nav2 has begun a recovery for it."""

    @property
    def planned_metres(self) -> float:
        """The length of Nav2's longest path for it, or 0 while that is unknown."""

    def cancel(self) -> None:
        """Cancel the goal, even if it is accepted only later. An ended goal is left alone."""


class Charger(Protocol):
    """A robot's dock and battery. It may have neither."""

    def can_dock(self) -> bool:
        """Return whether the robot has an action that docks it."""

    def needs_lead(self) -> bool:
        """Return whether that action finds the dock only from nearby."""

    def is_docked(self) -> bool:
        """Return whether the robot is known to be on its dock."""

    def is_battery_low(self) -> bool:
        """Return whether the battery is known to be low."""

    def dock(self, may_navigate: bool) -> Goal:
        """Start docking. Unless it `may_navigate`, Nav2 fails at once if the dock is far away."""

    def staging_pose(self) -> Transform | None:
        """Return the pose in the map frame from which the last docking would start, if known."""

    def undock(self) -> Goal:
        """Start leaving the dock."""


class Robot(Protocol):
    """The sensors and the motion of a robot.

    Times are seconds on its clock. A sensor that stays silent raises `SensorError`.
    """

    transforms: TransformTree

    @property
    def charger(self) -> Charger: ...

    def now(self) -> float: ...

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        """Wait until `ready`, or return False on timeout. Raise `Cancelled` if the episode is."""

    def check_sensors(self, with_cameras: bool = True) -> None:
        """Raise `SensorError` if a camera or the laser has gone silent."""

    def pictures(self, after: float) -> list[Picture]:
        """Return a picture from each camera, taken after that time."""

    def newest_pictures(self) -> list[Picture]:
        """Return each camera's last picture, without waiting. Any thread may call it."""

    def ranges(self, after: float) -> Scan | Cloud | Grid: ...

    def cloud(self, after: float) -> Cloud:
        """Return the points of `cloud_topic`. It is called only if that is set."""

    def costmap(self) -> Grid | None: ...

    def floor_map(self) -> Grid | None:
        """Return the map, if it is published."""

    def keep_out(self) -> Grid | None:
        """Return the keep-out mask, if it is published."""

    def drive(self, pose: Transform) -> Goal:
        """Start driving to a pose in the map frame."""

    def spin(self, angle: float) -> Goal:
        """Start turning on the spot by this many radians, anticlockwise."""

    def inactive_server(self) -> str:
        """Return the name of a part of Nav2 that is known not to be active, or ''."""
