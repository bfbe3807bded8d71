"""Docking through Nav2's docking server, or through a TurtleBot 4's own actions."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.pilot.dock_state import DockState, import_interface
from vln_tta_ros.nodes.pilot.goal_sender import GoalSender
from vln_tta_ros.nodes.pilot.goals import ActionGoal
from vln_tta_ros.nodes.stopping.moving_actions import FEEDBACK
from vln_tta_ros.pilot.nav2_errors import FAILED_TO_CONTROL, FAILED_TO_DETECT_DOCK
from vln_tta_ros.pilot.robot import Goal, Progress
from vln_tta_ros.pilot.sensor_messages import read_transform
from vln_tta_ros.pilot.settings import PilotSettings

STAGING_POSE = topics.Topic("staging_pose", PoseStamped, depth=1)
"""Nav2's docks publish here where a docking starts."""
# On Humble, Nav2's docking server has a package of its own.
_NAV2_PACKAGES = ("nav2_msgs", "opennav_docking_msgs")
_DOCK_ROBOT = tuple(f"{package}/action/DockRobot" for package in _NAV2_PACKAGES)
_UNDOCK_ROBOT = tuple(f"{package}/action/UndockRobot" for package in _NAV2_PACKAGES)
_DOCK_TYPES = (*_DOCK_ROBOT, "irobot_create_msgs/action/Dock")
_UNDOCK_TYPES = (*_UNDOCK_ROBOT, "irobot_create_msgs/action/Undock")
_FEEDBACK_SUFFIX = "_FeedbackMessage"
_DELIVERY_SECONDS = 1.0


class RosCharger:
    """The pilot's `Charger` on topics. The actions' types are read from the ROS graph."""

    def __init__(
        self,
        node: Node,
        settings: PilotSettings,
        tree: TransformTree,
        sender: GoalSender,
        notify: Callable[[], None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._tree = tree
        self._sender = sender
        self._state = DockState(node, settings, tree, notify)
        self._staging: PoseStamped | None = None
        self._subscription = STAGING_POSE.subscribe(node, self._on_staging_pose)

    def can_dock(self) -> bool:
        """Return whether anything serves `dock_action`."""
        return bool(self._type_of(self._settings.dock_action))

    def needs_lead(self) -> bool:
        """Return whether the dock is found only from nearby, as a TurtleBot 4 finds it."""
        return self._type_of(self._settings.dock_action) not in _DOCK_ROBOT

    def is_docked(self) -> bool:
        """Return whether the robot is known to be on its dock."""
        self._sender.wait_steadily(self._state.has_heard_all)
        sensed = self._state.sensed()
        if sensed is not None:
            return sensed
        # Without an action to undock, Nav2 is how this robot leaves its charger.
        return bool(self._type_of(self._settings.undock_action)) and self._state.inferred()

    def is_battery_low(self) -> bool:
        """Return whether the battery is known to be low."""
        return self._state.is_battery_low()

    def dock(self, may_navigate: bool) -> Goal:
        """Start docking. Unless it `may_navigate`, Nav2 fails at once if the dock is far away."""
        action = self._settings.dock_action
        kind = self._import(action, "dock_action", _DOCK_TYPES)
        request = kind.Goal()
        is_nav2s = not self.needs_lead()
        if is_nav2s:
            request.dock_id = self._settings.dock_id
            if not may_navigate:
                request.max_staging_time = 0.0
        self._staging = None
        return self._sender.send(action, kind, request, may_stage=is_nav2s, judge=_judge_docking)

    def staging_pose(self) -> Transform | None:
        """Return the pose in the map frame from which the last docking would start, if known."""
        self._sender.wait_steadily(lambda: self._staging, _DELIVERY_SECONDS)
        if self._staging is None:
            return None
        pose = read_transform(self._staging.pose.position, self._staging.pose.orientation)
        return self._tree.between(self._settings.map_frame, self._staging.header.frame_id) @ pose

    def undock(self) -> Goal:
        """Start leaving the dock."""
        action = self._settings.undock_action
        kind = self._import(action, "undock_action", _UNDOCK_TYPES)
        return self._sender.send(action, kind, kind.Goal(), judge=self._judge_undocking)

    def close(self) -> None:
        """Stop listening."""
        self._state.close()
        self._node.destroy_subscription(self._subscription)

    def _on_staging_pose(self, message: PoseStamped) -> None:
        self._staging = message

    def _judge_undocking(self, goal: ActionGoal, progress: Progress, result: Any) -> Progress:
        # If Nav2 finds the robot off the dock, it aborts with an untouched result.
        is_untouched = getattr(result, "success", False) and not goal.error_code
        if progress is Progress.FAILED and goal.wanted and is_untouched:
            progress = Progress.SUCCEEDED
        if progress is Progress.SUCCEEDED:
            self._state.note_undocked()
        elif getattr(result, "is_docked", False):  # a TurtleBot 4's result has no code
            goal.error_code = FAILED_TO_CONTROL
        return progress

    def _type_of(self, action: str) -> str:
        """Return the type of an action that is served, or ''."""
        if not action:
            return ""
        feedback = self._node.resolve_topic_name(action + FEEDBACK)
        types = [each.topic_type for each in self._node.get_publishers_info_by_topic(feedback)]
        return str(types[0]).removesuffix(_FEEDBACK_SUFFIX) if types else ""

    def _import(self, action: str, setting: str, known: tuple[str, ...]) -> Any:
        name = self._type_of(action)
        if name not in known:
            found = f"is of the type {name}" if name else "is served by nothing"
            raise RunError(
                f"The {setting} '{action}' {found}. Name an action of {known[0]} or {known[-1]}."
            )
        return import_interface(name)


def _judge_docking(goal: ActionGoal, progress: Progress, result: Any) -> Progress:
    """Read a TurtleBot 4's result, which has no code, and says only whether it is docked."""
    if progress is Progress.CANCELLED or getattr(result, "is_docked", True):
        return progress
    goal.error_code = FAILED_TO_DETECT_DOCK
    return Progress.FAILED
