"""Linux facilities: CPU features, the heap, child processes, and loopback."""

import ctypes
import ipaddress
import signal
from collections.abc import Callable
from functools import cache
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@cache
def cpu_has(flag: str) -> bool:
    """Return whether /proc/cpuinfo lists this vendor or feature flag.

    Fast paths are chosen by this and not by timing, so that results are repeatable.
    """
    description = Path("/proc/cpuinfo")
    return description.exists() and flag in description.read_text().split()


def keep_freed_memory() -> None:
    """Stop glibc from returning freed memory to the kernel.

    Otherwise each update page-faults its gradients in again.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_TRIM_THRESHOLD, -1)
        mallopt(_M_MMAP_MAX, 0)


def release_freed_memory() -> None:
    """Have glibc return the free pages within its heaps, which it otherwise keeps."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def dies_with_parent() -> Callable[[], object]:
    """Return a `preexec_fn` for Popen that sends the child SIGTERM when its parent dies."""
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def is_loopback(host: str) -> bool:
    """Return whether a host is a loopback address, or localhost."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
