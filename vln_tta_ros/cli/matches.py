"""Printing the matches of a search, and saving their pictures."""

import argparse
import math
import zlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from vln_tta_ros.cli import flags
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.storage import files

_FIELDS = ("place", "name", "x", "y", "yaw", "score")


def add_pictures_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pictures", type=flags.path, metavar="DIR", help="save the pictures there"
    )


def save_picture(folder: Path | None, name: str, jpeg: bytes) -> str:
    """Save a picture under a name that its contents end, so that no other is replaced."""
    if folder is None or not jpeg:
        return ""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{zlib.crc32(jpeg):08x}.jpg"
    files.write_atomically(path, jpeg)
    return str(path)


def match_rows(matches: Sequence[PlaceMatch], pictures: Path | None) -> list[dict[str, Any]]:
    """Return the matches as plain data. With a folder, save their pictures in it."""
    rows = []
    for number, match in enumerate(matches, 1):
        row = {field: getattr(match, field) for field in _FIELDS}
        if seen := match.sighting:
            date = datetime.fromtimestamp(round(seen.seen_at)).astimezone()
            row["thing"] = list(seen.position)
            row["last_seen"] = date.isoformat() if seen.seen_at else ""
            row["picture"] = save_picture(pictures, f"match-{number}", seen.picture)
        rows.append(row)
    return rows


def match_line(row: dict[str, Any]) -> str:
    """Return one of those rows as a line."""
    if "thing" in row:
        x, y, z = row["thing"]
        when = row["last_seen"][:16].replace("T", " ") or "on an earlier tour"
        about = f"({x:.1f}, {y:.1f}), {z:.1f} m up, last seen {when}  {row['picture']}"
    else:
        pose = f"({row['x']:.1f}, {row['y']:.1f}), facing {math.degrees(row['yaw']):.0f} degrees"
        about = f"{pose}  {row['name'] or row['place']}"
    return flags.printable(f"{row['score']:4.0%}  {about}".rstrip())
