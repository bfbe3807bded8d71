"""The pilot's graph of places in the map frame: found with a laser, or surveyed."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import HORIZON, Flags, Surroundings
from vln_tta_ros.perception.lidar.waypoints import Veto, propose_waypoints
from vln_tta_ros.runtime.pilot.settings import PilotSettings
from vln_tta_ros.storage import place_map
from vln_tta_ros.storage.connectivity import read_survey
from vln_tta_ros.storage.place_map import Place

Neighbours = Mapping[str, Position]
"""Each one's x and y, and its rise from here."""

_APART = 1.0
_THIN = 0.02  # a line of sight, for telling that no wall is between
_EXTRA_KNOWN_NEIGHBOURS = 2
_MOST_OFF_THE_MAP = 0.1  # of a survey's viewpoints, as furniture moves


class FoundPlaces:
    """The places that the laser has proposed, and their neighbours.

    A place is named after the position where it was first seen, and keeps that name.
    """

    def __init__(self, settings: PilotSettings, footprint: Footprint, file: Path | None) -> None:
        self._settings, self._footprint, self._file = settings, footprint, file
        self.places = place_map.read_places(file, settings.map_frame) if file else {}
        self._changed: dict[str, Place] = {}

    def locate(self, around: Surroundings, missed: str = "") -> str:
        """Return the known place where the robot stands, but never `missed`; or add a new one."""
        position, radius = around.origin, self._footprint.half_width
        near = [
            each for each in self._near(position, self._settings.place_radius) if each != missed
        ]
        seen = around.reaches(self._points(near), _THIN)
        # What is under the robot needs no line of sight.
        seen |= np.linalg.norm(self._points(near) - position, axis=1) <= radius
        return next((name for name, ok in zip(near, seen, strict=True) if ok), "") or self._add(
            position
        )

    def neighbours(
        self, here: str, came_from: str, around: Surroundings, veto: Veto | None
    ) -> Neighbours:
        """Return the previous place, the known neighbours that are still free, and new ones."""
        settings, place = self._settings, self.places[here]
        found = [came_from] if came_from not in ("", here) else []
        found += self._open([each for each in place.neighbours if each not in found], around, veto)
        for point in self.proposals(around, veto):
            if len(found) >= settings.most_waypoints + _EXTRA_KNOWN_NEIGHBOURS:
                break
            if (np.linalg.norm(self._points([here, *found]) - point, axis=1)[1:] < _APART).any():
                continue
            near = [each for each in self._near(point, settings.place_radius) if each != here]
            name = next(iter(self._open(near, around, veto)), "") or self._add(point)
            if name not in (here, *found):
                found.append(name)
        if set(found) != set(place.neighbours):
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
        if self._file is not None:
            self.places = place_map.merge_places(
                self._file, self._settings.map_frame, self._changed
            )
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

    def _open(self, names: list[str], around: Surroundings, veto: Veto | None) -> list[str]:
        """Keep the places that are in sight and have room. Nav2 can steer round a door post."""
        points, radius = self._points(names), self._footprint.half_width
        offsets = points - around.origin
        is_open = around.reaches(points, radius / 2) & (around.clearance(offsets) >= radius)
        is_open &= np.linalg.norm(offsets, axis=1) < HORIZON
        if veto is not None:
            is_open &= ~veto(points)
        return [name for name, ok in zip(names, is_open, strict=True) if ok]

    def _points(self, names: list[str]) -> Points:
        return np.array([(self.places[n].x, self.places[n].y) for n in names]).reshape(-1, 2)

    def _add(self, point: Points) -> str:
        x, y = (round(value, 2) + 0.0 for value in point.tolist())
        name = f"{x:.2f},{y:.2f}"
        self._changed[name] = self.places.setdefault(name, Place(*point.tolist()))
        return name


class SurveyedPlaces:
    """The places and edges of a connectivity file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._positions, self._neighbours, _ = read_survey(path)
        if not self._positions:
            raise InputError(f"{path}: includes no viewpoint. Give a graph of the robot's map.")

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

    def neighbours(self, here: str, veto: Veto | None) -> Neighbours:
        floor, neighbours = self._positions[here][2], {}
        for name in self._neighbours[here]:
            x, y, z = self._positions[name]
            if veto is None or not veto(np.array([[x, y]]))[0]:
                neighbours[name] = x, y, z - floor
        return neighbours
