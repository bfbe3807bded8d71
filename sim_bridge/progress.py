"""Progress bars that also show under ros2 launch, which passes on whole lines only."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(total: int, unit: str) -> "tqdm[Any]":
    style: dict[str, Any] = {
        "total": total,
        "unit": unit,
        "unit_scale": unit == "B",
        "smoothing": 0,
    }
    if not sys.stderr.isatty():
        style |= {"mininterval": 10, "bar_format": "{l_bar}{bar}{r_bar}\n"}
    return tqdm(**style)
