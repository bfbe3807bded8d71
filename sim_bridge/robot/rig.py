"""The simulated robot's cameras, laser and costmap."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from sim_bridge.house import render
from sim_bridge.house.layout import House
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.dock import SimCharger
from sim_bridge.robot.floor import LASER_HEIGHT, RADIUS
from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.options import option
from vln_tta_ros.core.transforms import Points, Transform, planar
from vln_tta_ros.perception.camera.panorama import turn
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid
from vln_tta_ros.perception.lidar.ranges import Scan
from vln_tta_ros.pilot.robot import Picture
from vln_tta_ros.pilot.settings import CAMERAS

LASER_RANGE = 12.0
BEAMS = np.arange(-360, 360) * math.tau / 720
_RING, _FIELDS, _SIZE = 6, (math.radians(69), math.radians(42)), (128, 72)
_FISHEYE_FIELD = math.radians(190)
_RANGE_NOISE, _LOST_BEAMS, _LATENCY = 0.01, 0.005, 0.2
_CLEARING_METRES = 1.0
_MARK_METRES = 0.3
_GREY = np.full((32, 64, 3), 128, np.uint8)


@dataclass(frozen=True)
class RobotSpec:
    """The simulated robot's sensors and noise."""

    camera: str = option("equirectangular", "Pinholes see 69 x 42 degrees.", choices=CAMERAS)
    camera_height: float = option(1.4, "Metres above the floor.", minimum=0.1, maximum=2.0)
    camera_yaw: float = option(0.0, "Degrees to the left that the camera looks.")
    laser_yaw: float = option(0.0, "Degrees to the left that the laser's +x points.")
    pose_noise: float = option(0.03, "Metres of error in the localisation.", minimum=0)
    has_map: bool = option(False, "Whether it publishes a map, which gives the pilot a roadmap.")
    seed: int = option(0, "Seeds the noise and the demo's house.", minimum=0)

    @property
    def camera_topics(self) -> list[str]:
        names = [f"camera{n}" for n in range(_RING)] if self.camera == "ring" else ["camera"]
        return [f"{name}/image_raw" for name in names]

    def pilot_settings(self) -> dict[str, object]:
        """Return the pilot's settings that match this robot."""
        return {
            "camera": self.camera,
            "camera_topic": ",".join(self.camera_topics),
            "camera_yaw": self.camera_yaw,
            "robot_radius": RADIUS,
            "panorama_width": render.WIDTH,
        }


class SensorRig:
    """Renders the simulated robot's pictures and laser scans."""

    house: House | None = None
    """Without one, as on a plain map, the cameras see only grey."""

    def __init__(self, spec: RobotSpec, base: MobileBase) -> None:
        self._spec, self._base = spec, base
        self.charger = SimCharger(base)
        self.stale_marks: list[Points] = []
        """Obstacles that have gone, and stay in the costmap until the robot comes near."""
        self.lost_beams = _LOST_BEAMS
        self.latency = _LATENCY
        """Seconds from a measurement's stamp until it arrives."""
        self._rng = np.random.default_rng([spec.seed, 1])
        self._rendered = lru_cache(1)(lambda _, eye: self._render(eye))
        count, yaw = len(spec.camera_topics), math.radians(spec.camera_yaw)
        self._cameras = {
            f"camera{n}_optical": planar(0, 0, yaw + n * math.tau / count, spec.camera_height)
            for n in range(count)
        }
        self._laser = planar(0.05, 0, math.radians(spec.laser_yaw), LASER_HEIGHT)

    def mounts(self) -> dict[str, Transform]:
        """Each sensor's frame, in base_link."""
        return {"laser": self._laser} | {
            n: each @ transforms.OPTICAL for n, each in self._cameras.items()
        }

    def scan(self) -> Scan:
        laser = self._base.pose @ self._laser
        ranges = self._base.floor.cast(laser[:2, 3], BEAMS + transforms.yaw_of(laser))
        ranges[ranges > LASER_RANGE] = np.inf
        lost = self._rng.random(len(BEAMS)) < self.lost_beams
        ranges = ranges + self._rng.normal(0, _RANGE_NOISE, len(BEAMS))
        return Scan("laser", BEAMS, np.where(lost, np.nan, ranges), range_max=LASER_RANGE)

    def costmap(self) -> Grid:
        """Return Nav2's global costmap, with the stale marks that the robot has not cleared."""
        grid = self._base.floor.costmap
        position = self._base.pose[:2, 3]
        self.stale_marks = [
            mark for mark in self.stale_marks if math.dist(mark, position) > _CLEARING_METRES
        ]
        for mark in self.stale_marks:
            grid = _marked(grid, mark)
        return replace(grid, origin=self._base.map_offset @ grid.origin)

    def floor_map(self) -> Grid | None:
        if not self._spec.has_map:
            return None
        grid = self._base.floor.map
        return replace(grid, origin=self._base.map_offset @ grid.origin)

    def pictures(self) -> list[Picture]:
        pictures = []
        for frame, mount in self._cameras.items():
            camera = self._base.pose @ mount
            whole = self._rendered(id(self.house), tuple(camera[:3, 3].round(4)))
            pixels = turn(whole, math.pi / 2 - transforms.yaw_of(camera))
            if self._spec.camera == "equirectangular":
                pictures.append(Picture(pixels, frame))
            elif self._spec.camera == "dual_fisheye":
                pictures.append(Picture(_dual_fisheye(pixels), frame))
            else:
                (fx, _, cx), (_, fy, cy), _ = self._lens.matrix
                x, y = np.meshgrid(*map(np.arange, _SIZE))
                pixels = _along(pixels, np.ones(x.shape), (x - cx) / fx, (y - cy) / fy)
                pictures.append(Picture(pixels, frame, self._lens))
        return pictures

    def _render(self, eye: Position) -> Pixels:
        return _GREY if self.house is None else render.render(self.house, eye)

    @cached_property
    def _lens(self) -> Lens:
        (width, height), (across, down) = _SIZE, np.tan(np.array(_FIELDS) / 2)
        rows = [width / 2 / across, 0, width / 2 - 0.5], [0, height / 2 / down, height / 2 - 0.5]
        return Lens(width, height, np.array([*rows, [0, 0, 1]]))


def _marked(grid: Grid, mark: Points) -> Grid:
    x, y = transforms.moved(transforms.inverse(grid.origin), mark) / grid.resolution
    rows, columns = np.indices(grid.cells.shape)
    is_marked = np.hypot(columns - x, rows - y) * grid.resolution <= _MARK_METRES
    return replace(grid, cells=np.where(is_marked, LETHAL, grid.cells).astype(np.int8))


def _along(panorama: Pixels, ahead: np.ndarray, right: np.ndarray, down: np.ndarray) -> Pixels:
    rows, columns = panorama.shape[:2]
    x = (np.arctan2(right, ahead) / math.tau + 0.5) * columns - 0.5
    y = (np.arctan2(down, np.hypot(ahead, right)) / math.pi + 0.5) * rows - 0.5
    maps = x.astype(np.float32), y.clip(0, rows - 1).astype(np.float32)
    return np.asarray(cv2.remap(panorama, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP), np.uint8)


def _dual_fisheye(panorama: Pixels) -> Pixels:
    x, y = np.meshgrid(*[(np.arange(len(panorama)) + 0.5) / len(panorama) - 0.5] * 2)
    off_axis = np.hypot(x, y) * _FISHEYE_FIELD
    scale, inside = np.sin(off_axis) / np.hypot(x, y), off_axis[..., None] <= _FISHEYE_FIELD / 2
    circles = [_along(panorama, s * np.cos(off_axis), s * x * scale, y * scale) for s in (1, -1)]
    return np.hstack([circle * inside for circle in circles])
