"""The navigator's eyes: remembering key frames, searching them, and looking on arrival."""

import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vln_tta_ros.core.key_frame import Floor, KeyFrame
from vln_tta_ros.core.transforms import planar, yaw_of
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.sightings.arrival import CloseLook, RoomLook, look_closely, look_round
from vln_tta_ros.memory.sightings.building_sightings import BuildingSightings
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.phrases import Phrases
from vln_tta_ros.memory.sightings.rivals import THINGS
from vln_tta_ros.memory.sightings.shots import shot_of
from vln_tta_ros.memory.sightings.store import SightingStore
from vln_tta_ros.memory.sightings.stored_views import has_stored_vectors
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.perception.camera.images import small_jpeg
from vln_tta_ros.perception.camera.sight_lines import squares_of
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions

if TYPE_CHECKING:
    from vln_tta_ros.perception.encoders.image_model import ImageModel

_FACE_FIELD = math.pi / 2, math.pi / 2
_PICTURE_BYTES = 8000


class Sight:
    """Holds the image model and one building's sightings. Any thread may call it."""

    def __init__(
        self, state: Path, options: EncoderOptions, pictures_mb: float | None, adapts: bool = True
    ) -> None:
        """Without `pictures_mb` it only reads, and changes no file. The model loads when needed."""
        self._buildings = Buildings(state)
        self._options = options
        self._pictures_mb = pictures_mb
        self._adapts = adapts
        self._present: BuildingSightings | None = None
        self._lock = threading.RLock()
        self.catch_up: Callable[[], object] = lambda: None
        """Waits for key frames that another thread is still remembering."""

    def prepare(self, words: bool = True) -> None:
        """Load the image tower now, so that no request need, and with `words` the text tower."""
        with self._lock:
            thing = self._phrases["thing" if words else THINGS[0]]  # a common thing is cached
            if self._options.device != "cpu":  # a GPU's first run is slow
                thing.score(self._model.embed_pictures([np.zeros((8, 8, 3), np.uint8)]))

    def store(self, building: str) -> SightingStore:
        """Return a building's file. Without localisation, it does not outlast this process."""
        state = Path(self._scratch.name) if is_temporary(building) else self._buildings.state
        return SightingStore(sightings_file(state, building), 1e6 * (self._pictures_mb or 0))

    def may_know(self, building: Building) -> bool:
        """Return whether a building may have sightings, without loading the model."""
        is_present = self._present is not None and self._present.building.name == building.name
        return is_present or self.store(building.name).path.exists() or has_stored_vectors(building)

    @contextmanager
    def reading(self, building: str, floor: Floor | None = None) -> Iterator[BuildingSightings]:
        """Lend a building's sightings to the calling thread, and note its floor if it is given."""
        with self._lock:
            if self._present is None or self._present.building.name != building:
                may_repair = self._pictures_mb is not None
                own = self._buildings[building], self.store(building)
                self._present = BuildingSightings(*own, self._phrases, may_repair)
                self._present.adapts = self._adapts
            self._present.floor = floor or self._present.floor
            self._present.refresh()
            yield self._present

    def remember(self, frame: KeyFrame, heading: float | None = None, seen_at: float = 0.0) -> None:
        """Store what a key frame shows, as of now unless `seen_at` says when.

        With the `heading` that the view encoder gets for the same panorama, the two share the work.
        """
        with self.reading(frame.building, frame.floor) as sightings:
            frame = replace(frame, floor=sightings.floor)
        if frame.is_panorama:
            heading = math.pi / 2 - yaw_of(frame.pose) if heading is None else heading
            pictures, tokens = self._model.faces(frame.pixels, heading)
            poses = [
                frame.pose @ planar(0, 0, heading - n * math.pi / 2) for n in range(len(pictures))
            ]
            parts = [
                KeyFrame("", pose, _FACE_FIELD, each)
                for pose, each in zip(poses, pictures, strict=True)
            ]
            vectors = self._model.windows(tokens)
        else:
            parts = squares_of(frame)
            vectors = self._model.embed_pictures([part.pixels for part in parts])
        shots = [
            shot_of(part, frame, own, self._phrases)
            for part, own in zip(parts, vectors, strict=True)
        ]
        jpegs = [small_jpeg(part.pixels, _PICTURE_BYTES) for part in parts]
        with self.reading(frame.building) as sightings:
            sightings.add_look(shots, jpegs, seen_at or time.time())

    def look_closely(self, frames: Sequence[KeyFrame], target: Numbers, noun: str) -> CloseLook:
        """Score what the camera shows towards a point."""
        with self._lock:
            phrase = self._phrases[noun]
        return look_closely(frames, target, phrase, self._model.embed_pictures)

    def look_round(self, frames: Sequence[KeyFrame], noun: str) -> RoomLook:
        """Score what the camera shows as a room."""
        with self._lock:
            phrase = self._phrases.room(noun)
        return look_round(frames, phrase, self._model.embed_pictures)

    @cached_property
    def _model(self) -> "ImageModel":
        from vln_tta_ros.perception.encoders.image_model import shared_image_model

        return shared_image_model(self._options)

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self._model.embed_texts, self._model.checkpoint.fingerprint)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="vln-tta-")
