"""The simulated robot's dock on topics: Nav2's docking server, or a TurtleBot 4's actions."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from nav2_msgs import action as nav2_actions
from rclpy.action import CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import BatteryState

from sim_bridge.nodes.nav2 import end_goal
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.dock import SimCharger
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.pilot.charger import STAGING_POSE
from vln_tta_ros.nodes.pilot.dock_state import import_interface
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.pilot.nav2_errors import DOCK_NOT_IN_DB, FAILED_TO_STAGE
from vln_tta_ros.pilot.robot import Goal, Progress

_NAV_TO_STAGING_POSE = 1
_CONTROLLING = 3
_STAGING_TRIES = 2


class DockServer(ABC):
    """Serves an action to dock and one to undock, and publishes the battery.

    Attributes:
        has_battery: Whether the battery is published.
        servers: Of the two actions.
    """

    def __init__(
        self, node: Node, base: MobileBase, charger: SimCharger, lock: threading.Lock
    ) -> None:
        self._node = node
        self._base = base
        self._charger = charger
        self._lock = lock
        self.has_battery = True
        self._battery = node.create_publisher(
            BatteryState, "battery_state", qos_profile_sensor_data
        )
        self._ticks: list[Future] = []
        self.servers = self._make_servers()

    def report(self) -> None:
        """Publish the state, and let the running goals go on. Call it after each step."""
        if self.has_battery:
            self._battery.publish(self._battery_state())
        waiting = self._ticks
        self._ticks = []
        for tick in waiting:
            tick.set_result(True)

    @abstractmethod
    def _make_servers(self) -> list[GoalServer]: ...

    @abstractmethod
    def _battery_state(self) -> BatteryState: ...

    def _server(self, kind: Any, name: str, serve: Callable[[Any], Any]) -> GoalServer:
        return GoalServer(
            self._node,
            kind,
            name,
            serve,
            goal_callback=self._on_goal,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
        )

    def _on_goal(self, request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self._base.is_active else GoalResponse.REJECT

    async def _next_tick(self) -> None:
        tick = Future(executor=self._node.executor)
        self._ticks.append(tick)
        await tick

    async def _move(self, handle: Any, start: Callable[[], Goal]) -> bool:
        """Run a motion until it ends or its goal is cancelled. Return whether it succeeded."""
        with self._lock:
            motion = start()
        while motion.progress is Progress.RUNNING:
            await self._next_tick()
            if handle.is_cancel_requested:
                motion.cancel()
        return motion.progress is Progress.SUCCEEDED


class Nav2Docking(DockServer):
    """Nav2's docking server, which knows the dock 'home_dock'."""

    def _make_servers(self) -> list[GoalServer]:
        self._staging_poses = STAGING_POSE.publisher(self._node)
        self._navigator = GoalClient(
            self._node, nav2_actions.NavigateToPose, topics.NAVIGATE, "The navigator"
        )
        return [
            self._server(nav2_actions.DockRobot, topics.DOCK, self._dock),
            self._server(nav2_actions.UndockRobot, "undock_robot", self._undock),
        ]

    def _battery_state(self) -> BatteryState:
        status = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
        if self._charger.is_docked():
            status = BatteryState.POWER_SUPPLY_STATUS_CHARGING
        return BatteryState(percentage=self._charger.charge, power_supply_status=status)

    async def _dock(self, handle: Any) -> Any:
        result = nav2_actions.DockRobot.Result(success=False)
        if handle.request.dock_id != "home_dock" or not self._charger.can_dock():
            result.error_code = DOCK_NOT_IN_DB
        elif self._charger.is_docked():
            result.success = True
        elif not await self._stage(handle):
            result.error_code = FAILED_TO_STAGE
        else:
            handle.publish_feedback(nav2_actions.DockRobot.Feedback(state=_CONTROLLING))
            result.success = await self._move(handle, self._charger.dock)
        end_goal(handle, result.success)
        return result

    async def _stage(self, handle: Any) -> bool:
        """Navigate to the staging pose. A goal that fails or is preempted is sent once more."""
        handle.publish_feedback(nav2_actions.DockRobot.Feedback(state=_NAV_TO_STAGING_POSE))
        pose = pose_message(self._charger.staging_pose(), MESSAGES.header(0, "map"))
        self._staging_poses.publish(pose)
        if self._charger.is_staged() or not handle.request.navigate_to_staging_pose:
            return True
        deadline = self._base.time + handle.request.max_staging_time
        for _ in range(_STAGING_TRIES):
            sent = self._navigator.send(nav2_actions.NavigateToPose.Goal(pose=pose))
            is_given_up = False
            while not sent.is_done:
                await self._next_tick()
                is_given_up = handle.is_cancel_requested or self._base.time > deadline
                if is_given_up:
                    sent.cancel()
            if is_given_up or sent.status == GoalStatus.STATUS_SUCCEEDED:
                return not is_given_up
        return False

    async def _undock(self, handle: Any) -> Any:
        result = nav2_actions.UndockRobot.Result()
        if self._charger.is_docked():
            result.success = await self._move(handle, self._charger.undock)
            end_goal(handle, result.success)
        else:  # Nav2 aborts, and leaves `success` true
            self._charger.undockings += 1
            handle.abort()
        return result


class TurtleBot4Docking(DockServer):
    """A TurtleBot 4's dock, which it finds only from nearby, and on which its sensors are off."""

    def report(self) -> None:
        """Publish dock_status too."""
        self._statuses.publish(self._status_type(is_docked=self._charger.is_docked()))
        super().report()

    def _make_servers(self) -> list[GoalServer]:
        self._charger.saves_power = True
        self._dock_type = import_interface("irobot_create_msgs/action/Dock")
        self._undock_type = import_interface("irobot_create_msgs/action/Undock")
        self._status_type = import_interface("irobot_create_msgs/msg/DockStatus")
        self._statuses = self._node.create_publisher(
            self._status_type, "dock_status", qos_profile_sensor_data
        )
        return [
            self._server(self._dock_type, "dock", self._dock),
            self._server(self._undock_type, "undock", self._undock),
        ]

    def _battery_state(self) -> BatteryState:
        return BatteryState(percentage=self._charger.charge)  # it leaves the status unknown

    async def _dock(self, handle: Any) -> Any:
        end_goal(handle, await self._move(handle, self._charger.dock))
        return self._dock_type.Result(is_docked=self._charger.is_docked())

    async def _undock(self, handle: Any) -> Any:
        end_goal(handle, await self._move(handle, self._charger.undock))
        return self._undock_type.Result(is_docked=self._charger.is_docked())


DOCKS: dict[str, type[DockServer]] = {"nav2": Nav2Docking, "turtlebot4": TurtleBot4Docking}
