"""An occupancy grid on a topic, kept current with the patches on its `_updates` topic."""

import logging
import threading
from collections import deque
from contextlib import suppress

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.sensor_messages import read_grid, stamp_of

_QUEUE = 50
_log = logging.getLogger(__name__)


class GridTopic:
    """Joins a grid and its updates. Nav2 may publish the whole costmap only once."""

    def __init__(self, node: Node, whole: LatestMessage, is_costmap: bool = False) -> None:
        self.whole, self._is_costmap = whole, is_costmap or "costmap" in whole.topic
        self._lock = threading.Lock()
        self._message: OccupancyGrid | None = None
        self._grid: Grid | None = None
        self._pending: deque[OccupancyGridUpdate] = deque(maxlen=_QUEUE)
        self.updates = LatestMessage(
            node, f"{whole.topic}_updates", [OccupancyGridUpdate], self._on_update, _QUEUE
        )

    def grid(self) -> Grid | None:
        """Return the grid with all its updates, or None if none has come."""
        with self._lock:
            if not isinstance(message := self.whole.message, OccupancyGrid):
                return None
            if self._grid is None or message is not self._message:
                self._grid, self._message = read_grid(message, self._is_costmap), message
            while self._pending:
                update = self._pending.popleft()
                # Humble leaves an update's stamp at 0, and a simulator's clock may jump back.
                if not 0 < stamp_of(update) < stamp_of(message) <= self.updates.heard:
                    _patch(self._grid, update)
            return self._grid

    def _on_update(self) -> None:
        self._pending.append(self.updates.message)
        with suppress(InputError):  # a bad grid is reported when it is used
            self.grid()


def _patch(grid: Grid, update: OccupancyGridUpdate) -> None:
    area = grid.cells[update.y : update.y + update.height, update.x : update.x + update.width]
    if min(update.x, update.y) < 0 or not area.size == update.width * update.height == len(
        update.data
    ):
        _log.warning("An update does not fit the grid in '%s', and is dropped.", grid.frame)
    else:
        area[:] = np.array(update.data, np.int8).reshape(area.shape)
