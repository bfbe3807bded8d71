"""Files that are cut short, and disks that take no more."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

from sim_bridge.nodes.faults.crew import require
from sim_bridge.nodes.faults.graph_arena import GraphArena, version_used
from sim_bridge.nodes.faults.mounts import mounted
from vln_tta_ros.core.errors import RunError

_WAITS = "waits for the disk"


def _cut(arena: GraphArena, path: Path) -> None:
    os.truncate(path, arena.chance.randrange(max(path.stat().st_size - 1, 1)))
    arena.spoilt.add(path.name)


def _cut_bag(arena: GraphArena) -> None:
    with arena.crew.holding("adapter"):  # so that it has yet to read the newest
        arena.follow()
        entries = arena.journal.entries()
        entry = arena.chance.choice([entries[-1], arena.chance.choice(entries)])
        _cut(arena, arena.chance.choice(sorted(entry.path.iterdir())))
        arena.spoilt.add(entry.path.name)


def _weights_file(arena: GraphArena, version: int) -> Path:
    [path] = arena.store.folder.glob(f"weights-{version:08d}.*")
    return path


def _cut_new_weights(arena: GraphArena) -> None:
    version = arena.update().version
    _cut(arena, _weights_file(arena, version))
    require(version_used(arena.follow()) < version, "Half a file of weights was used.")


def _cut_commit(arena: GraphArena) -> None:
    arena.crew.kill("adapter")
    manifest, folder = arena.store.manifest(), arena.store.folder
    assert manifest is not None, "the first audit has led to a commit"
    weights = _weights_file(arena, manifest.weights.version)
    path = arena.chance.choice([weights, *folder.glob("methods-*"), folder / "manifest.json"])
    _cut(arena, path)
    if path == weights:
        arena.crew.restart("navigator")
        arena.rejoin()
        require(version_used(arena.follow()) != manifest.weights.version, "Half a file was used.")
    arena.follow()
    arena.crew.restart("adapter")


def _cut_places(arena: GraphArena) -> None:
    _cut(arena, arena.state / "places.sqlite")


@contextmanager
def _full(arena: GraphArena) -> Iterator[None]:
    """There is room for a few episodes at most, and for no weights."""
    ballast, room = arena.state / "ballast", arena.chance.choice([0, 5_000, 60_000, 300_000])
    ballast.write_bytes(bytes(shutil.disk_usage(arena.state).free - room))
    try:
        yield
    finally:
        ballast.unlink()


def _read_only(arena: GraphArena) -> AbstractContextManager[None]:
    return mounted(arena.state, "--bind", "-o", "ro", str(arena.state))


def _disk(broken: Callable[[GraphArena], AbstractContextManager[None]], arena: GraphArena) -> None:
    crew, before = arena.crew, arena.crew.said(_WAITS)
    with ExitStack() as stack:
        with crew.holding("adapter"):  # so that it has something to write
            held = arena.follow()
            stack.enter_context(broken(arena))
        crew.wait(lambda: crew.said(_WAITS) > before, "The adapter does not name the disk.")
        for _ in range(arena.chance.randint(1, 4)):
            try:
                arena.follow()
            except RunError as error:
                require("disk" in str(error), f"The navigator does not name the disk. {error}")
    arena.verdict(held)


FAULTS: dict[str, Callable[[GraphArena], None]] = {
    "cut-bag": _cut_bag,
    "cut-new-weights": _cut_new_weights,
    "cut-commit": _cut_commit,
    "cut-places": _cut_places,
    "full-disk": partial(_disk, _full),
    "read-only-disk": partial(_disk, _read_only),
}
