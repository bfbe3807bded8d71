"""The pilot: a body for the navigator, made of a camera, a laser and Nav2."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome, Waypoint
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.perception.lidar.ranges import Scan, Surroundings, unit
from vln_tta_ros.perception.lidar.waypoints import Veto
from vln_tta_ros.runtime.pilot.motion import Motion
from vln_tta_ros.runtime.pilot.panorama_capture import PanoramaCapture
from vln_tta_ros.runtime.pilot.places import FoundPlaces, Neighbours, SurveyedPlaces
from vln_tta_ros.runtime.pilot.robot import Robot
from vln_tta_ros.runtime.pilot.settings import PilotSettings
from vln_tta_ros.runtime.settings import state_folder
from vln_tta_ros.storage.place_map import map_file
from vln_tta_ros.storage.places import temporary_building

_log = logging.getLogger(__name__)


class Pilot:
    """Answers the navigator's requests: it drives to waypoints, and observes.

    An episode's frame is the map frame at its start, fixed to the odometry from then on. So it does
    not jump, and still agrees with the places of earlier episodes.
    """

    _motion: Motion
    _to_episode: Transform

    def __init__(
        self,
        robot: Robot,
        settings: PilotSettings,
        approves: Callable[[Waypoint], bool] = lambda waypoint: True,
    ) -> None:
        self._robot, self._settings, self._approves = robot, settings, approves
        self.capture = PanoramaCapture(robot, settings)
        self.building = settings.building
        file: Path | None = map_file(state_folder(settings.state_dir), settings.building)
        if settings.map_frame == settings.odom_frame:
            # Odometry starts anew with the robot, so no earlier place can be found again.
            file, self.building = None, temporary_building(settings.building)
        graph = Path(settings.graph).expanduser()
        self._survey = SurveyedPlaces(graph) if settings.graph else None
        self.found = FoundPlaces(settings, None if self._survey else file)
        self.unseen_views: list[int] = []
        self._here = self._came_from = ""
        self._offered: dict[str, Points] = {}  # in the odom frame, where they were seen to be free

    def answer(self, request: BodyRequest) -> BodyResponse:
        """Carry out a request. On `Cancelled` or a `VlnTtaError`, the robot's goal is cancelled."""
        waypoint = request.waypoint
        if waypoint is None:
            self.begin()
            return BodyResponse(Outcome.ARRIVED, self._observe())
        outcome = self._travel(waypoint)
        if waypoint.decision.stop and self._here:  # nothing is decided there, so it need not look
            return BodyResponse(outcome, self._observation(self._motion.pose(), {}))
        return BodyResponse(outcome, self._observe())

    def begin(self) -> None:
        self._motion = Motion(self._robot, self._settings)
        self._to_episode = self._motion.to_map()
        self._here, self._came_from, self._offered = "", "", {}

    def end(self) -> None:
        try:
            self.found.save()
        except (OSError, InputError) as error:
            _log.warning("The map of places cannot be saved. %s", describe_error(error))

    def to_map(self) -> Transform:
        """Return the transform from the episode's frame to the map frame."""
        return self._motion.to_map() @ transforms.inverse(self._to_episode)

    def _travel(self, waypoint: Waypoint) -> Outcome:
        self._motion.check_limits()
        route = [hop.place for hop in waypoint.decision.route]
        if not set(route) <= self._offered.keys() or (route and not self._approves(waypoint)):
            return Outcome.REJECTED
        for place in route:
            if not self._motion.drive(self._offered[place]):
                self._here = self._came_from = ""
                return Outcome.BLOCKED
            self._here, self._came_from = place, self._here
        return Outcome.ARRIVED

    def _observe(self) -> Observation:
        arrival = self._motion.pose()
        # Before any turn on the spot, while the laser is where the pose says.
        neighbours = self.neighbours()
        to_odom = transforms.inverse(self._motion.to_map())
        self._offered |= {
            n: transforms.moved(to_odom, np.array(at[:2])) for n, at in neighbours.items()
        }
        self._offered.setdefault(self._here, arrival[:2, 3])
        observation = self._observation(arrival, neighbours)
        panorama = self.capture.look(self._motion, arrival)
        self.unseen_views = panorama.unseen_views(observation.pose.heading)
        return replace(observation, panorama=panorama.completed())

    def _observation(self, pose: Transform, neighbours: Neighbours) -> Observation:
        pose, candidates = self._to_episode @ pose, []
        for name, (_, _, rise) in neighbours.items():
            x, y = transforms.moved(self._to_episode, self._offered[name]).tolist()
            candidates.append(Candidate(name, (x, y, rise)))
        x, y = pose[:2, 3].tolist()
        facing = Pose((x, y, 0.0), math.pi / 2 - transforms.yaw_of(pose))
        frame = self._settings.map_frame
        return Observation(self.building, self._here, facing, tuple(candidates), frame=frame)

    def neighbours(self) -> Neighbours:
        """Return the places that can be reached from here. It first finds the present place."""
        around = None if self._survey else self._surroundings()
        position = (self._motion.to_map() @ self._motion.pose())[:2, 3]
        if self._survey:
            self._here = self._here or self._survey.locate(position)
            return self._survey.neighbours(self._here, self._veto())
        assert around is not None
        self._here = self._here or self.found.locate(position, around)
        return self.found.neighbours(self._here, self._came_from, around, self._veto())

    def _surroundings(self) -> Surroundings:
        """Return the newest range data, in the map frame."""
        settings, between = self._settings, self._robot.transforms.between
        ranges = self._robot.ranges(self._motion.still_since + settings.settle)
        stamp = ranges.stamp if isinstance(ranges, Scan) else None
        # The newest localisation, as everywhere else, with the odometry of the scan's moment.
        to_map = between(settings.map_frame, settings.odom_frame)
        robot = (to_map @ between(settings.odom_frame, settings.base_frame, stamp))[:2, 3]
        if not isinstance(ranges, Scan):
            return Surroundings.from_grid(ranges, between(ranges.frame, settings.map_frame), robot)
        laser = to_map @ between(settings.odom_frame, ranges.frame, stamp)
        ends = ranges.ranges[:, None] * unit(ranges.angles)
        # The robot's own posts and cables are no obstacles, but hide what is behind them.
        from_centre = np.linalg.norm(transforms.moved(laser, ends) - robot, axis=1)
        own = np.minimum(from_centre, ranges.ranges) < settings.robot_radius
        beams = np.where(own, np.nan, ranges.ranges)
        return Surroundings.from_scan(replace(ranges, ranges=beams), laser)

    def _veto(self) -> Veto | None:
        if (costmap := self._robot.costmap()) is None:
            return None
        to_costmap = self._robot.transforms.between(costmap.frame, self._settings.map_frame)
        return lambda points: costmap.forbids(transforms.moved(to_costmap, points))
