"""The robot's map as a picture, with its place in the map frame."""

import math
import zlib
from pathlib import Path

import cv2
import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.nodes.common.topics import Topic
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.sensor_messages import read_grid

_MOST_PIXELS = 4096  # along a side, which any phone can draw
# Unknown, free and occupied. Translucent greys suit the light and the dark theme.
_SHADES = np.array([(0, 0, 0, 0), (128, 128, 128, 28), (128, 128, 128, 255)], np.uint8)


class FloorMap:
    """Keeps the newest map, and draws it only when a page is open."""

    def __init__(self, node: Node, settings: ConsoleSettings) -> None:
        self._undrawn: list[bytes] = []
        self._png: bytes | None = None
        self._section: dict[str, object] = {}
        if settings.map_file:
            self._draw(read_map(Path(settings.map_file).expanduser()))
        else:
            topic = Topic(settings.map_topic, OccupancyGrid, depth=1, latched=True)
            self._section = {"problem": f"No map has come on {topic.resolved(node)} yet."}
            topic.subscribe(node, self._on_map, raw=True)

    def sections(self) -> dict[str, object]:
        return {"map": self._section}

    def picture(self) -> tuple[bytes, str] | None:
        return None if self._png is None else (self._png, "image/png")

    def refresh(self) -> None:
        if self._undrawn:
            try:
                self._draw(
                    read_grid(deserialize_message(self._undrawn.pop(), OccupancyGrid), False)
                )
            except InputError as error:
                self._section = {"problem": str(error)}

    def _on_map(self, data: bytes) -> None:
        self._undrawn[:] = [data]

    def _draw(self, grid: Grid) -> None:
        if not np.isfinite(grid.origin).all() or not math.isfinite(grid.resolution):
            raise InputError("The map's origin or resolution is not finite. Check its publisher.")
        free = grid.free_cells()
        kinds = free.astype(np.uint8) + np.uint8(2) * (~free & (grid.cells >= 0))
        step = math.ceil(max(kinds.shape) / _MOST_PIXELS)
        # The dilation keeps thin walls in a map that is scaled down.
        thickened = cv2.dilate(kinds, np.ones((step, step), np.uint8))
        kinds = np.ascontiguousarray(thickened[::step, ::step], np.uint8)
        self._png = cv2.imencode(".png", _SHADES[kinds])[1].tobytes()
        metres = grid.resolution * step
        left, top, width, height = cv2.boundingRect(kinds)
        corners = np.array([(x, y) for x in (left, left + width) for y in (top, top + height)])
        self._section = {
            "version": zlib.crc32(self._png),
            "origin": grid.origin[:2, 3].tolist(),
            "yaw": transforms.yaw_of(grid.origin),
            "resolution": metres,
            "corners": transforms.moved(grid.origin, corners * metres).tolist(),
        }
