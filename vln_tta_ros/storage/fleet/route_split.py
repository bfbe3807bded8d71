"""Which routes a robot trains on, and which it holds back: `fleet/routes.json`."""

import math
from collections.abc import Iterable
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
MOST_HELD_BACK = 32
_HELD_BACK_EVERY = 5
_PARTS = ("trained", "held_back")


def hold_back(folder: Path, routes: Iterable[str]) -> set[str]:
    """Return the routes that judge a new policy, of these, which are given oldest first.

    A fifth are held back, from the second route on. The choice is stored, because a route that
    has been trained on can never judge. Past the limit, the oldest that was held back trains.
    """
    path, present = folder / "routes.json", dict.fromkeys(routes)
    stored = _read(path)
    trained, held = ([each for each in stored[part] if each in present] for part in _PARTS)
    known = {*trained, *held}
    for route in (each for each in present if each not in known):
        wanted = math.ceil(len(trained) / (_HELD_BACK_EVERY - 1))
        is_renewal = len(held) >= MOST_HELD_BACK and len(trained) % _HELD_BACK_EVERY == 0
        if len(held) < min(wanted, MOST_HELD_BACK) or is_renewal:
            held.append(route)
        else:
            trained.append(route)
        if len(held) > MOST_HELD_BACK:
            trained.append(held.pop(0))
    split = {"trained": trained, "held_back": held}
    if split != stored:
        folder.mkdir(parents=True, exist_ok=True)
        files.write_json(path, {"format_version": FORMAT_VERSION, **split})
    return set(held)


def _read(path: Path) -> dict[str, list[str]]:
    if not path.exists():
        return {part: [] for part in _PARTS}
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    split = {part: stored.get(part) for part in _PARTS}
    if not all(isinstance(e, list) and all(isinstance(n, str) for n in e) for e in split.values()):
        raise InputError(f"{path}: damaged. Remove it to divide the routes anew.")
    return split
