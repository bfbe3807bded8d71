"""What the pilot needs of a robot: the real one on topics, or a simulated one."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, Protocol

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.perception.lidar.ranges import Grid, Scan


class Picture(NamedTuple):
    pixels: Pixels
    frame: str
    lens: Lens | None = None
    stamp: float | None = None


class Progress(Enum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()


class Goal(Protocol):
    @property
    def progress(self) -> Progress: ...

    def cancel(self) -> None:
        """Also if it is accepted only later. It does nothing to a goal that has ended."""


class Robot(Protocol):
    """Times are seconds on its clock. A call that waits in vain raises `RunError`."""

    transforms: TransformTree

    def now(self) -> float: ...

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        """False if the time runs out. Raises `Cancelled` once the episode is called off."""

    def check_sensors(self) -> None:
        """Raise `RunError` if the camera or the laser has gone silent."""

    def pictures(self, after: float) -> list[Picture]:
        """One from each camera, taken after that time."""

    def ranges(self, after: float) -> Scan | Grid: ...

    def costmap(self) -> Grid | None: ...

    def drive(self, pose: Transform) -> Goal:
        """To a pose in the map frame."""

    def spin(self, angle: float) -> Goal: ...
