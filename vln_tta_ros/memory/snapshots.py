"""The automatic snapshots of a building: archives in `snapshots/<building>/` of a state folder."""

import logging
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.memory.archive import write_archive
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.storage import files

DAILY = "daily"
_KEPT = 3  # of the daily ones, and as many of the others
_DAY_SECONDS = 24 * 3600
_log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    """A snapshot's file, which is named `<number>_<occasion>.zip`."""

    number: int
    """It counts up, as a robot's clock may not."""
    occasion: str
    path: Path

    def describe(self) -> str:
        """Return its number, its local time and its occasion."""
        taken = datetime.fromtimestamp(self.path.stat().st_mtime, timezone.utc).astimezone()
        return f"snapshot {self.number} ({taken:%Y-%m-%d %H:%M}, {self.occasion})"


def buildings_with_snapshots(state: Path) -> list[str]:
    """Return the buildings that have any. All else of them may be lost."""
    return sorted({unquote(path.parent.name) for path in state.glob("snapshots/*/*.zip")})


def list_snapshots(building: Building) -> list[Snapshot]:
    """Return a building's snapshots, the newest first."""
    found = []
    for path in _folder(building).glob("*.zip"):
        number, _, occasion = path.stem.partition("_")
        if number.isdecimal():
            found.append(Snapshot(int(number), occasion.replace("-", " "), path))
    return sorted(found, reverse=True)


def take_snapshot(building: Building, occasion: str = DAILY) -> None:
    """Take a snapshot, and drop the oldest. A daily one waits a day after any other.

    A failure is logged, and raises nothing.
    """
    try:
        earlier = list_snapshots(building)
        age = abs(time.time() - earlier[0].path.stat().st_mtime) if earlier else _DAY_SECONDS
        is_due = occasion != DAILY or age >= _DAY_SECONDS
        if is_due and not is_temporary(building.name) and not building.is_empty():
            with building.locked():
                _write_snapshot(building, occasion)
    except (InputError, OSError) as error:
        _log.warning("No snapshot of '%s' is taken. %s", building.name, describe_error(error))


def _write_snapshot(building: Building, occasion: str) -> None:
    folder = _folder(building)
    folder.mkdir(parents=True, exist_ok=True)
    files.remove_partials(folder)
    number = 1 + max((each.number for each in list_snapshots(building)), default=0)
    path = folder / f"{number}_{occasion.replace(' ', '-')}.zip"
    write_archive(path, building.name, Contents.of(building))
    is_daily = occasion == DAILY
    alike = [each for each in list_snapshots(building) if (each.occasion == DAILY) == is_daily]
    for each in alike[_KEPT:]:
        each.path.unlink()


def _folder(building: Building) -> Path:
    return building.state / "snapshots" / files.safe_name(building.name)
