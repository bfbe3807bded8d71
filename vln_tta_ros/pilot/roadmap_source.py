"""The pilot's roadmap, which follows the robot's map as that is edited or made again."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError, VlnTtaError, describe_error
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.alignment.carrying import REMEDY, follow_map
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.floor_area import check_floor_area
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.matching import check_matches, check_unmoved, drivable_part
from vln_tta_ros.memory.stores.roadmaps import read_roadmap
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings

_log = logging.getLogger(__name__)


class MappedFloor(NamedTuple):
    """A map's free space and its roadmap."""

    space: FreeSpace
    roadmap: Roadmap


class RoadmapSource:
    """Builds the roadmap of the map, and stores it. Places that are still valid keep their ids."""

    def __init__(
        self,
        robot: Robot,
        settings: PilotSettings,
        radius: float,
        building: Building,
        announce: Callable[[str], None] | None = None,
    ) -> None:
        self._robot = robot
        self._settings = settings
        self._radius = radius
        self._building = building
        self._announce = announce or _log.warning
        frame = settings.map_frame
        self._map, self._keep_out = (
            read_map(Path(name).expanduser(), frame) if name else None
            for name in (settings.map_file, settings.keepout_file)
        )
        own = Path(settings.roadmap_file).expanduser()
        self._given = (own, read_roadmap(own, frame)[0]) if settings.roadmap_file else None
        self._source: object = None  # the maps that `floor` was made from
        self.floor: MappedFloor | None = None

    def refresh(self, builds: bool = True) -> None:
        """Bring the building up to date with the map and, if it `builds`, `floor` too.

        Without a map, both stay as they are.
        """
        if (grid := self._in_map_frame(self._map or self._robot.floor_map())) is None:
            if self._given and self.floor is None:
                raise InputError("'roadmap_file' needs the map. Publish it, or set map_file.")
            return
        keep_out = self._in_map_frame(self._keep_out or self._robot.keep_out())
        checksum = _checksum(self._radius, grid, keep_out)
        if (checksum, self._building.map_revision()) == self._source:
            return
        if not self._given:
            check_floor_area(grid, keep_out)
        space = FreeSpace(grid, self._radius, keep_out)
        unmasked = space if keep_out is None else FreeSpace(grid, self._radius)
        # Of the explored ground, so that a stored roadmap that covers more is built again.
        built_from = _checksum(self._radius, space.explored.grid, keep_out)
        is_related = self._follow(unmasked, space.explored.grid, built_from)
        if not builds:
            return
        revision = self._building.map_revision()
        if self._given:
            check_matches(self._given[1], unmasked, self._given[0], "Give a graph of this map.")
            roadmap = drivable_part(self._given[1], space)
            if not roadmap.places:
                raise InputError(f"{self._given[0]}: no node has room for the robot. Move them.")
        else:
            roadmap = self._build(space, built_from, is_related)
        self.floor, self._source = MappedFloor(space, roadmap), (checksum, revision)
        _log.info("The roadmap has %d places.", len(roadmap.places))

    def _follow(self, space: FreeSpace, explored: Grid, checksum: str) -> bool:
        """Put the building on this map. Return False if its earlier places mean nothing there."""
        building = self._building
        self._source = None
        earlier, built_from = self._earlier()
        try:
            is_related = True
            if building.floor_map() is None and built_from != checksum:
                is_related = self._check_without_map(earlier, space)
            is_related &= follow_map(building, explored, self._announce)
        except (VlnTtaError, OSError) as error:
            building.note_refusal(describe_error(error))
            raise
        building.note_refusal("")
        return is_related

    def _check_without_map(self, earlier: Roadmap, space: FreeSpace) -> bool:
        """Check the places, as no map is kept. An empty building accepts any map."""
        has_roadmap = self._building.file(Store.ROADMAP).exists()
        source = self._building.file(Store.ROADMAP if has_roadmap else Store.LASER_PLACES)
        try:
            check_unmoved(earlier, space, source, REMEDY)
        except InputError:
            if not self._building.is_empty():
                raise
            return False
        return True

    def _earlier(self) -> tuple[Roadmap, str]:
        """Return the stored roadmap and its map's checksum, or else the laser's visited places."""
        frame = self._settings.map_frame
        stored = self._building.roadmap(frame)
        if stored:
            return stored
        found = self._building.laser_places(frame)
        return Roadmap({name: (at.x, at.y) for name, at in found.items() if at.neighbours}, []), ""

    def _build(self, space: FreeSpace, checksum: str, is_related: bool) -> Roadmap:
        earlier, built_from = self._earlier()
        if built_from == checksum:
            return earlier
        kept = earlier.places if is_related else None
        roadmap = build_roadmap(space, kept, anchor=self._building.anchor())
        try:
            self._building.save_roadmap(roadmap, self._settings.map_frame, checksum)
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
