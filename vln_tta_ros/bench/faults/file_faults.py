"""Faults of storage: truncated files, and full or read-only disks."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

from vln_tta_ros.bench.faults.graph_testbed import GraphTestbed, version_used
from vln_tta_ros.bench.faults.mounts import mounted
from vln_tta_ros.bench.faults.restartable_nodes import require
from vln_tta_ros.core.errors import RunError

_WAITS = "waits for the disk"


def _cut(testbed: GraphTestbed, path: Path) -> None:
    os.truncate(path, testbed.rng.randrange(max(path.stat().st_size - 1, 1)))
    testbed.spoilt.add(path.name)


def _cut_bag(testbed: GraphTestbed) -> None:
    with testbed.nodes.holding("adapter"):  # so that it has yet to read the newest
        testbed.follow()
        entries = testbed.journal.entries()
        entry = testbed.rng.choice([entries[-1], testbed.rng.choice(entries)])
        _cut(testbed, testbed.rng.choice(sorted(entry.path.iterdir())))
        testbed.spoilt.add(entry.path.name)


def _weights_file(testbed: GraphTestbed, version: int) -> Path:
    [path] = testbed.store.folder.glob(f"weights-{version:08d}.*")
    return path


def _cut_new_weights(testbed: GraphTestbed) -> None:
    version = testbed.update().version
    _cut(testbed, _weights_file(testbed, version))
    require(version_used(testbed.follow()) < version, "Half a file of weights was used.")


def _cut_commit(testbed: GraphTestbed) -> None:
    testbed.nodes.kill("adapter")
    manifest, folder = testbed.store.manifest(), testbed.store.folder
    assert manifest is not None, "the first audit has led to a commit"
    weights = _weights_file(testbed, manifest.weights.version)
    path = testbed.rng.choice([weights, *folder.glob("methods-*"), folder / "manifest.json"])
    _cut(testbed, path)
    if path == weights:
        testbed.nodes.restart("navigator")
        testbed.rejoin()
        require(version_used(testbed.follow()) != manifest.weights.version, "Half a file was used.")
    testbed.follow()
    testbed.nodes.restart("adapter")


def _cut_places(testbed: GraphTestbed) -> None:
    _cut(testbed, testbed.state / "places.sqlite")


@contextmanager
def _full(testbed: GraphTestbed) -> Iterator[None]:
    """There is room for a few episodes at most, and for no weights."""
    ballast, room = testbed.state / "ballast", testbed.rng.choice([0, 5_000, 60_000, 300_000])
    ballast.write_bytes(bytes(shutil.disk_usage(testbed.state).free - room))
    try:
        yield
    finally:
        ballast.unlink()


def _read_only(testbed: GraphTestbed) -> AbstractContextManager[None]:
    return mounted(testbed.state, "--bind", "-o", "ro", str(testbed.state))


def _disk(
    broken: Callable[[GraphTestbed], AbstractContextManager[None]], testbed: GraphTestbed
) -> None:
    nodes, before = testbed.nodes, testbed.nodes.said(_WAITS)
    with ExitStack() as stack:
        with nodes.holding("adapter"):  # so that it has something to write
            held = testbed.follow()
            stack.enter_context(broken(testbed))
        nodes.wait(lambda: nodes.said(_WAITS) > before, "The adapter does not name the disk.")
        for _ in range(testbed.rng.randint(1, 4)):
            try:
                testbed.follow()
            except RunError as error:
                require("disk" in str(error), f"The navigator does not name the disk. {error}")
    testbed.verdict(held)


FAULTS: dict[str, Callable[[GraphTestbed], None]] = {
    "cut-bag": _cut_bag,
    "cut-new-weights": _cut_new_weights,
    "cut-commit": _cut_commit,
    "cut-places": _cut_places,
    "full-disk": partial(_disk, _full),
    "read-only-disk": partial(_disk, _read_only),
}
