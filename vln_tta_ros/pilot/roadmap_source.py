"""The pilot's roadmap, which follows the robot's map as that is edited."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.floor_area import check_floor_area
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.matching import check_matches, drivable_part
from vln_tta_ros.memory.stores.place_map import Place
from vln_tta_ros.memory.stores.roadmaps import read_roadmap
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings

_OTHER_MAP = "Load that building's map, or name another building. What is stored is unchanged."
_log = logging.getLogger(__name__)


class MappedFloor(NamedTuple):
    """A map's free space and its roadmap."""

    space: FreeSpace
    roadmap: Roadmap


class RoadmapSource:
    """Builds the roadmap of the map, and stores it. Places that are still valid keep their ids."""

    def __init__(
        self, robot: Robot, settings: PilotSettings, radius: float, building: Building
    ) -> None:
        self._robot = robot
        self._settings = settings
        self._radius = radius
        self._building = building
        frame = settings.map_frame
        self._map, self._keep_out = (
            read_map(Path(name).expanduser(), frame) if name else None
            for name in (settings.map_file, settings.keepout_file)
        )
        own = Path(settings.roadmap_file).expanduser()
        self._given = (own, read_roadmap(own, frame)[0]) if settings.roadmap_file else None
        self._checksum = ""
        self.floor: MappedFloor | None = None

    def refresh(self, laser_places: Mapping[str, Place]) -> None:
        """Bring `floor` up to date with the map. Without a map, it stays as it is."""
        if (grid := self._in_map_frame(self._map or self._robot.floor_map())) is None:
            if self._given and self.floor is None:
                raise InputError("'roadmap_file' needs the map. Publish it, or set map_file.")
            return
        keep_out = self._in_map_frame(self._keep_out or self._robot.keep_out())
        if (checksum := _checksum(self._radius, grid, keep_out)) == self._checksum:
            return
        if not self._given:
            check_floor_area(grid, keep_out)
        space = FreeSpace(grid, self._radius, keep_out)
        unmasked = space if keep_out is None else FreeSpace(grid, self._radius)
        if self._given:
            check_matches(self._given[1], unmasked, self._given[0], "Give a graph of this map.")
            roadmap = drivable_part(self._given[1], space)
            if not roadmap.places:
                raise InputError(f"{self._given[0]}: no node has room for the robot. Move them.")
        else:
            # Of the explored ground, so that a stored roadmap that covers more is built again.
            built_from = _checksum(self._radius, space.explored.grid, keep_out)
            roadmap = self._build(space, unmasked, built_from, laser_places)
        self.floor, self._checksum = MappedFloor(space, roadmap), checksum
        _log.info("The roadmap has %d places.", len(roadmap.places))

    def _build(
        self, space: FreeSpace, unmasked: FreeSpace, checksum: str, found: Mapping[str, Place]
    ) -> Roadmap:
        frame = self._settings.map_frame
        stored = self._building.roadmap(frame)
        if stored:
            earlier, built_from = stored
            if built_from == checksum:
                return earlier
        else:  # the places that the laser has led to have memories too
            earlier = Roadmap({n: (at.x, at.y) for n, at in found.items() if at.neighbours}, [])
        source = self._building.file(Store.ROADMAP if stored else Store.LASER_PLACES)
        check_matches(earlier, unmasked, source, _OTHER_MAP)
        roadmap = build_roadmap(space, earlier.places)
        try:
            self._building.save_roadmap(roadmap, frame, checksum)
        except OSError as error:
            _log.warning("The roadmap cannot be saved. %s", describe_error(error))
        return roadmap

    def _in_map_frame(self, grid: Grid | None) -> Grid | None:
        if grid is None or grid.frame == (frame := self._settings.map_frame):
            return grid
        origin = self._robot.transforms.between(frame, grid.frame) @ grid.origin
        return replace(grid, frame=frame, origin=origin)


def _checksum(radius: float, *grids: Grid | None) -> str:
    digest = hashlib.sha256(f"{radius:.3f}".encode())
    for grid in filter(None, grids):
        # Rounded, as a message holds the resolution in single precision.
        numbers = *grid.cells.shape, grid.resolution, *grid.origin.ravel().tolist()
        digest.update(repr([round(each, 4) + 0.0 for each in numbers]).encode())
        digest.update(grid.cells.tobytes())
    return digest.hexdigest()
