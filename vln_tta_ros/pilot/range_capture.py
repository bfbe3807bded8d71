"""Measuring the free space round the robot, with any of the supported range sensors."""

import math
from dataclasses import replace

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Cloud, Scan, Surroundings, unit
from vln_tta_ros.perception.lidar.waypoints import Veto
from vln_tta_ros.pilot.frames import transform_at
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings

_OVERLAP = 0.25
_NARROWEST = math.radians(30)  # a sensor that sees less is faulty, and turning will not help


class RangeCapture:
    """Collects range data at one place. Call `begin`, and `turn_round` if a side is unseen."""

    def __init__(self, robot: Robot, settings: PilotSettings, footprint: Footprint) -> None:
        self._robot, self._settings, self._footprint = robot, settings, footprint
        self._views: list[tuple[Surroundings, Transform]] = []  # into the odom frame
        self._obstacles: list[Points] = []
        self._grid: Grid | None = None

    def begin(self, motion: Motion) -> Surroundings:
        """Return what the robot sees from where it stands, in the map frame."""
        self._views, self._obstacles = [], []
        self._measure(motion)
        return self._surroundings(motion)

    def turn_round(self, motion: Motion) -> Surroundings:
        """Turn on the spot until the sensor has looked everywhere, and return all that it saw."""
        field, yaw = math.tau - self._views[0][0].blind_angle, transforms.yaw_of(motion.pose())
        count = math.ceil(math.tau / ((1 - _OVERLAP) * field)) if field >= _NARROWEST else 1
        for step in range(1, count):
            if not motion.face(yaw + step * math.tau / count):
                break
            self._measure(motion)
        return self._surroundings(motion)

    def veto(self) -> Veto | None:
        """Return the test for points of the map frame that a costmap rules out."""
        grids = [each for each in (self._robot.costmap(), self._grid) if each is not None]
        between, frame = self._robot.transforms.between, self._settings.map_frame
        placed = [(grid, between(grid.frame, frame)) for grid in grids]
        if not placed:
            return None
        return lambda points: np.any(
            [grid.forbids(transforms.moved(to_grid, points)) for grid, to_grid in placed], 0
        )

    def _measure(self, motion: Motion) -> None:
        settings, after = self._settings, motion.still_since + self._settings.settle
        ranges = self._robot.ranges(after)
        if isinstance(ranges, Grid):
            self._grid, pose = ranges, motion.pose()
            to_grid = self._robot.transforms.between(ranges.frame, settings.odom_frame)
            self._views.append((Surroundings.from_grid(ranges, to_grid, pose[:2, 3]), np.eye(4)))
        else:
            self._views.append((self._from_base(ranges), motion.pose(ranges.stamp)))
        if settings.cloud_topic:
            cloud = self._robot.cloud(after)
            obstacles = self._from_base(cloud).obstacles
            self._obstacles.append(transforms.moved(motion.pose(cloud.stamp), obstacles))

    def _from_base(self, ranges: Scan | Cloud) -> Surroundings:
        """Return a measurement in the base frame. The robot's body hides what is behind it."""
        settings = self._settings
        sensor = transform_at(
            self._robot, settings.base_frame, ranges.frame, ranges.stamp, settings.sensor_timeout
        )
        if isinstance(ranges, Cloud):
            points = ranges.points @ sensor[:3, :3].T + sensor[:3, 3]
            points = points[points[:, 2] <= self._settings.robot_height]
            return Surroundings.from_cloud(points[~self._footprint.covers(points[:, :2])])
        beams, hits = ranges.ranges.copy(), np.flatnonzero(np.isfinite(ranges.ranges))
        ends = transforms.moved(sensor, beams[hits, None] * unit(ranges.angles[hits]))
        beams[hits[self._footprint.own_returns(ends)]] = np.nan
        return Surroundings.from_scan(replace(ranges, ranges=beams), sensor)

    def _surroundings(self, motion: Motion) -> Surroundings:
        # The newest localisation, as everywhere else, with the odometry of each view's moment.
        to_map = motion.to_map()
        views = [(view, to_map @ pose) for view, pose in self._views]
        obstacles = transforms.moved(to_map, np.vstack([np.zeros((0, 2)), *self._obstacles]))
        return Surroundings.combine(views, (to_map @ motion.pose())[:2, 3], obstacles)
