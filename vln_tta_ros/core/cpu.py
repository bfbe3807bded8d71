"""What the processor is. Shortcuts go by this, and not by timing, so that results repeat."""

from functools import cache
from pathlib import Path


@cache
def cpu_has(mark: str) -> bool:
    """A vendor or a feature, as Linux names it."""
    description = Path("/proc/cpuinfo")
    return description.exists() and mark in description.read_text().split()
