"""How a node's worker waits for what its callbacks bring."""

import math
import threading
import time
from collections.abc import Callable

from rclpy.clock import Clock

_POLL_SECONDS = 0.05  # for what no callback announces: the graph and the clock


class Waiter:
    """Callbacks store what they got, and then call `notify`."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._news = clock, threading.Event()

    def notify(self) -> None:
        self._news.set()

    def until(
        self, ready: Callable[[], object], seconds: float = math.inf, steady: bool = False
    ) -> bool:
        """False if the time runs out first: on the node's clock, or on the steady one.

        `ready` may raise, to give up. For one thread only.
        """
        read = time.monotonic_ns if steady else lambda: self._clock.now().nanoseconds
        began = read()
        while True:
            self._news.clear()
            if ready():
                return True
            now = read()
            began = min(began or now, now)  # simulated time is 0 at first, and may jump back
            if now - began > seconds * 1e9:
                return False
            self._news.wait(_POLL_SECONDS)
