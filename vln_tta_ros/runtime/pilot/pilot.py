"""The pilot: a body for the navigator, made of a camera, a laser and Nav2."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.ranges import Surroundings
from vln_tta_ros.runtime.pilot.motion import Motion
from vln_tta_ros.runtime.pilot.panorama_capture import PanoramaCapture
from vln_tta_ros.runtime.pilot.places import FoundPlaces, Neighbours, SurveyedPlaces
from vln_tta_ros.runtime.pilot.range_capture import RangeCapture
from vln_tta_ros.runtime.pilot.robot import Robot
from vln_tta_ros.runtime.pilot.settings import PilotSettings
from vln_tta_ros.runtime.settings import state_folder
from vln_tta_ros.storage.place_map import map_file
from vln_tta_ros.storage.places import temporary_building

_HALF_BLIND, _PARTLY_BLIND = math.radians(150), math.radians(20)
_NO_WAYPOINT = (
    "There is no waypoint that the robot can reach from here. Move it to open floor, and check "
    "robot_radius and the range sensor with 'vln-tta doctor'."
)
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
        is_paused: Callable[[], bool] = lambda: False,
        may_turn: bool = True,
    ) -> None:
        """Without `may_turn`, observing moves nothing, and sees only what the sensors face."""
        self._robot, self._settings, self._approves = robot, settings, approves
        self._is_paused, self._may_turn = is_paused, may_turn
        footprint = Footprint(settings.robot_radius, settings.footprint)
        self.capture = PanoramaCapture(robot, settings)
        self._ranges = RangeCapture(robot, settings, footprint)
        self.building = settings.building
        file: Path | None = map_file(state_folder(settings.state_dir), settings.building)
        if settings.map_frame == settings.odom_frame:
            # Odometry starts anew with the robot, so no earlier place can be found again.
            file, self.building = None, temporary_building(settings.building)
        graph = Path(settings.graph).expanduser()
        self._survey = SurveyedPlaces(graph) if settings.graph else None
        self.found = FoundPlaces(settings, footprint, None if self._survey else file)
        self.unseen_views: list[int] = []
        self.failure = ""
        """Why the last blocked waypoint was not reached."""
        self._here = self._came_from = ""
        self._missed = ""  # the waypoint that the robot has just failed to reach
        self._offered: dict[str, Points] = {}  # in the odom frame, where they were seen to be free

    def answer(self, request: BodyRequest) -> BodyResponse:
        """Carry out a request. On `Cancelled` or a `VlnTtaError`, the robot's goal is cancelled."""
        waypoint = request.waypoint
        if waypoint is None:
            self.begin()
            return BodyResponse(Outcome.ARRIVED, self._observe(needs_waypoint=True))
        outcome = self._travel(waypoint)
        if waypoint.decision.stop and self._here:  # nothing is decided there, so it need not look
            return BodyResponse(outcome, self._observation(self._motion.pose(), {}))
        return BodyResponse(outcome, self._observe(needs_waypoint=outcome is Outcome.ARRIVED))

    def begin(self) -> None:
        self._motion = Motion(self._robot, self._settings, self._is_paused)
        self._to_episode = self._motion.to_map()
        self._here, self._came_from, self._missed, self._offered = "", "", "", {}
        if self._survey:
            self._check_survey(self._survey)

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
                self._here, self._came_from, self.failure = "", "", self._motion.failure
                self._missed = "" if self._motion.is_at(self._offered[place]) else place
                return Outcome.BLOCKED
            self._here, self._came_from = place, self._here
        return Outcome.ARRIVED

    def _observe(self, needs_waypoint: bool = False) -> Observation:
        arrival = self._motion.pose()
        neighbours = self.neighbours()
        if needs_waypoint and not neighbours:
            raise Cancelled(_NO_WAYPOINT, EndReason.NO_WAYPOINT)
        to_odom = transforms.inverse(self._motion.to_map())
        self._offered |= {
            n: transforms.moved(to_odom, np.array(at[:2])) for n, at in neighbours.items()
        }
        self._offered.setdefault(self._here, arrival[:2, 3])
        observation = self._observation(arrival, neighbours)
        panorama = self.capture.look(self._motion, arrival, self._may_turn)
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
        if self._survey:
            self._here = self._here or self._survey.locate(self._map_position(), self._missed)
            return self._survey.neighbours(self._here, self._ranges.veto())
        around = self._ranges.begin(self._motion)
        if self._may_turn and self._must_turn(around):
            around = self._ranges.turn_round(self._motion)
        self._here = self._here or self.found.locate(around, self._missed)
        return self.found.neighbours(self._here, self._came_from, around, self._ranges.veto())

    def _must_turn(self, around: Surroundings) -> bool:
        if around.blind_angle >= _HALF_BLIND:
            return True
        is_partly_blind = around.blind_angle >= _PARTLY_BLIND
        return is_partly_blind and not len(self.found.proposals(around, self._ranges.veto()))

    def _map_position(self) -> Points:
        return (self._motion.to_map() @ self._motion.pose())[:2, 3]

    def _check_survey(self, survey: SurveyedPlaces) -> None:
        floor_map = self._robot.floor_map()
        if grid := floor_map or self._robot.costmap():
            to_grid = self._robot.transforms.between(grid.frame, self._settings.map_frame)
            survey.check_fits(grid, to_grid, is_whole=floor_map is not None)
