"""Child processes that do not outlive their parent."""

import ctypes
import signal
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1


def dies_with_parent() -> Callable[[], object]:
    """For Popen's `preexec_fn`: the child gets SIGTERM, even if the parent is killed."""
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
