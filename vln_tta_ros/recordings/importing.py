"""Adding what a recording shows to a building's sightings."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.memory.alignment.carrying import follow_map
from vln_tta_ros.memory.alignment.comparison import UnclearMap, compare_maps
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.sightings.floor import floor_of
from vln_tta_ros.memory.sightings.store import Note
from vln_tta_ros.navigator.encoder_loading import sight_options
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.navigator.sight import Sight
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.sensor_messages import read_grid
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.recordings.key_frames import Playback
from vln_tta_ros.recordings.recording import Recording
from vln_tta_ros.recordings.topics import Topics

_PROGRESS = "import"
_FIRST_DATE = 1e9  # an earlier time is a simulator's
_log = logging.getLogger(__name__)


class Imported(NamedTuple):
    """What an import has done."""

    key_frames: int
    damaged: int
    was_resumed: bool


def import_recording(
    recording: Recording,
    topics: Topics,
    building: Building,
    grid: Grid | None,
    settings: tuple[PilotSettings, NavigatorSettings],
    report: Callable[[float], object],
) -> Imported:
    """Remember a recording's key frames, from where an earlier import of it has stopped.

    `grid` is its map, if it holds none. `report` gets the seconds that have been read.
    """
    pilot, navigator = settings
    playback = Playback(recording, topics, pilot)
    eyes = sight_options(navigator, CAPTIONS) or EncoderOptions()
    sight = Sight(building.state, eyes, navigator.pictures_mb)
    store, name = sight.store(building.name), f"{recording.identity} {topics.camera}"
    earlier = store.note(_PROGRESS, name)
    placement = None
    count = 0
    for seconds, frames in playback.key_frames(after=earlier.record if earlier else -1.0):
        for frame in frames:
            placement = placement or _placement(recording, topics, building, grid, pilot)
            to_building, floor = placement
            placed = replace(frame, pose=to_building.matrix @ frame.pose, floor=floor)
            sight.remember(placed, seen_at=seconds if seconds > _FIRST_DATE else time.time())
            store.replace_note(_PROGRESS, Note(name, seconds))
            count += 1
        report(seconds - recording.start)
    return Imported(count, playback.damaged, earlier is not None)


def _placement(
    recording: Recording,
    topics: Topics,
    building: Building,
    grid: Grid | None,
    pilot: PilotSettings,
) -> tuple[PlanarTransform, Floor | None]:
    """Return the transform from the recording's map to the building's, and the floor on that."""
    grid = grid or _last_grid(recording, topics.map)
    kept = building.floor_map()
    by = PlanarTransform()
    if grid and kept and not building.is_empty():
        try:
            comparison = compare_maps(grid, kept)
        except UnclearMap as error:
            raise InputError(
                f"{recording.path}: is of another map than '{building.name}'. {error} Import it "
                "with another --building."
            ) from error
        by = comparison.transform if comparison.has_moved else by
    elif grid:  # the pilot will compare this map with its own
        follow_map(building, grid, _log.warning)
    grid = grid or kept
    if grid is None:
        if topics.depth:
            return by, None
        raise InputError(
            f"{recording.path}: holds neither a map nor depth, so what its pictures show cannot "
            "be placed. Name the map that it was recorded on with --map."
        )
    floor = floor_of(FreeSpace(grid, pilot.robot_radius, _last_grid(recording, topics.keep_out)))
    return by, replace(floor, origin=by.matrix @ floor.origin)


def _last_grid(recording: Recording, topic: str) -> Grid | None:
    message = recording.last(topic)
    return read_grid(message, is_costmap=False) if message else None
