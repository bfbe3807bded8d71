"""Waiting in a node's worker thread for data from its callbacks."""

import math
import threading
import time
from collections.abc import Callable

from rclpy.clock import Clock

_POLL_SECONDS = 0.05  # for what no callback announces: the graph and the clock
_IDLE_POLL_SECONDS = 0.25  # for a signal, whose handler cannot notify
_HEAD_START_SECONDS = 0.001


class Waiter:
    """Lets one thread wait for a condition. Callbacks store their data, then call `notify`."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._news = clock, threading.Event()

    def notify(self) -> None:
        self._news.set()

    def notify_and_yield(self) -> None:
        """Notify, and let the worker start before the executor rebuilds its wait set."""
        self.notify()
        time.sleep(_HEAD_START_SECONDS)

    def idle(self, ready: Callable[[], object], seconds: float = math.inf) -> None:
        """Wait with slow polling, for a condition that only a callback or a signal changes."""
        self._wait(ready, seconds, time.monotonic_ns, _IDLE_POLL_SECONDS)

    def until(
        self, ready: Callable[[], object], seconds: float = math.inf, steady: bool = False
    ) -> bool:
        """Wait until `ready`, or return False on timeout. `ready` may raise to give up.

        The timeout is in simulated time if that is on, unless `steady`.
        """
        # The system's clock is never used: NTP may set it by years when a robot finds a network.
        simulated = not steady and self._clock.ros_time_is_active
        read = (lambda: self._clock.now().nanoseconds) if simulated else time.monotonic_ns
        return self._wait(ready, seconds, read, _POLL_SECONDS)

    def _wait(
        self, ready: Callable[[], object], seconds: float, read: Callable[[], int], poll: float
    ) -> bool:
        began = read()
        while True:
            self._news.clear()
            if ready():
                return True
            now = read()
            began = min(began or now, now)  # simulated time is 0 at first, and may jump back
            if now - began > seconds * 1e9:
                return False
            self._news.wait(poll)
