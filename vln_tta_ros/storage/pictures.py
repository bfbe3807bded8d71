"""The pictures that the robot was asked to take: `pictures/` in a state folder."""

from pathlib import Path

from vln_tta_ros.core import limits
from vln_tta_ros.storage import files


def save_picture(state: Path, name: str, jpeg: bytes) -> Path:
    """Store a picture that only this user can open. None is ever deleted to make room."""
    folder = state / "pictures"
    folder.mkdir(mode=0o700, exist_ok=True)
    count = sum(1 for _ in folder.glob("*.jpg")) + 1
    limits.check(count, limits.PICTURES, f"pictures for {folder}", "Move some out of it.")
    path = folder / f"{files.safe_name(name)}.jpg"
    files.write_atomically(path, jpeg)
    return path
