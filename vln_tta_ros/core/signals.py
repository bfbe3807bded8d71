"""Noticing that a process should end."""

import os
import queue
import select
import signal
import stat
import threading
from collections.abc import Callable

_STDOUT = 1


def ending_signals() -> list[signal.Signals]:
    """Return the signals to treat as Ctrl-C. Under `nohup`, a hangup is not among them."""
    if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, signal.SIGHUP]


def on_ending_signal(callback: Callable[[], None]) -> None:
    """Call back, from a thread, at the first Ctrl-C or other ending signal."""
    # A handler interrupts the main thread, which may hold a lock that the callback needs.
    # SimpleQueue.put is safe there, and Event.set is not.
    received = queue.SimpleQueue[int]()

    def watch() -> None:
        received.get()
        callback()

    for number in (signal.SIGINT, *ending_signals()):
        signal.signal(number, lambda caught, _: received.put(caught))
    threading.Thread(target=watch, daemon=True).start()


def on_closed_output(callback: Callable[[], None]) -> None:
    """Call back, from a thread, if the standard output is a pipe and its reader goes away."""

    def watch() -> None:
        poll = select.poll()
        poll.register(_STDOUT, 0)  # an error is always reported
        poll.poll()
        callback()

    try:
        is_pipe = stat.S_ISFIFO(os.fstat(_STDOUT).st_mode)
    except OSError:  # it has had none from the start
        return
    if is_pipe:
        threading.Thread(target=watch, daemon=True).start()
