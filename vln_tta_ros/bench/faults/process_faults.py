"""Killed, missing and doubled nodes."""

import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from vln_tta_ros.bench.faults.graph_testbed import GraphTestbed
from vln_tta_ros.bench.faults.restartable_nodes import PATIENCE, require
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.navigator.weights_subscriber import NO_ADAPTER

Child = subprocess.Popen[bytes]


def _kill(name: str, writing: bool, testbed: GraphTestbed) -> None:
    victim, delay = testbed.nodes.children[name], testbed.rng.uniform(0, 0.5)
    drafts = testbed.state / "journal/.scratch" if name == "navigator" else testbed.store.folder
    pattern = "*" if name == "navigator" else ".*.partial"

    def strike() -> None:
        try:
            time.sleep(delay)
            if writing:
                _catch(victim, partial(_holds, drafts, pattern))
        finally:
            victim.kill()

    if name == "adapter":
        del testbed.nodes.children[name]  # no episode may fail for it
    with ThreadPoolExecutor(1) as pool:
        struck = pool.submit(strike)
        try:
            while not struck.done():
                testbed.follow()
        except RunError:
            if name == "adapter" or victim.poll() is None:
                raise
        struck.result()
    victim.wait()
    testbed.nodes.restart(name)
    testbed.rejoin()


def _holds(folder: Path, pattern: str) -> bool:
    try:
        return any(folder.glob(pattern))
    except FileNotFoundError:  # the node has just removed the folder
        return False


def _catch(child: Child, is_writing: Callable[[], bool]) -> None:
    """Stop a node in the middle of a write."""
    deadline, status = time.monotonic() + PATIENCE, Path(f"/proc/{child.pid}/stat")
    while time.monotonic() < deadline:
        if is_writing():
            child.send_signal(signal.SIGSTOP)
            while status.read_text().rpartition(")")[2].split()[0] not in "TZ":
                time.sleep(0.001)
            if is_writing():
                return
            child.send_signal(signal.SIGCONT)
        time.sleep(0.0002)
    raise RunError("The node was never caught writing.")


def _no_adapter(testbed: GraphTestbed) -> None:
    nodes, before = testbed.nodes, testbed.nodes.said(NO_ADAPTER)
    nodes.kill("adapter")

    def says_so() -> bool:
        time.sleep(2)
        testbed.follow()
        return nodes.said(NO_ADAPTER) > before

    nodes.wait(says_so, "The navigator does not say that the adapter is gone.")
    nodes.restart("adapter")


def _two_adapters(testbed: GraphTestbed) -> None:
    nodes, before = testbed.nodes, testbed.nodes.said("another adapter")
    second = nodes.launch("adapter")
    testbed.follow()
    nodes.wait(lambda: second.poll() is not None, "A second adapter runs on the same folder.")
    require(second.returncode and nodes.said("another adapter") > before, "It gave no reason.")


FAULTS: dict[str, Callable[[GraphTestbed], None]] = {
    "kill-navigator": partial(_kill, "navigator", False),
    "kill-navigator-writing": partial(_kill, "navigator", True),
    "kill-adapter": partial(_kill, "adapter", False),
    "kill-adapter-writing": partial(_kill, "adapter", True),
    "no-adapter": _no_adapter,
    "two-adapters": _two_adapters,
}
