"""The real pilot on the simulated robot, on a benchmark's floor."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sim_bridge.floors.floor_set import RADIUS, BuildingFloor
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.map_floor import MapFloor
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec, SensorRig
from sim_bridge.simulator.body import EpisodeLog
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.protocols import Task

_TICK = 0.5  # seconds, and so a quarter of a metre


class FloorRobot(PilotBody):
    """A `Body` on one floor. It is given the views of the nearest viewpoint in sight."""

    episode_log: EpisodeLog

    def __init__(
        self, floor: BuildingFloor, world: GraphWorld, spec: RobotSpec, values: Mapping[str, object]
    ) -> None:
        """`values` are further settings of the pilot."""
        self._floor, self._world, self._ground = floor, world, MapFloor(floor.space)
        self._base = MobileBase(spec.pose_noise, spec.seed)
        robot = OfflineRobot(self._base, SensorRig(spec, self._base), _TICK)
        own = {"building": floor.name, "robot_radius": RADIUS, "panorama_width": 64}
        super().__init__(robot, spec.pilot_settings() | own | dict(values))

    def put(self, task: Task) -> None:
        """Carry the robot to a task's start."""
        x, y = self._floor.spot(task.start).tolist()
        self._base.put(self._ground, x, y, np.pi / 2 - task.heading)
        self.episode_log = EpisodeLog(task, track=self._base.track)

    def send(self, request: BodyRequest) -> None:
        if request.waypoint is not None:
            self.episode_log.decisions.append((self.episode_log.trajectory[-1], request.waypoint))
        super().send(request)

    def receive(self) -> BodyResponse:
        answer = super().receive()
        seen, scan = answer.observation, self._floor.scan
        if seen.panorama is None:  # after a stop, the pilot does not look
            return answer
        self.episode_log.trajectory.append((seen.place, seen.pose.heading, 0.0))
        viewpoint = self._floor.viewpoint_at(self._base.pose[:2, 3])
        sight = self._world.view_source.look(scan, viewpoint, seen.pose.heading)
        views, panorama = (sight, None) if isinstance(sight, ViewFeatures) else (None, sight)
        objects = self._world.objects_at(scan, viewpoint)
        return replace(
            answer, observation=replace(seen, views=views, panorama=panorama, objects=objects)
        )
