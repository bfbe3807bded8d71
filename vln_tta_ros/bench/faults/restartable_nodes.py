"""Node processes that can be killed and restarted, with a timeout on every wait."""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sim_bridge.nodes.node_processes import NodeProcesses
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics

PATIENCE = 90
_ATTEMPT_SECONDS = 10
_SIGNS_OF_LIFE = {
    "navigator": topics.GOAL_STATUS,
    "adapter": topics.WEIGHTS.name,
    "pilot": topics.PILOT_HEARTBEAT.name,
}


class InvariantViolation(Exception):
    """A guarantee was broken. It is not a `RunError`, which a fault may rightly cause."""


class FalseSuccess(InvariantViolation):
    """A success was reported, though the robot could not move as told."""


class GoalAfterTakeover(InvariantViolation):
    """The pilot sent a goal after an operator had sent one."""


def require(
    holds: object, otherwise: str, violation: type[InvariantViolation] = InvariantViolation
) -> None:
    if not holds:
        raise violation(otherwise)


class RestartableNodes(NodeProcesses):
    """Adds killing, pausing, restarting and deadlines to `NodeProcesses`."""

    def __init__(self, scratch: Path) -> None:
        super().__init__(scratch, scratch / "nodes.log")
        self._deadline = math.inf

    def check(self) -> None:
        super().check()
        if time.monotonic() > self._deadline:
            raise RunError("No answer came in time.")

    def said(self, words: str) -> int:
        """Count how often the nodes have logged these words."""
        assert self.log is not None
        return self.log.read_text(errors="replace").count(words)

    def wait(self, ready: Callable[[], object], otherwise: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not ready():
            self.check()
            require(time.monotonic() < deadline, otherwise)
            time.sleep(0.01)

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        before, self._deadline = self._deadline, min(self._deadline, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._deadline = before

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        self.children[name].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.children[name].send_signal(signal.SIGCONT)

    def kill(self, name: str) -> None:
        if child := self.children.pop(name, None):
            child.kill()
            child.wait()

    def restart(self, name: str, *arguments: str) -> None:
        """Kill a node and start it again, this once with further arguments."""
        self.kill(name)
        topic = _SIGNS_OF_LIFE.get(name)
        before = topics.publishers(self.node, topic) if topic else set()
        self.children[name] = self.launch(name, *arguments)
        if topic:
            self.wait(lambda: topics.publishers(self.node, topic) - before, f"No {name} came back.")

    def rejoin(self, episode: Callable[[], object]) -> None:
        """Retry an episode until it finishes. Messages are lost until a new node is discovered."""
        began = time.monotonic()
        deadline = began + PATIENCE
        while True:
            try:
                # Later attempts get longer, or a busy machine would cut off every one.
                with self.within(_ATTEMPT_SECONDS + time.monotonic() - began):
                    episode()
                return
            except RunError as error:
                self.check()
                require(time.monotonic() < deadline, f"No episode finishes any more. {error}")
                time.sleep(0.5)
