"""A robot among straight walls, without ROS. Each pixel's colour is its direction."""

import math

import numpy as np

from sim_bridge.robot.dock import SimCharger
from support.robot import LOOK
from vln_tta_ros.core import options
from vln_tta_ros.core.transforms import OPTICAL, TransformTree, planar
from vln_tta_ros.perception.camera.stitching import directions
from vln_tta_ros.perception.lidar.ranges import Scan, unit
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.robot import Picture, Progress
from vln_tta_ros.pilot.settings import PilotSettings


def box(left, bottom, right, top):
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return [(corners[n - 1], corners[n]) for n in range(4)]


ROOM = box(-4, -3, 4, 3)


def degrees_off(panorama):
    """The error of the direction that each pixel near the horizon shows."""
    rows = slice(len(panorama) * 17 // 36, len(panorama) * 19 // 36)
    shown, true = panorama[rows] - 127.5, directions(panorama.shape[1])[rows]
    cosines = (shown * true).sum(2) / np.linalg.norm(shown, axis=2)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


class WalledRobot:
    progress = Progress.SUCCEEDED  # it is its own goal
    planned_metres = 0.0
    recoveries = 0
    charger = SimCharger(None)

    def __init__(self, walls=ROOM, beams=720, degrees=360, range_max=12.0, ahead=0.0):
        self.walls, self.range_max, self.ahead = np.array(walls, float), range_max, ahead
        self.angles = np.radians(np.linspace(-degrees / 2, degrees / 2, beams, degrees < 360))
        self.yaw, self.turns, self.grid, self.points, self.map = 0.0, 0, None, None, None
        self.spoil = lambda ranges: ranges
        self.rays, self.lens, self.frame = directions(128) @ OPTICAL[:3, :3], None, "optical"
        self.transforms = TransformTree()
        self.transforms.set("map", "odom", np.eye(4))
        self.transforms.set("odom", "base_link", np.eye(4))
        self.transforms.set("base_link", "laser", planar(ahead, 0, 0))
        self.mount(np.eye(4))

    def mount(self, camera):
        self.transforms.set("base_link", "camera_link", camera)
        self.transforms.set("camera_link", "optical", OPTICAL)

    def observe(self, state, **settings):
        values = {"state_dir": str(state), "panorama_width": 360, **settings}
        return Pilot(self, options.build(PilotSettings, values)).answer(LOOK).observation

    def waypoints(self, state, **settings):
        return np.array([each.position[:2] for each in self.observe(state, **settings).candidates])

    def clearances(self, point):
        """To the nearest wall, along the straight way from the origin."""
        way, (starts, ends) = np.linspace((0, 0), point, 100)[:, None], self.walls.swapaxes(0, 1)
        sides = ends - starts
        along = (((way - starts) * sides).sum(2) / (sides**2).sum(1)).clip(0, 1)
        return np.linalg.norm(starts + along[..., None] * sides - way, axis=2).min(1)

    def now(self):
        return 0.0

    def wait(self, ready, seconds):
        return ready()

    def check_sensors(self, with_cameras=True):
        pass

    def cancel(self):
        pass

    def spin(self, angle):
        self.yaw, self.turns = self.yaw + angle, self.turns + 1
        self.transforms.set("odom", "base_link", planar(0, 0, self.yaw))
        return self

    def pictures(self, after):
        shown = self.rays @ self.transforms.between("map", "optical")[:3, :3].T
        return [Picture(np.rint(127.5 + 127 * shown).astype(np.uint8), self.frame, self.lens)]

    def ranges(self, after):
        if self.grid or self.points:
            return self.grid or self.points
        x, y = unit(self.angles + self.yaw + 1e-7).T
        origin, nearest = self.ahead * unit(np.array(self.yaw)), np.full(len(x), math.inf)
        for start, end in self.walls:
            (ox, oy), (dx, dy) = start - origin, end - start
            far, along = np.array([ox * dy - oy * dx + 0 * x, ox * y - oy * x]) / (x * dy - y * dx)
            hit = (far > 0) & (far < self.range_max) & (along >= 0) & (along <= 1)
            nearest = np.where(hit, np.minimum(nearest, far), nearest)
        return Scan("laser", self.angles, self.spoil(nearest), range_max=self.range_max)

    def costmap(self):
        return None

    def keep_out(self):
        return None

    def floor_map(self):
        return self.map
