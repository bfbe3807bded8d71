"""What another process has used of the computer, from /proc."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Return the CPU time of all of a process's threads so far."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_shares(pids: Sequence[int], during: Callable[[], object]) -> list[float]:
    """Return the share of a core that each process uses during a call."""
    before = list(map(cpu_seconds, pids))
    began = time.monotonic()
    during()
    seconds = time.monotonic() - began
    return [(cpu_seconds(pid) - used) / seconds for pid, used in zip(pids, before, strict=True)]


def megabytes(pid: int, field: str) -> float:
    """Return a process's resident memory (VmRSS), or its peak (VmHWM)."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    [kibibytes] = (int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
    return kibibytes * 1024 / 1e6
