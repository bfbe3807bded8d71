"""Marking a state folder as busy while its robot moves. It is a lock, so a crash frees it."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_FILE = ".busy"


@contextmanager
def busy(state: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # no episode may fail for the sake of a fleet's training
            fcntl.flock(stack.enter_context((state / _FILE).open("a")), fcntl.LOCK_SH)
        yield


def is_busy(state: Path) -> bool:
    try:
        with (state / _FILE).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
