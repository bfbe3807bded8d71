"""Service calls that a node's worker carries out, so that its callbacks never block."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.node import Node
from rclpy.task import Future

from vln_tta_ros.nodes.common.waiting import Waiter

T = TypeVar("T")
_FLUSH_SECONDS = 1


class WorkerCalls:
    """A queue of jobs. An async callback awaits `call`, and the worker runs `serve`.

    The callback needs a reentrant callback group, or it holds up the node's other callbacks.
    """

    def __init__(self, node: Node, waiter: Waiter) -> None:
        self._node, self._waiter, self._lock = node, waiter, threading.Lock()
        self._jobs: deque[tuple[Callable[[], Any], Future]] = deque()
        self._closed, self._unanswered = False, 0

    @property
    def waiting(self) -> bool:
        return bool(self._jobs)

    async def call(self, job: Callable[[], T]) -> T | None:
        """Return the job's result, or None if the node shuts down first."""
        with self._lock:
            if self._closed:
                return None
            self._jobs.append((job, done := Future()))
            self._unanswered += 1
        self._waiter.notify()
        result: T | None = await done
        self._unanswered -= 1
        return result

    def serve(self) -> None:
        while self._jobs:
            self._answer(self._jobs[0][0]())

    def close(self) -> None:
        """Refuse all jobs, and give the replies a moment to go out."""
        with self._lock:
            self._closed = True
        while self._jobs:
            self._answer(None)
        self._waiter.until(lambda: not self._unanswered, _FLUSH_SECONDS, steady=True)

    def _answer(self, result: object) -> None:
        self._jobs.popleft()[1].set_result(result)
        self._node.executor.wake()
