"""The simulated robot's grids on topics."""

from typing import Any

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.perception.lidar.grid import Grid

_COSTMAP = topics.Topic("global_costmap/costmap", OccupancyGrid, 1, latched=True)
_UPDATES = topics.Topic(f"{_COSTMAP.name}_updates", OccupancyGridUpdate, 1, latched=True)


def grid_message(grid: Grid, header: Any) -> OccupancyGrid:
    """Return a grid as a message."""
    message = OccupancyGrid(header=header)
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = grid.resolution
    message.info.origin = pose_message(grid.origin, header).pose
    message.data.frombytes(grid.cells.tobytes())
    return message


class CostmapPublisher:
    """Publishes a costmap as Nav2 does: whole if it has moved, and else only what has changed."""

    def __init__(self, node: Node) -> None:
        self._whole = _COSTMAP.publisher(node)
        self._updates = _UPDATES.publisher(node)
        self._origin = np.eye(4)
        self._cells = np.zeros((0, 0), np.int8)

    def publish(self, grid: Grid, header: Any) -> None:
        """Publish what is new in this costmap."""
        if grid.cells.shape != self._cells.shape or (grid.origin != self._origin).any():
            self._whole.publish(grid_message(grid, header))
        elif (grid.cells != self._cells).any():
            changed = np.argwhere(grid.cells != self._cells)
            top, left = changed.min(0).tolist()
            bottom, right = (changed.max(0) + 1).tolist()
            update = OccupancyGridUpdate(header=header, x=left, y=top)
            update.width = right - left
            update.height = bottom - top
            update.data.frombytes(grid.cells[top:bottom, left:right].tobytes())
            self._updates.publish(update)
        self._origin = grid.origin
        self._cells = grid.cells.copy()
