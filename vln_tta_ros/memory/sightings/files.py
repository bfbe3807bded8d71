"""Where the sightings lie: `sightings/<building>.sqlite` in a state folder."""

from pathlib import Path

from vln_tta_ros.storage import files

_FOLDER = "sightings"


def sightings_files(state: Path) -> list[Path]:
    """Return the file of each building that has sightings."""
    return sorted((state / _FOLDER).glob("*.sqlite"))


def sightings_file(state: Path, building: str) -> Path:
    """Return the path of a building's file, which may not exist yet."""
    return state / _FOLDER / f"{files.safe_name(building)}.sqlite"
