"""The pilot: a body for the navigator, made of a camera, a laser and Nav2."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome, Waypoint
from vln_tta_ros.core.errors import InputError, SensorError, describe_error
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.key_frame import Floor, KeyFrame
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.roadmap import Point, Roadmap, spot_name
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.entry import enter_roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.memory.sightings.floor import floor_of
from vln_tta_ros.memory.stores.places import temporary_building
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.ranges import Surroundings
from vln_tta_ros.pilot.docking import dock
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.key_frames import KeyFrameChooser
from vln_tta_ros.pilot.motion import Motion, check_pose
from vln_tta_ros.pilot.panorama_capture import PanoramaCapture
from vln_tta_ros.pilot.places import FoundPlaces, Neighbours, SurveyedPlaces
from vln_tta_ros.pilot.range_capture import RangeCapture
from vln_tta_ros.pilot.roadmap_source import MappedFloor, RoadmapSource
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.pilot.shortcuts import goal_indices
from vln_tta_ros.storage.state import state_folder

_HALF_BLIND = math.radians(150)
_PARTLY_BLIND = math.radians(20)
_FACING_TOLERANCE = math.radians(2)
_OFF_THE_FLOOR = 0.25  # metres by which a named pose may be too near to a wall
_NO_WAYPOINT = (
    "There is no waypoint that the robot can reach from here. Move it to open floor, and check "
    "robot_radius, the localisation and the range sensor with 'vln-tta doctor'."
)
_log = logging.getLogger(__name__)


class Pilot:
    """Answers the navigator's requests: it drives to waypoints, and observes.

    An episode's frame is the map frame at its start, fixed to the odometry from then on. So it does
    not jump, and still agrees with the places of earlier episodes. A glance follows the map.
    """

    _motion: Motion
    _to_episode: Transform
    _next_places: Neighbours

    def __init__(
        self,
        robot: Robot,
        settings: PilotSettings,
        approves: Callable[[Waypoint], bool] = lambda waypoint: True,
        is_paused: Callable[[], bool] = lambda: False,
        may_turn: bool = True,
        announce: Callable[[str], None] | None = None,
    ) -> None:
        """Without `may_turn`, observing moves nothing, and sees only what the sensors face."""
        self._robot = robot
        self._settings = settings
        self._approves = approves
        self._is_paused = is_paused
        self._may_turn = may_turn
        self._pose_only = False
        self._glances = False
        footprint = Footprint(settings.robot_radius, settings.footprint)
        self.capture = PanoramaCapture(robot, settings)
        self._chooser = KeyFrameChooser(has_one_pinhole=self.capture.camera.turns_robot)
        self._radius = footprint.half_width
        self.floor: Floor | None = None
        """The map's floor, or without a map the costmap's, as of the last `refresh_roadmap`."""
        self._floor_of: FreeSpace | None = None
        self._floor_anchor: PlanarTransform | None = None
        self._ranges = RangeCapture(robot, settings, footprint)
        # Odometry starts anew with the robot, so without localisation no place can be found again.
        is_localised = settings.map_frame != settings.odom_frame
        self.building = settings.building if is_localised else temporary_building(settings.building)
        building = Buildings(state_folder(settings.state_dir))[self.building]
        self._building = building
        self._survey = SurveyedPlaces(Path(settings.graph).expanduser()) if settings.graph else None
        stores_places = is_localised and not self._survey
        self.found = FoundPlaces(settings, footprint, building if stores_places else None)
        self._roadmap_source: RoadmapSource | None = None
        if settings.wants_roadmap:
            self._roadmap_source = RoadmapSource(
                robot, settings, footprint.half_width, building, announce
            )
        self.unseen_views: list[int] = []
        self.failure = ""
        """Why the last blocked waypoint was not reached."""
        self._here = ""
        self._came_from = ""
        self._missed = ""  # the waypoint that the robot has just failed to reach
        self._offered: dict[str, Points] = {}  # in the odom frame, where they were seen to be free
        self._unseen: dict[str, Point] = {}  # of those, the ones that no look has shown, on the map

    @property
    def roadmap(self) -> Roadmap | None:
        """The surveyed graph, or the map's roadmap as of the last `refresh_roadmap`."""
        if self._survey:
            return self._survey.roadmap
        return self._floor.roadmap if self._floor else None

    @property
    def known_places(self) -> Mapping[str, Point]:
        """The positions of the places in the map frame, which a route may name."""
        if self.roadmap:
            return self.roadmap.places
        return {name: (each.x, each.y) for name, each in self.found.places.items()}

    @property
    def _floor(self) -> MappedFloor | None:
        return self._roadmap_source.floor if self._roadmap_source else None

    def refresh_roadmap(self, builds: bool = True) -> None:
        """Bring the building up to date with the robot's map and, if it `builds`, the roadmap."""
        if not self._roadmap_source:
            return
        known, self.floor = self.floor, None  # no key frame is placed on a map that is refused
        self._roadmap_source.refresh(builds)
        space = self._floor.space if self._floor else None
        if space and builds and (known is None or space is not self._floor_of):
            self.floor, self._floor_of = floor_of(space), space
            self._floor_anchor = self._building.anchor()
        elif not space or self._floor_anchor == self._building.anchor():
            self.floor = known

    def key_frames(self) -> Sequence[KeyFrame]:
        """Return key frames of the present drive, if any are due. It waits for nothing."""
        robot, settings = self._robot, self._settings
        if not settings.remember_drives or self.floor is None or robot.charger.is_docked():
            return ()

        def take() -> list[KeyFrame]:
            frames = self.capture.camera.key_frames(robot.newest_pictures(), self.building)
            return [replace(frame, floor=self.floor) for frame in frames]

        try:
            check_pose(robot, settings)
            return self._chooser.choose(map_pose(robot.transforms, settings), take)
        except (SensorError, InputError):  # the next look reports what is wrong
            return ()

    def answer(self, request: BodyRequest) -> BodyResponse:
        """Carry out a request. On `Cancelled` or a `VlnTtaError`, the robot's goal is cancelled."""
        waypoint = request.waypoint
        if waypoint is None:
            self.begin(request.pose_only, request.glance)
            return self._response(Outcome.ARRIVED, self._observe(needs_waypoint=True))
        self._motion.check_limits()
        outcome = self._carry_out(waypoint)
        if self._glances:
            self._follow_map()
        decision = waypoint.decision
        if (decision.stop or decision.dock) and self._here:  # nothing is decided there
            return self._response(outcome, self._observation(self._motion.pose(), {}))
        is_at_a_thing = self._glances and self._here not in self.known_places
        needs_waypoint = outcome is Outcome.ARRIVED and not is_at_a_thing
        return self._response(outcome, self._observe(needs_waypoint))

    def begin(self, pose_only: bool = False, glances: bool = False) -> None:
        """Begin an episode. `BodyRequest` explains its two kinds."""
        self._pose_only = pose_only
        self._glances = glances
        self._motion = Motion(
            self._robot,
            self._settings,
            self._is_paused,
            needs_camera=not pose_only,
            is_on_dock=self._robot.charger.is_docked(),
        )
        self._reset_frame()
        if self._survey:
            self._check_survey(self._survey)
        self.refresh_roadmap()
        if not self._floor and not pose_only:
            self._take_costmap_as_floor()

    def end(self) -> None:
        """End an episode, and store the places that it has found."""
        try:
            self.found.save()
        except (OSError, InputError) as error:
            _log.warning("The map of places cannot be saved. %s", describe_error(error))

    def to_map(self) -> Transform:
        """Return the transform from the episode's frame to the map frame."""
        return self._motion.to_map() @ transforms.inverse(self._to_episode)

    def _reset_frame(self) -> None:
        self._to_episode = self._motion.to_map()
        self._here = ""
        self._came_from = ""
        self._missed = ""
        self._offered = {}
        self._unseen = {}

    def _follow_map(self) -> None:
        """Keep the episode's frame on the map's, in which the navigator has placed what it saw."""
        self._to_episode = self._motion.to_map()
        self._offered = {self._here: self._motion.pose()[:2, 3]} if self._here else {}
        self._unseen = {}

    def _take_costmap_as_floor(self) -> None:
        grid = self._robot.floor_map() or self._robot.costmap()
        tree, frame = self._robot.transforms, self._settings.map_frame
        if grid and tree.has(frame, grid.frame):
            grid = replace(grid, origin=tree.between(frame, grid.frame) @ grid.origin)
            self.floor = floor_of(FreeSpace(grid, self._radius))

    def _response(self, outcome: Outcome, observation: Observation) -> BodyResponse:
        return BodyResponse(
            outcome,
            observation,
            f"The last goal failed: {self.failure}." if outcome is Outcome.BLOCKED else "",
            docked=self._motion.is_on_dock,
            battery_low=self._robot.charger.is_battery_low(),
        )

    def _carry_out(self, waypoint: Waypoint) -> Outcome:
        decision = waypoint.decision
        if decision.dock:
            return self._dock(waypoint)
        if decision.undock:
            return self._undock(waypoint)
        if self._motion.is_on_dock and (decision.turn or decision.route):
            return Outcome.REJECTED  # Nav2 would scrape the robot off its dock
        if decision.turn:
            return self._turn(waypoint)
        if not self._offer_route(waypoint):
            return Outcome.REJECTED
        if decision.route and not self._approves(waypoint):
            return Outcome.REJECTED
        return self._travel(waypoint)

    def _offer_route(self, waypoint: Waypoint) -> bool:
        """Find each place of a route in the odom frame. Return False if one is unknown."""
        hops = waypoint.decision.route
        route = [hop.place for hop in hops]
        self._offer_known_ways(route)
        if hops and hops[-1].between_places:
            spot = hops[-1].position[:2]
            to_odom = transforms.inverse(self._to_episode)
            self._offered[route[-1]] = transforms.moved(to_odom, np.array(spot))
            self._unseen[route[-1]] = spot
        return set(route) <= self._offered.keys()

    def _travel(self, waypoint: Waypoint) -> Outcome:
        decision = waypoint.decision
        route = [hop.place for hop in decision.route]
        self._motion.limits.plan(len(route), self._metres_over(route))
        done = 0
        for index in self._goal_indices(route):
            place = route[index]
            ends_here = index or decision.stop or decision.dock or self._glances
            has_heading = index == len(route) - 1 and ends_here
            yaw = self._odom_yaw(waypoint) if has_heading else None
            failure = self._drive(route[done : index + 1], yaw)
            if failure:
                self._here = ""
                self._came_from = ""
                self.failure = failure
                self._missed = "" if self._motion.is_at(self._offered[place]) else place
                return Outcome.BLOCKED
            self._came_from = route[index - 1] if index else self._here
            self._here = place
            done = index + 1
        return Outcome.ARRIVED

    def _dock(self, waypoint: Waypoint) -> Outcome:
        charger = self._robot.charger
        if self._motion.is_on_dock:
            return Outcome.ARRIVED
        if not charger.can_dock():
            return Outcome.REJECTED
        if not self._approves(waypoint):
            raise Cancelled("The docking was refused.", Code.NOT_APPROVED)
        must_lead = charger.needs_lead() and self._offer_route(waypoint)
        if must_lead and self._travel(waypoint) is Outcome.BLOCKED:
            return Outcome.BLOCKED
        return self._outcome_of(dock(charger, self._motion))

    def _undock(self, waypoint: Waypoint) -> Outcome:
        if not self._motion.is_on_dock:
            return Outcome.ARRIVED
        if not self._approves(waypoint):
            return Outcome.REJECTED
        has_left = self._motion.undock()
        if has_left:
            self._reset_frame()  # only now is the localisation sure to be running
        return self._outcome_of(has_left)

    def _turn(self, waypoint: Waypoint) -> Outcome:
        yaw = self._odom_yaw(waypoint)
        if abs(wrap(yaw - transforms.yaw_of(self._motion.pose()))) <= _FACING_TOLERANCE:
            return Outcome.ARRIVED
        if not self._approves(waypoint):
            return Outcome.REJECTED
        return self._outcome_of(self._motion.face(yaw))

    def _outcome_of(self, has_succeeded: bool) -> Outcome:
        self.failure = self._motion.failure
        return Outcome.ARRIVED if has_succeeded else Outcome.BLOCKED

    def _odom_yaw(self, waypoint: Waypoint) -> float:
        return math.pi / 2 - waypoint.pose.heading - transforms.yaw_of(self._to_episode)

    def _goal_indices(self, route: list[str]) -> Sequence[int]:
        """Without a roadmap, or with obstacles that Nav2 does not see, each place is a goal."""
        settings = self._settings
        if len(route) < 2 or self._floor is None or settings.cloud_topic or settings.goal_topic:
            return range(len(route))
        path = [self._here, *route]
        to_map = self._motion.to_map()
        ends = {name: _point(transforms.moved(to_map, self._offered[name])) for name in path}
        straight = bool(settings.keepout_file or settings.roadmap_file)
        indices = goal_indices(path, ends, self._next_places, self._floor, straight)
        return [index - 1 for index in indices]

    def _offer_known_ways(self, route: list[str]) -> None:
        """Let a route go on over known ways to places that were not offered, as a tour's does."""
        for here, there in pairwise([self._here, *route]):
            if there not in self._offered and here in self._offered and self._has_way(here, there):
                to_odom = transforms.inverse(self._motion.to_map())
                self._offered[there] = transforms.moved(to_odom, np.array(self.known_places[there]))
                self._unseen[there] = self.known_places[there]

    def _has_way(self, one: str, other: str) -> bool:
        if self.roadmap:
            return other in self.roadmap.neighbours.get(one, ())
        places = self.found.places
        directions = [(one, other), (other, one)]
        return any(start in places and end in places[start].neighbours for start, end in directions)

    def _metres_over(self, places: list[str]) -> float:
        positions = [self._offered[place] for place in places]
        return length_of(np.array([self._motion.pose()[:2, 3], *positions]))

    def _drive(self, places: list[str], yaw: float | None) -> str:
        """Drive to the last of these offered places. Return why the robot is not there, or ''.

        The costmap is left to Nav2, as a mark there may be stale until the robot comes near.
        """
        place = places[-1]
        if place in self._unseen:
            # No look has checked it, and the odometry drifts on a long route.
            point = np.array(self._unseen[place])
            to_odom = transforms.inverse(self._motion.to_map())
            self._offered[place] = transforms.moved(to_odom, point)
            if self._floor and self._floor.space.nearest_room(point, _OFF_THE_FLOOR) is None:
                return "the map has no room for the robot there, or a keep-out zone"
        self._motion.drive(self._offered[place], yaw, self._metres_over(places), len(places))
        return self._motion.failure

    def _observe(self, needs_waypoint: bool = False) -> Observation:
        if self._motion.is_on_dock:
            return self._observe_on_dock()
        arrival = self._motion.pose()
        neighbours = self.neighbours()
        self._next_places = neighbours
        if needs_waypoint and not neighbours and not self._pose_only:
            raise Cancelled(_NO_WAYPOINT, Code.NO_WAYPOINT)
        to_odom = transforms.inverse(self._motion.to_map())
        for name, position in neighbours.items():
            self._offered[name] = transforms.moved(to_odom, np.array(position[:2]))
            self._unseen.pop(name, None)
        self._offered.setdefault(self._here, arrival[:2, 3])
        observation = self._observation(arrival, neighbours)
        return self._with_panorama(observation, arrival, self._may_turn)

    def _observe_on_dock(self) -> Observation:
        """Offer no waypoint, and take a picture only if the camera is on."""
        self._here = spot_name(*self._motion.map_position().tolist())
        pose = self._motion.pose()
        observation = self._observation(pose, {})
        try:
            return self._with_panorama(observation, pose, may_turn=False)
        except SensorError:
            return observation

    def _with_panorama(self, seen: Observation, arrival: Transform, may_turn: bool) -> Observation:
        if self._pose_only:
            return seen
        camera = self.capture.camera
        if self._glances and camera.glances:
            frames = self.capture.glance(self._motion, self.building)
        else:
            panorama = self.capture.look(self._motion, arrival, may_turn)
            self.unseen_views = panorama.unseen_views(seen.pose.heading)
            pixels = panorama.completed()
            seen = replace(seen, panorama=pixels)
            frames = [camera.panorama_frame(pixels, self._motion.to_map() @ arrival, self.building)]
        self._chooser.note(self._motion.to_map() @ self._motion.pose())
        return replace(seen, key_frames=tuple(replace(each, floor=self.floor) for each in frames))

    def _observation(self, pose: Transform, neighbours: Neighbours) -> Observation:
        pose = self._to_episode @ pose
        candidates = []
        for name, (_, _, rise) in neighbours.items():
            x, y = transforms.moved(self._to_episode, self._offered[name]).tolist()
            candidates.append(Candidate(name, (x, y, rise)))
        x, y = pose[:2, 3].tolist()
        facing = Pose((x, y, 0.0), math.pi / 2 - transforms.yaw_of(pose))
        return Observation(
            self.building,
            self._here,
            facing,
            tuple(candidates),
            frame=self._settings.map_frame,
            between_places=self._here not in self.known_places,
        )

    def neighbours(self) -> Neighbours:
        """Return the places that can be reached from here. It first finds the present place."""
        if self._survey:
            self._here = self._here or self._survey.locate(
                self._motion.map_position(), self._missed
            )
            return self._survey.neighbours(self._here)
        if self._floor:
            return self._roadmap_neighbours(self._floor)
        around = self._ranges.begin(self._motion)
        if self._may_turn and not self._pose_only and self._must_turn(around):
            around = self._ranges.turn_round(self._motion)
        self._here = self._here or self.found.locate(around, self._missed)
        if around.blind_angle >= math.tau:  # a laser that sees nothing confirms no remembered way
            return {}
        return self.found.neighbours(self._here, self._came_from, around, self._ranges.veto())

    def _roadmap_neighbours(self, floor: MappedFloor) -> Neighbours:
        """Return the roadmap's next places, whatever the costmap says: a mark may be stale."""
        space, roadmap = floor
        if self._here in roadmap.places:
            names: Sequence[str] = roadmap.neighbours[self._here]
        else:
            place, names = enter_roadmap(roadmap, space, self._motion.map_position(), self._missed)
            self._here = self._here or place
        points = np.array([roadmap.places[name] for name in names]).reshape(-1, 2)
        is_open = np.ones(len(names), bool)
        if self._settings.cloud_topic:  # table tops are on no map
            around = self._ranges.begin(self._motion)
            is_open &= around.clearance(points - around.origin) >= space.radius
        return {name: (*roadmap.places[name], 0.0) for name in compress(names, is_open)}

    def _must_turn(self, around: Surroundings) -> bool:
        if around.blind_angle >= _HALF_BLIND:
            return True
        is_partly_blind = around.blind_angle >= _PARTLY_BLIND
        return is_partly_blind and not len(self.found.proposals(around, self._ranges.veto()))

    def _check_survey(self, survey: SurveyedPlaces) -> None:
        floor_map = self._robot.floor_map()
        grid = floor_map or self._robot.costmap()
        if grid:
            to_grid = self._robot.transforms.between(grid.frame, self._settings.map_frame)
            survey.check_fits(grid, to_grid, is_whole=floor_map is not None)


def _point(point: Points) -> Point:
    return float(point[0]), float(point[1])
