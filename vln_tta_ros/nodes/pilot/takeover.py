"""Telling an operator's commands from the goals that Nav2 sends itself on the pilot's behalf."""

import math
import time
from collections import deque
from collections.abc import Callable

from action_msgs.srv import CancelGoal
from rclpy.node import Node

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.pilot.goals import ActionGoal
from vln_tta_ros.nodes.pilot.other_goals import OtherGoals
from vln_tta_ros.nodes.pilot.teleop import Teleop
from vln_tta_ros.nodes.stopping.moving_actions import CANCEL
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.settings import PilotSettings, names

FOLLOW_PATH = "follow_path"
_THROUGH_POSES = "navigate_through_poses"
_ERRANDS = (
    topics.NAVIGATE,
    _THROUGH_POSES,
    "follow_waypoints",
    "follow_gps_waypoints",
    "follow_object",
    "assisted_teleop",
    topics.DOCK,
    "undock_robot",
)
# A behaviour tree calls these itself, and so may an operator.
_BEHAVIOURS = (topics.SPIN, "backup", "drive_on_heading")
_MOVES = (*_BEHAVIOURS, FOLLOW_PATH)

_STAGING_STATES = (0, 1)  # of DockRobot's feedback: none yet, and NAV_TO_STAGING_POSE
_STAGING_TRIES = 2
_MAX_DOUBTFUL = 100  # nothing takes them between episodes
# Seconds by which Nav2's topics may be out of step with each other.
_AFTER_GOAL_SECONDS = 1.0
_SETTLE_SECONDS = 0.5
_RECOVERY_SECONDS = 2.0
_RESEND_SECONDS = 4.0  # Fast DDS sends a lost message again within 3 s
_COAST_SECONDS = 2.0  # for which Nav2 may still publish velocities after a goal


class Takeover:
    """Finds out whether someone else has given the robot a goal, or steers it."""

    def __init__(self, node: Node, settings: PilotSettings, notify: Callable[[], None]) -> None:
        self._node = node
        self._settings = settings
        self._notify = notify
        self.has_rival_goal = False
        """Whether the takeover was by a goal, which a goal of the pilot's would replace."""
        self.reason = ""
        """How the robot was taken over, as far as `check` and the callbacks have found; or ''."""
        self.doubtful_move = ""
        """The action of a stray move that was stopped, if it may have been an operator's."""
        self._began_at: dict[str, float] = {}  # of each action's newest goal
        self._goal: ActionGoal | None = None
        self._tree: ActionGoal | None = None  # the last goal that may have run a behaviour tree
        self._staging_goals = 0
        self._doubtful: deque[tuple[str, float, ActionGoal | None]] = deque(maxlen=_MAX_DOUBTFUL)
        self._side_by_side_since = math.inf
        self._errands = {*_ERRANDS, settings.dock_action, settings.undock_action} - {""}
        # With goal_topic, Nav2 may turn the pilot's own poses into goals without its mark.
        watched = () if settings.goal_topic else (*self._errands, *_MOVES)
        self._cancels = {
            action: node.create_client(CancelGoal, action + CANCEL)
            for action in _MOVES
            if action in watched
        }
        self._others = OtherGoals(node, watched, self._on_status)
        self._teleop = Teleop(node, names(settings.teleop_topic), self._is_nav2_quiet, notify)

    def forget(self) -> None:
        """Begin an episode, which only what others do from now on concerns."""
        self.reason = ""
        self.has_rival_goal = False
        self.doubtful_move = ""
        self._doubtful.clear()
        self._teleop.forget()

    def note_own(self, goal: ActionGoal) -> None:
        """Note a goal of the pilot's, before it is sent."""
        self._goal = goal
        if goal.action == topics.NAVIGATE or goal.may_stage:
            self._staging_goals = 0
            self._tree = goal

    def note_rival(self, name: str) -> None:
        """Note someone else's goal on an action or a topic."""
        if not self.reason:
            self.has_rival_goal = True
            self.reason = self._describe(name)
        self._notify()

    def check(self) -> str:
        """Return how the robot was taken over, or ''."""
        if not self.reason:
            rival = self._running_errand() or self._operators_move()
            if rival:
                self.note_rival(rival)
            elif self._teleop.topic:
                self.reason = (
                    f"Someone steers the robot on '{self._teleop.topic}', so it is theirs. "
                    "Ask again when they have let go."
                )
        return self.reason

    def is_nav2_free(self) -> bool:
        """Return whether Nav2 has finished with earlier goals. Until then it may abort the next."""
        if self._may_be_staging() and self._tree is not None and self._tree.error_code:
            return False
        return not self._others.unfinished((topics.NAVIGATE, *_MOVES))

    def cancel_moves(self) -> None:
        """Cancel what a dead behaviour tree has left running, which would drive on to its end."""
        for action, client in self._cancels.items():
            if self._others.running([action]):
                client.call_async(CancelGoal.Request())

    def stop_stray_move(self) -> None:
        """Cancel a path or a recovery that still runs after the pilot's tree has ended.

        A tree that ends while it awaits a server's reply to a new goal cannot cancel that goal.
        """
        tree = self._tree
        if tree is None or self._may_run_tree():
            return
        for action in filter(self._is_stray, _MOVES):
            if tree.wanted and self._others.has_other_clients(action):
                self.doubtful_move = action
            self._cancels[action].call_async(CancelGoal.Request())
            self._notify()

    def close(self) -> None:
        """Stop listening."""
        self._others.close()
        self._teleop.close()
        for client in self._cancels.values():
            self._node.destroy_client(client)

    def _on_status(self, action: str, new: int, running: int) -> None:
        if new:
            self._began_at[action] = time.monotonic()
        if new and action in _BEHAVIOURS:
            # With its goal, as the next one may have begun by the time of the verdict.
            self._doubtful.append((action, time.monotonic(), self._tree))
        elif new and action in self._errands:
            if action == topics.NAVIGATE and self._is_staging_goal(new, running):
                self._staging_goals += new
            else:
                self.note_rival(action)
        self._notify()

    def _is_staging_goal(self, new: int, running: int) -> bool:
        """Return whether a new goal is the docking server's, which sends one at a time."""
        if self._tree is None or not self._may_be_staging():
            return False
        is_expected = self._staging_goals + new <= _STAGING_TRIES
        return is_expected and running <= 1 and self._tree.state in _STAGING_STATES

    def _may_be_staging(self) -> bool:
        return self._tree is not None and self._tree.may_stage and self._may_run_tree()

    def _may_run_tree(self) -> bool:
        if self._tree is None:
            return False
        return time.monotonic() < self._tree.ended_at + _AFTER_GOAL_SECONDS

    def _is_stray(self, action: str) -> bool:
        """Return whether a move runs that began with the pilot's tree, and that no errand owns."""
        tree = self._tree
        if tree is None or tree.progress is Progress.SUCCEEDED:
            return False
        if not self._began_with(tree, action):
            return False
        # After a cleanup this watches on for a moment, beside the pilot's next configuration.
        if self._others.pilots_goals(topics.NAVIGATE) - {tree.id}:
            return False
        return bool(self._others.running([action])) and not self._others.running(self._errands)

    def _may_have_ended(self, action: str) -> bool:
        """Return whether a move of a tree that has succeeded may only seem to run.

        The message of its end may be lost or late. Meanwhile `is_nav2_free` holds back new goals.
        """
        tree = self._tree
        if tree is None or tree.progress is not Progress.SUCCEEDED:
            return False
        is_recent = time.monotonic() < tree.ended_at + _RESEND_SECONDS
        return is_recent and self._began_with(tree, action)

    def _began_with(self, tree: ActionGoal, action: str) -> bool:
        """Return whether an action's newest goal may be the path or a recovery of this tree."""
        began = self._began_at.get(action, math.inf)
        if began > tree.ended_at + _AFTER_GOAL_SECONDS:
            return False
        return action not in _BEHAVIOURS or (tree.wanted and self._is_recovery(tree, began))

    def _running_errand(self) -> str:
        own = {topics.NAVIGATE} if self._may_be_staging() else set()
        return self._others.running(self._errands - own)

    def _operators_move(self) -> str:
        """Return the action of a move that is not the behaviour tree's, or ''."""
        while self._doubtful:
            action, began, tree = self._doubtful[0]
            if tree is None or began > tree.ended_at + _AFTER_GOAL_SECONDS:
                return action
            if not _has_had_time_to_tell(tree, began):
                break
            self._doubtful.popleft()
            if tree.ended_at == math.inf and not self._is_recovery(tree, began):
                return action
        if not self._may_run_tree():
            return self._others.running(
                move for move in _MOVES if not (self._is_stray(move) or self._may_have_ended(move))
            )
        return self._behaviour_beside_path()

    def _is_recovery(self, tree: ActionGoal, began: float) -> bool:
        if tree.may_stage:  # only the docking server gets its tree's feedback
            return bool(self._others.running([topics.NAVIGATE]))
        return tree.recovered_at > began - _RECOVERY_SECONDS

    def _behaviour_beside_path(self) -> str:
        """Return a behaviour that runs while a path is followed. No tree means to do both."""
        behaviour = self._others.running(_BEHAVIOURS)
        is_beside = behaviour and self._others.running([FOLLOW_PATH])
        if not is_beside or self._is_nav2_alone(behaviour):
            self._side_by_side_since = math.inf
            return ""
        now = time.monotonic()
        self._side_by_side_since = min(self._side_by_side_since, now)
        return behaviour if now - self._side_by_side_since > _SETTLE_SECONDS else ""

    def _is_nav2_alone(self, behaviour: str) -> bool:
        """Return whether the tree has begun this recovery, and nobody else could have sent a move.

        A tree that has given up on the controller's late reply recovers while that path runs.
        """
        tree = self._tree
        if tree is None or tree.may_stage or not self._began_with(tree, behaviour):
            return False
        return not any(map(self._others.has_other_clients, (behaviour, FOLLOW_PATH)))

    def _is_nav2_quiet(self) -> bool:
        if self._settings.goal_topic:  # nothing tells when another stack has finished
            return False
        return self._goal is None or time.monotonic() > self._goal.ended_at + _COAST_SECONDS

    def _describe(self, name: str) -> str:
        reason = f"Someone else has given the robot a goal on '{name}', so it is theirs."
        goal = self._goal
        is_driving = goal and goal.action == topics.NAVIGATE and self._may_run_tree()
        has_other_tree = name == topics.NAVIGATE and self._settings.behavior_tree
        if is_driving and (name == _THROUGH_POSES or has_other_tree):
            return f"{reason} Nav2 refuses that goal while another runs, so send it again."
        return f"{reason} Ask again when that goal has ended."


def _has_had_time_to_tell(tree: ActionGoal, began: float) -> bool:
    """Return whether a goal's feedback would by now show a recovery that began at that time."""
    settled = began + _SETTLE_SECONDS
    if tree.may_stage or tree.heard_at == -math.inf or tree.ended_at < math.inf:
        return time.monotonic() > settled
    return tree.heard_at > settled
