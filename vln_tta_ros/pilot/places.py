"""The pilot's graph of places in the map frame: found with a laser, or surveyed."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.roadmap import place_name, roadmap_of_graph, spot_name
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.stores.place_map import Place
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import HORIZON, Flags, Surroundings
from vln_tta_ros.perception.lidar.waypoints import Veto, propose_waypoints
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.connectivity import read_survey

Neighbours = Mapping[str, Position]
"""Each one's x and y, and its rise from here."""

_SPACING = 1.5  # metres from a place, within which no other is added unless a wall is between
_SAMPLES_BETWEEN, _BETWEEN_WALLS = 16, 0.08
_THIN = 0.02  # a line of sight, for telling that no wall is between
_EXTRA_KNOWN_NEIGHBOURS = 2
_MOST_OFF_THE_MAP = 0.1  # of a survey's viewpoints, as furniture moves


class FoundPlaces:
    """The places that the laser has proposed, and their neighbours.

    A place is named after the position where it was first seen, and keeps that name.
    """

    def __init__(
        self, settings: PilotSettings, footprint: Footprint, building: Building | None
    ) -> None:
        """Without a `building`, the places are not stored."""
        self._settings = settings
        self._footprint = footprint
        self._building = building
        self.places = building.laser_places(settings.map_frame) if building else {}
        self._changed: dict[str, Place] = {}
        self._to_first_map = building.anchor().inverse() if building else PlanarTransform()

    def locate(self, around: Surroundings, missed: str = "") -> str:
        """Return the known place where the robot stands, but never `missed`.

        Between known places it adds none, and returns the id of the spot.
        """
        position, radius = around.origin, self._footprint.half_width
        near = [
            each for each in self._near(position, self._settings.place_radius) if each != missed
        ]
        seen = around.reaches(self._points(near), _THIN)
        # What is under the robot needs no line of sight.
        seen |= np.linalg.norm(self._points(near) - position, axis=1) <= radius
        if seen.any():
            return near[int(seen.argmax())]
        if self._open(self._near(position, _SPACING), around, None):
            return spot_name(*position.tolist())
        return self._add(position)

    def neighbours(
        self, here: str, came_from: str, around: Surroundings, veto: Veto | None
    ) -> Neighbours:
        """Return the previous place, the known neighbours that are still free, and new ones."""
        place = self.places.get(here) or Place(*around.origin.tolist())
        found = [came_from] if came_from != here and came_from in self.places else []
        known = [each for each in self._known_neighbours(here, place) if each not in found]
        in_sight, with_room = self._open(known, around, veto), self._with_room(known, around, veto)
        # A way that both its ends have offered stays, though a door post may hide it from here.
        found += [
            each
            for each in with_room
            if each in in_sight
            or (each in place.neighbours and here in self.places[each].neighbours)
        ]
        for point in self.proposals(around, veto):
            if len(found) >= self._settings.most_waypoints + _EXTRA_KNOWN_NEIGHBOURS:
                break
            if self._standing_for(found, point, around):
                continue
            near = [each for each in self._near(point, _SPACING) if each != here]
            near = self._standing_for(self._open(near, around, veto), point, around)
            if (name := next(iter(near), "") or self._add(point)) not in (here, *found):
                found.append(name)
        if here in self.places and set(found) != set(place.neighbours):
            place.neighbours, self._changed[here] = found, place
        return {name: (self.places[name].x, self.places[name].y, 0.0) for name in found}

    def proposals(self, around: Surroundings, veto: Veto | None) -> Points:
        """Return new waypoints. A polygon gets those where it can turn, if there are any."""
        footprint = self._footprint
        propose = partial(
            propose_waypoints, around, footprint.half_width, self._settings.most_waypoints
        )
        if footprint.is_round:
            return propose(veto)

        def where(fits: Callable[[Surroundings, Points], Flags]) -> Points:
            return propose(lambda points: ~fits(around, points) | (veto(points) if veto else False))

        turnable = where(footprint.can_turn)
        return turnable if len(turnable) else where(footprint.nose_fits)

    def save(self) -> None:
        """Store the changed places, and take in those that other robots have found."""
        if self._building is not None:
            self.places = self._building.add_laser_places(self._settings.map_frame, self._changed)
        self._changed = {}

    def _near(self, point: Points, radius: float) -> list[str]:
        """Return the places within a radius: visited ones first, then by distance."""
        x, y = point.tolist()
        near = [
            (not each.neighbours, distance, name)
            for name, each in self.places.items()
            if abs(each.x - x) <= radius
            and (distance := np.hypot(each.x - x, each.y - y)) <= radius
        ]
        return [name for *_, name in sorted(near)]

    def _known_neighbours(self, here: str, place: Place) -> list[str]:
        """Return a place's neighbours, and the places that have it as a neighbour."""
        near = self._near(np.array([place.x, place.y]), HORIZON)
        others = [each for each in near if here in self.places[each].neighbours]
        return list(dict.fromkeys([*place.neighbours, *others]))

    def _standing_for(self, names: list[str], point: Points, around: Surroundings) -> list[str]:
        """Keep the places that make a new one at this point needless: near, and in its sight."""
        points = self._points(names)
        gaps = np.linalg.norm(points - point, axis=1)
        between = np.linspace(points, np.broadcast_to(point, points.shape), _SAMPLES_BETWEEN)
        is_clear = (around.clearance(between - around.origin) >= _BETWEEN_WALLS).all(0)
        is_near = (gaps <= self._settings.place_radius) | (is_clear & (gaps <= _SPACING))
        return [name for name, ok in zip(names, is_near, strict=True) if ok]

    def _with_room(self, names: list[str], around: Surroundings, veto: Veto | None) -> list[str]:
        points = self._points(names)
        offsets = points - around.origin
        has_room = around.clearance(offsets) >= self._footprint.half_width
        has_room &= np.linalg.norm(offsets, axis=1) < HORIZON
        if veto is not None:
            has_room &= ~veto(points)
        return [name for name, ok in zip(names, has_room, strict=True) if ok]

    def _open(self, names: list[str], around: Surroundings, veto: Veto | None) -> list[str]:
        """Keep the places that are in sight and have room. Nav2 can steer round a door post."""
        names = self._with_room(names, around, veto)
        in_sight = around.reaches(self._points(names), self._footprint.half_width / 2)
        return [name for name, ok in zip(names, in_sight, strict=True) if ok]

    def _points(self, names: list[str]) -> Points:
        return np.array([(self.places[n].x, self.places[n].y) for n in names]).reshape(-1, 2)

    def _add(self, point: Points) -> str:
        name = place_name(*self._to_first_map.point(*point.tolist()))  # no moved place's id
        self._changed[name] = self.places.setdefault(name, Place(*point.tolist()))
        return name


class SurveyedPlaces:
    """The places and edges of a connectivity file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._positions, self._neighbours, _ = read_survey(path)
        if not self._positions:
            raise InputError(f"{path}: includes no viewpoint. Give a graph of the robot's map.")
        self.roadmap = roadmap_of_graph(self._positions, self._neighbours)

    def check_fits(self, grid: Grid, to_grid: Transform, is_whole: bool) -> None:
        """Refuse a graph that is off the free space. A costmap may show only part of the map."""
        points = transforms.moved(to_grid, np.array([at[:2] for at in self._positions.values()]))
        if not is_whole and (shown := grid.contains(points)).any():
            points = points[shown]
        if (off := int((~grid.is_free(points)).sum())) > _MOST_OFF_THE_MAP * len(points):
            raise InputError(
                f"{self._path}: {off} of {len(points)} viewpoints are not on the map's free space. "
                "Give a graph of this floor, with its positions in the map frame."
            )

    def locate(self, position: Points, missed: str = "") -> str:
        """Return the nearest place, other than `missed`."""
        return min(
            self._positions,
            key=lambda n: (n == missed, math.dist(position, self._positions[n][:2])),
        )

    def neighbours(self, here: str) -> Neighbours:
        """Return the places that the graph joins to this one."""
        floor = self._positions[here][2]
        neighbours = {}
        for name in self._neighbours[here]:
            x, y, z = self._positions[name]
            neighbours[name] = (x, y, z - floor)
        return neighbours
