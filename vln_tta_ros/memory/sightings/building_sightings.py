"""One building's sightings: kept in step with their file, and with the building's map."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.sightings.coverage import Coverage
from vln_tta_ros.memory.sightings.floor import floor_of
from vln_tta_ros.memory.sightings.index import SightingIndex
from vln_tta_ros.memory.sightings.phrases import Phrases
from vln_tta_ros.memory.sightings.rooms import recognise_rooms
from vln_tta_ros.memory.sightings.shots import Shot
from vln_tta_ros.memory.sightings.store import SightingStore
from vln_tta_ros.memory.sightings.stored_views import shots_of_places

T = TypeVar("T")
_USUAL_RADIUS = 0.22
_log = logging.getLogger(__name__)


class BuildingSightings:
    """Holds the index of one building. Use it from one thread at a time."""

    def __init__(
        self, building: Building, store: SightingStore, phrases: Phrases, may_repair: bool
    ) -> None:
        self.building = building
        self.store = store
        self.phrases = phrases
        self.index = SightingIndex()
        self.floor: Floor | None = None
        self.adapts = True
        """Whether the looks on arrival are kept, and correct later searches."""
        self._may_repair = may_repair
        self._coverage: Coverage | None = None
        self._rooms: tuple[int, list[PlaceMatch]] = -1, []
        self._source: tuple[PlanarTransform, int] | None = None

    @property
    def coverage(self) -> Coverage | None:
        """What can be seen on the floor, if that is known."""
        if self.floor and (self._coverage is None or self._coverage.floor is not self.floor):
            self._coverage = Coverage(self.floor)
        return self._coverage

    def refresh(self) -> None:
        """Take in what other processes have changed."""
        ids = set(self.with_repair(lambda: self.store.ids(self.phrases.model)))
        anchor = self.building.anchor()
        source = anchor, self.store.path.stat().st_ino if ids else 0
        if source != self._source:
            self._source = source
            self._start_again()
        self.index.remove([each for each in self.index.shots if each > 0 and each not in ids])
        for shot in self.store.shots(sorted(ids - self.index.shots.keys())):
            self.index.add(shot.moved(anchor.matrix))

    def add_look(self, shots: Sequence[Shot], pictures: Sequence[bytes], seen_at: float) -> None:
        """Store the shots of one look, in place of those that were taken from the same poses."""
        self.refresh()
        replaced = self.index.replaced_by(shots)
        # A recording may be older than what the robot has seen since.
        if any(self.index.shots[each].seen_at > seen_at for each in replaced):
            return
        to_anchor = self.building.anchor().inverse().matrix
        stored = [replace(shot.moved(to_anchor), seen_at=seen_at) for shot in shots]
        self.with_repair(
            lambda: self.store.add_look(self.phrases.model, stored, pictures, replaced)
        )
        self.refresh()

    def rooms(self) -> list[PlaceMatch]:
        """Return a point in each room that the camera has recognised."""
        if self._rooms[0] != self.index.revision:
            self._rooms = self.index.revision, recognise_rooms(self.index, self.phrases)
        return self._rooms[1]

    def seen_places(self, places: Mapping[str, Point], metres: float) -> dict[str, Point]:
        """Return those of the places within so many metres of which a picture was taken."""
        eyes = KDTree(self.index.poses[1][:, :2])
        gaps = eyes.query(np.reshape(list(places.values()), (-1, 2)))[0]
        return dict(compress(places.items(), gaps <= metres))

    def with_repair(self, action: Callable[[], T]) -> T:
        """Use the store. If its file is damaged, save what can be saved, and try again."""
        try:
            return action()
        except CorruptFileError:
            if not self._may_repair:
                raise
        _log.warning(self.store.repair())
        return action()

    def _start_again(self) -> None:
        self.index = SightingIndex(self.index.revision + 1, self.store.path.parent)
        self._coverage = None
        if self.floor is None and (grid := self.building.floor_map()):
            self.floor = floor_of(FreeSpace(grid, _USUAL_RADIUS))
        for shot in shots_of_places(self.building, self.floor, self.phrases):
            self.index.add(shot)
