"""The simulated robot's cameras, laser and costmap."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from sim_bridge.house import render
from sim_bridge.house.layout import House
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.dock import SimCharger
from sim_bridge.robot.floor import LASER_HEIGHT, RADIUS
from sim_bridge.scenes.scene import Floats
from sim_bridge.scenes.world import World
from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.options import option
from vln_tta_ros.core.transforms import Points, Transform, planar
from vln_tta_ros.perception.camera.panorama import turn
from vln_tta_ros.perception.camera.stitching import Lens, directions
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid
from vln_tta_ros.perception.lidar.ranges import Scan
from vln_tta_ros.pilot.robot import Picture
from vln_tta_ros.pilot.settings import CAMERAS

LASER_RANGE = 12.0
BEAMS = np.arange(-360, 360) * math.tau / 720
_RING, _FIELDS, _SIZE = 6, (math.radians(69), math.radians(42)), (128, 72)
_TEXTURED_SIZE, _TEXTURED_WIDTH = (512, 288), 1280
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
    depth: bool = option(False, "Whether its cameras measure depth too, in a textured world.")
    seed: int = option(0, "Seeds the noise, and the house that is generated.", minimum=0)

    @property
    def camera_topics(self) -> list[str]:
        names = [f"camera{n}" for n in range(_RING)] if self.camera == "ring" else ["camera"]
        return [f"{name}/image_raw" for name in names]

    @property
    def depth_topics(self) -> list[str]:
        return [name.replace("image_raw", "depth") for name in self.camera_topics if self.depth]

    def pilot_settings(self, is_textured: bool = False) -> dict[str, object]:
        """Return the pilot's settings that match this robot."""
        return {
            "camera": self.camera,
            "camera_topic": ",".join(self.camera_topics),
            "camera_yaw": self.camera_yaw,
            "robot_radius": RADIUS,
            "depth_topic": ",".join(self.depth_topics),
            "panorama_width": _TEXTURED_WIDTH if is_textured else render.WIDTH,
        }


class SensorRig:
    """Renders the simulated robot's pictures and laser scans."""

    house: House | None = None
    world: World | None = None
    """With neither, as on a plain map, the cameras see only grey."""

    def __init__(self, spec: RobotSpec, base: MobileBase) -> None:
        self._spec, self._base = spec, base
        self.charger = SimCharger(base)
        self.stale_marks: list[Points] = []
        """Obstacles that have gone, and stay in the costmap until the robot comes near."""
        self.lost_beams = _LOST_BEAMS
        self.latency = _LATENCY
        """Seconds from a measurement's stamp until it arrives."""
        self._rng = np.random.default_rng([spec.seed, 1])
        self._rendered = lru_cache(1)(lambda scenery, eye: self._render(eye))
        self._shot = lru_cache(_RING)(lambda world, pose: self._shoot(np.reshape(pose, (4, 4))))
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

    def keep_out(self) -> Grid | None:
        grid = self.world.keep_out if self.world else None
        return grid and replace(grid, origin=self._base.map_offset @ grid.origin)

    def pictures(self) -> list[Picture]:
        return [self._picture(name, self._base.pose @ at) for name, at in self._cameras.items()]

    def _picture(self, frame: str, camera: Transform) -> Picture:
        kind = self._spec.camera
        lens = None if kind in ("equirectangular", "dual_fisheye") else self._lens
        if lens and self.world:
            pixels, metres = self._shot(self.world, tuple(camera.ravel().round(4)))
            return Picture(pixels, frame, lens, depth=metres if self._spec.depth else None)

        def seen(whole: np.ndarray) -> np.ndarray:
            turned = turn(whole, math.pi / 2 - transforms.yaw_of(camera))
            if lens:
                return _along(turned, *_pinhole_rays(lens))
            return turned if kind == "equirectangular" else _dual_fisheye(turned)

        pixels, ranges = self._rendered((id(self.house), self.world), tuple(camera[:3, 3].round(4)))
        depth = seen(ranges[..., None])[..., 0] if ranges is not None and self._spec.depth else None
        return Picture(seen(pixels), frame, lens, depth=depth)

    def _render(self, eye: Position) -> tuple[Pixels, Floats | None]:
        """Return a panorama that is centred on +y, and its ranges if they are known."""
        if self.world:
            rays = directions(_TEXTURED_WIDTH)[..., [1, 0, 2]] * np.array([-1, 1, 1], np.float32)
            return self.world.scene.render(eye, rays)
        return _GREY if self.house is None else render.render(self.house, eye), None

    def _shoot(self, camera: Transform) -> tuple[Pixels, Floats]:
        """Return a pinhole's picture of the world, and its depth along the optical axis."""
        assert self.world is not None
        ahead, right, down = _pinhole_rays(self._lens)
        lengths = np.sqrt(1 + right**2 + down**2)
        rays = np.dstack([ahead, -right, -down]) / lengths[..., None]
        pixels, ranges = self.world.scene.render(
            camera[:3, 3].tolist(), rays @ camera[:3, :3].T.astype(np.float32)
        )
        return pixels, ranges / lengths

    @property
    def _lens(self) -> Lens:
        width, height = _TEXTURED_SIZE if self.world else _SIZE
        across, down = np.tan(np.array(_FIELDS) / 2)
        rows = [width / 2 / across, 0, width / 2 - 0.5], [0, height / 2 / down, height / 2 - 0.5]
        return Lens(width, height, np.array([*rows, [0, 0, 1]]))


def _pinhole_rays(lens: Lens) -> tuple[Floats, Floats, Floats]:
    """Return how far each pixel's ray goes ahead, to the right and down."""
    (fx, _, cx), (_, fy, cy), _ = lens.matrix.tolist()
    x, y = np.meshgrid(*(np.arange(size, dtype=np.float32) for size in (lens.width, lens.height)))
    return np.ones_like(x), (x - cx) / fx, (y - cy) / fy


def _marked(grid: Grid, mark: Points) -> Grid:
    x, y = transforms.moved(transforms.inverse(grid.origin), mark) / grid.resolution
    rows, columns = np.indices(grid.cells.shape)
    is_marked = np.hypot(columns - x, rows - y) * grid.resolution <= _MARK_METRES
    return replace(grid, cells=np.where(is_marked, LETHAL, grid.cells).astype(np.int8))


def _along(
    panorama: np.ndarray, ahead: np.ndarray, right: np.ndarray, down: np.ndarray
) -> np.ndarray:
    rows, columns = panorama.shape[:2]
    x = (np.arctan2(right, ahead) / math.tau + 0.5) * columns - 0.5
    y = (np.arctan2(down, np.hypot(ahead, right)) / math.pi + 0.5) * rows - 0.5
    maps = x.astype(np.float32), y.clip(0, rows - 1).astype(np.float32)
    return np.atleast_3d(cv2.remap(panorama, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP))


def _dual_fisheye(panorama: np.ndarray) -> np.ndarray:
    x, y = np.meshgrid(*[(np.arange(len(panorama)) + 0.5) / len(panorama) - 0.5] * 2)
    off_axis = np.hypot(x, y) * _FISHEYE_FIELD
    scale, inside = np.sin(off_axis) / np.hypot(x, y), off_axis[..., None] <= _FISHEYE_FIELD / 2
    circles = [_along(panorama, s * np.cos(off_axis), s * x * scale, y * scale) for s in (1, -1)]
    return np.hstack([circle * inside for circle in circles])
