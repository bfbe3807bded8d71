"""The simulated robot's Nav2 on topics: its two actions, and its costmap."""

import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.action import NavigateToPose, Spin
from nav_msgs.msg import OccupancyGrid
from rclpy.action import CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from sim_bridge.robot.base import MobileBase, NavGoal
from vln_tta_ros.core import transforms
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.robot import Progress

_COSTMAP = topics.Topic("global_costmap/costmap", OccupancyGrid, 1, latched=True)
_UPDATES = topics.Topic(f"{_COSTMAP.name}_updates", OccupancyGridUpdate, 1, latched=True)
_BACKUP_STATUS = topics.Topic("backup/_action/status", GoalStatusArray, 1, latched=True)


class Nav2Actions:
    """Serves `navigate_to_pose` and `spin`. Call `cancel_goals` before a step, `report` after."""

    def __init__(self, node: Node, base: MobileBase, lock: threading.Lock) -> None:
        self._node, self._base, self._lock = node, base, lock
        self.on_cancel: Callable[[], object] = lambda: None
        self.received: list[bytes] = []
        """The ids of all accepted goals, in order."""
        self._goals: list[tuple[Any, NavGoal, Future]] = []
        self._backup, self._backups = GoalStatus(), _BACKUP_STATUS.publisher(node)
        self.servers = [
            GoalServer(
                node,
                kind,
                name,
                partial(self._serve, kind),
                goal_callback=self._on_goal,
                cancel_callback=self._on_cancel,
            )
            for kind, name in ((NavigateToPose, topics.NAVIGATE), (Spin, topics.SPIN))
        ]

    def cancel_goals(self) -> None:
        for goal, nav_goal, _ in self._goals:
            if goal.is_cancel_requested:
                nav_goal.cancel()

    def report(self) -> None:
        for goal, nav_goal, ended in self._goals:
            if nav_goal.progress is not Progress.RUNNING:
                ended.set_result(True)
            elif nav_goal.recoveries:
                feedback = NavigateToPose.Feedback(number_of_recoveries=nav_goal.recoveries)
                goal.publish_feedback(feedback)
        self._goals = [each for each in self._goals if not each[2].done()]
        self._report_backup()

    def _report_backup(self) -> None:
        """Show the last recovery as a goal of `backup`, as Nav2's behaviour tree calls it."""
        nav_goal = self._base.nav_goal
        reverses = nav_goal.progress is Progress.RUNNING and len(nav_goal.recoveries_left) == 1
        if reverses != (self._backup.status == GoalStatus.STATUS_EXECUTING):
            if reverses:
                self._backup.goal_info.goal_id.uuid = np.frombuffer(os.urandom(16), np.uint8).copy()
            running, ended = GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_SUCCEEDED
            self._backup.status = running if reverses else ended
            self._backups.publish(GoalStatusArray(status_list=[self._backup]))

    def _on_goal(self, request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self._base.is_active else GoalResponse.REJECT

    async def _serve(self, kind: Any, goal: Any) -> Any:
        with self._lock:
            self.received.append(bytes(goal.goal_id.uuid))
            if kind is Spin:
                nav_goal = self._base.spin(goal.request.target_yaw)
            else:
                at, turn = goal.request.pose.pose.position, goal.request.pose.pose.orientation
                pose = transforms.rigid((at.x, at.y, 0), (turn.x, turn.y, turn.z, turn.w))
                # Any tree but the default stands for one without recoveries.
                nav_goal = self._base.drive(pose, may_recover=not goal.request.behavior_tree)
        self._goals.append((goal, nav_goal, ended := Future(executor=self._node.executor)))
        await ended
        if goal.is_cancel_requested:
            goal.canceled()
        elif nav_goal.progress is Progress.SUCCEEDED:
            goal.succeed()
        else:
            goal.abort()
        return kind.Result()

    def _on_cancel(self, goal: Any) -> CancelResponse:
        self.on_cancel()
        return CancelResponse.ACCEPT


def grid_message(grid: Grid, header: Any) -> OccupancyGrid:
    message = OccupancyGrid(header=header)
    message.info.height, message.info.width = grid.cells.shape
    message.info.resolution = grid.resolution
    message.info.origin = pose_message(grid.origin, header).pose
    message.data.frombytes(grid.cells.tobytes())
    return message


class CostmapPublisher:
    """Publishes a costmap as Nav2 does: whole if it has moved, and else only what has changed."""

    def __init__(self, node: Node) -> None:
        self._whole, self._updates = _COSTMAP.publisher(node), _UPDATES.publisher(node)
        self._origin, self._cells = np.eye(4), np.zeros((0, 0), np.int8)

    def publish(self, grid: Grid, header: Any) -> None:
        if grid.cells.shape != self._cells.shape or (grid.origin != self._origin).any():
            self._whole.publish(grid_message(grid, header))
        elif len(changed := np.argwhere(grid.cells != self._cells)):
            (top, left), (bottom, right) = changed.min(0).tolist(), (changed.max(0) + 1).tolist()
            update = OccupancyGridUpdate(header=header, x=left, y=top)
            update.width, update.height = right - left, bottom - top
            update.data.frombytes(grid.cells[top:bottom, left:right].tobytes())
            self._updates.publish(update)
        self._origin, self._cells = grid.origin, grid.cells.copy()
