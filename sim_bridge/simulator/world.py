"""The graph simulator."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_COUNT, VIEW_STEP, view_angles
from vln_tta_ros.core.observation import Observation, Pixels, Pose, SeenObject, ViewFeatures
from vln_tta_ros.core.protocols import Task


class ViewSource(Protocol):
    """A source of view features or panoramas for each viewpoint."""

    def look(self, building: str, place: str, heading: float) -> ViewFeatures | Pixels: ...


class Objects(Protocol):
    """A source of the objects that are visible at each viewpoint."""

    def at(self, building: str, place: str) -> tuple[SeenObject, ...]: ...


class TurnedViewSource:
    """Rotates another source by whole views, like a camera mounted too far to the right."""

    def __init__(self, view_source: ViewSource, columns: int) -> None:
        self._view_source, self._columns = view_source, columns

    def look(self, building: str, place: str, heading: float) -> ViewFeatures | Pixels:
        seen = self._view_source.look(building, place, heading + self._columns * VIEW_STEP)
        if not isinstance(seen, ViewFeatures):
            return seen
        views = range(VIEW_COUNT)
        return seen.reordered(
            [v - v % VIEW_COLUMNS + (v + self._columns) % VIEW_COLUMNS for v in views]
        )


class GraphWorld:
    """A `World` on graphs. The agent stands on a viewpoint, and faces one of the 36 views."""

    def __init__(
        self, graphs: Mapping[str, Graph], view_source: ViewSource, objects: Objects | None = None
    ) -> None:
        self._graphs, self.view_source, self._objects = graphs, view_source, objects

    def graph(self, building: str) -> Graph:
        return self._graphs[building]

    def objects_at(self, building: str, place: str) -> tuple[SeenObject, ...]:
        return self._objects.at(building, place) if self._objects else ()

    def start(self, task: Task) -> Observation:
        column = math.floor(task.heading % math.tau / VIEW_STEP + 0.5) % VIEW_COLUMNS
        return self.observe(task.building, task.start, VIEW_COLUMNS + column)

    def move(self, origin: Observation, place: str) -> Observation:
        index = [candidate.place for candidate in origin.candidates].index(place)
        return self.observe(origin.building, place, origin.candidate_views[index])

    def observe(self, building: str, place: str, view: int) -> Observation:
        graph = self._graphs[building]
        pose = Pose(graph.seen_position(place), *view_angles(view))
        seen = self.view_source.look(building, place, pose.heading)
        views, panorama = (seen, None) if isinstance(seen, ViewFeatures) else (None, seen)
        objects = self.objects_at(building, place)
        candidates = graph.candidates(place)
        return Observation(building, place, pose, candidates, views, panorama, objects=objects)


class CachedWorld(GraphWorld):
    """A `GraphWorld` that caches every observation, without a bound, for training."""

    def __init__(
        self, graphs: Mapping[str, Graph], view_source: ViewSource, objects: Objects | None = None
    ) -> None:
        super().__init__(graphs, view_source, objects)
        self._views: dict[tuple[str, str], ViewFeatures | None] = {}
        self._observations: dict[tuple[str, str, int], Observation] = {}

    def observe(self, building: str, place: str, view: int) -> Observation:
        key = (building, place, view)
        if key not in self._observations:
            seen = super().observe(*key)
            # One copy of a place's features, whichever way the agent faces.
            views = self._views.setdefault((building, place), seen.views)
            self._observations[key] = replace(seen, views=views)
        return self._observations[key]
