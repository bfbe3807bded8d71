"""The ways that the robot really drove. The journal has only the places that it reached."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from vln_tta_ros.core.errors import CorruptFileError, InputError, describe_error
from vln_tta_ros.storage import files

Point = tuple[float, float]
FORMAT_VERSION = 1
_KEPT = 100
_MAX_POINTS = 200
_log = logging.getLogger(__name__)


class Tracks:
    """The tracks of the newest episodes, in `tracks.json`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "tracks.json"

    def read(self) -> dict[str, list[Point]]:
        """Return the tracks by their episodes' ids."""
        try:
            return self._read()
        except InputError as error:
            _log.warning("Past errands are shown without their tracks. %s", error)
            return {}

    def add(self, tracks: Mapping[str, Sequence[Point]]) -> None:
        """Store further tracks, thinned out. A failing disk raises nothing."""
        try:
            kept = self._read()
            for episode, track in tracks.items():
                step = math.ceil(len(track) / _MAX_POINTS)
                kept[episode] = [*track[:-1:step], track[-1]]
            self._write(dict(list(kept.items())[-_KEPT:]))
        except (InputError, OSError) as error:
            _log.warning("An errand's track is not stored. %s", describe_error(error))

    def remove(self, episodes: Collection[str]) -> None:
        """Forget the tracks of deleted episodes."""
        tracks = self.read()
        if not tracks.keys().isdisjoint(episodes):
            self._write({each: tracks[each] for each in tracks if each not in episodes})

    def _write(self, tracks: Mapping[str, Sequence[Point]]) -> None:
        stored = {"format_version": FORMAT_VERSION, "tracks": tracks}
        files.write_json(self._path, stored, indent=None)

    def _read(self) -> dict[str, list[Point]]:
        if not self._path.exists():
            return {}
        stored = files.read_versioned_json(self._path, FORMAT_VERSION)
        try:
            tracks = stored["tracks"].items()
            return {episode: [(float(x), float(y)) for x, y in track] for episode, track in tracks}
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise CorruptFileError(f"{self._path}: is damaged. Remove it.") from error
