"""The pilot's graph of places in the map frame: found with a laser, or surveyed."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.ranges import HORIZON, Surroundings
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


class FoundPlaces:
    """The places that the laser has proposed, and their neighbours.

    A place is named after the position where it was first seen, and keeps that name.
    """

    def __init__(self, settings: PilotSettings, file: Path | None) -> None:
        self._settings, self._file = settings, file
        self.places = place_map.read_places(file, settings.map_frame) if file else {}
        self._changed: dict[str, Place] = {}

    def locate(self, position: Points, around: Surroundings) -> str:
        """Return the known place at this position, or add a new one."""
        near = self._near(position, self._settings.place_radius)
        seen = around.reaches(self._points(near), _THIN)
        # What is under the robot needs no line of sight.
        seen |= np.linalg.norm(self._points(near) - position, axis=1) <= self._settings.robot_radius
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
        for point in propose_waypoints(
            around, settings.robot_radius, settings.most_waypoints, veto
        ):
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
        points, radius = self._points(names), self._settings.robot_radius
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
        self._positions, self._neighbours, _ = read_survey(path)
        if not self._positions:
            raise InputError(f"{path}: includes no viewpoint. Give a graph of the robot's map.")

    def locate(self, position: Points) -> str:
        return min(self._positions, key=lambda n: np.linalg.norm(position - self._positions[n][:2]))

    def neighbours(self, here: str, veto: Veto | None) -> Neighbours:
        floor, neighbours = self._positions[here][2], {}
        for name in self._neighbours[here]:
            x, y, z = self._positions[name]
            if veto is None or not veto(np.array([[x, y]]))[0]:
                neighbours[name] = x, y, z - floor
        return neighbours
