"""The simulated robot's Nav2 on topics: its navigator, its behaviours and its controller."""

import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose, Spin
from rclpy.action import CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from sim_bridge.robot.base import BACK_UP, NAVIGATOR, SPIN, MobileBase, NavGoal
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.stopping.brake import status_topic
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.sensor_messages import read_transform

THROUGH_POSES = "navigate_through_poses"
_KINDS = {topics.NAVIGATE: NavigateToPose, topics.SPIN: Spin, THROUGH_POSES: NavigateThroughPoses}
_TREE_MARK = b"tree"  # opens the id of a recovery's goal, whose motion the base already makes
_LEASE_SECONDS = 20.0  # for which a killed server stays in the ROS graph


@dataclass
class _Job:
    """An accepted goal, and the motion that it stands for."""

    handle: Any
    kind: Any
    nav_goal: NavGoal
    ended: Future
    is_path_cancelled: bool = False


class Nav2Actions:
    """Serves Nav2's actions by its rules. Call `cancel_goals` before a step, and `report` after.

    Attributes:
        on_cancel: Is called for each request to cancel.
        received: The ids of all accepted goals, in order, but for those of recoveries.
        servers: Of navigate_to_pose, spin and navigate_through_poses.
    """

    def __init__(
        self, node: Node, base: MobileBase, lock: threading.Lock, feedback_per_report: int = 1
    ) -> None:
        self._node = node
        self._base = base
        self._lock = lock
        self._feedback_per_report = feedback_per_report
        self.on_cancel: Callable[[], object] = lambda: None
        self.received: list[bytes] = []
        self._goals: list[_Job] = []
        self._changes: deque[Callable[[], None]] = deque()  # for the executor, in order
        self._follow_path = _TreeAction(node, "follow_path", self._on_path_cancel)
        self._backup = _TreeAction(node, "backup", self._on_path_cancel)
        self._spin_client = GoalClient(node, Spin, topics.SPIN, "The behaviour server")
        self._recovery_spin = NavGoal(progress=Progress.SUCCEEDED)
        self.servers = [self._server(action) for action in _KINDS]
        node.create_service(GetState, "~/get_state", self._on_get_state)

    def kill_navigator(self) -> None:
        """Kill bt_navigator alone. It answers nothing any more, and the controller drives on."""
        self._changes.append(self._kill_navigator)

    def restart_navigator(self) -> None:
        """Start a killed bt_navigator again. It knows nothing of earlier goals."""
        self._changes.append(self._restart_navigator)

    def time_out(self, leaves_path: bool) -> None:
        """Abort the drive with no code, as a tree does when a server's reply comes late.

        If that was the controller's reply, the tree `leaves_path`, and the robot drives on.
        """
        self._changes.append(partial(self._time_out, leaves_path))

    def cancel_goals(self) -> None:
        """Halt the motions whose goals are being cancelled."""
        for job in self._goals:
            if job.handle.is_cancel_requested:
                job.nav_goal.cancel()

    def report(self) -> None:
        """Send the feedback of running goals, and the results of those that have ended."""
        while self._changes:
            self._changes.popleft()()
        for job in self._goals:
            if job.nav_goal.progress is not Progress.RUNNING:
                job.ended.set_result(True)
            elif job.kind is Spin:
                job.handle.publish_feedback(Spin.Feedback())
            else:
                self._publish_feedback(job)
        self._goals = [job for job in self._goals if not job.ended.done()]
        self._report_tree()

    def _server(self, action: str) -> GoalServer:
        return GoalServer(
            self._node,
            _KINDS[action],
            action,
            partial(self._serve, _KINDS[action]),
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
        )

    def _kill_navigator(self) -> None:
        self._goals = [job for job in self._goals if job.kind is Spin]
        dead = [self.servers[0], self.servers[2]]
        for server in dead:
            self._node.remove_waitable(server)

        def leave_graph() -> None:
            self._node.destroy_timer(timer)
            for server in dead:
                self._node.add_waitable(server)  # as `destroy` expects
                server.destroy()

        timer = every(self._node, _LEASE_SECONDS, leave_graph)

    def _time_out(self, leaves_path: bool) -> None:
        for job in self._goals:
            if leaves_path:
                job.nav_goal = NavGoal()
            job.nav_goal.fail()

    def _restart_navigator(self) -> None:
        self.servers[0] = self._server(topics.NAVIGATE)
        self.servers[2] = self._server(THROUGH_POSES)

    def _publish_feedback(self, job: _Job) -> None:
        feedback = job.kind.Feedback(
            number_of_recoveries=job.nav_goal.recoveries,
            distance_remaining=self._base.metres_left(job.nav_goal),
        )
        for _ in range(self._feedback_per_report):
            job.handle.publish_feedback(feedback)

    def _report_tree(self) -> None:
        """Show the goals that the behaviour tree sends to the controller and the behaviours."""
        drive = self._base.running(NAVIGATOR)
        recovery = drive.recoveries_left[0].name if drive and drive.is_recovering else ""
        self._follow_path.show(drive is not None and not drive.recoveries_left)
        self._backup.show(recovery == BACK_UP)
        if recovery != SPIN:
            self._recovery_spin.progress = Progress.SUCCEEDED
        elif self._recovery_spin.progress is not Progress.RUNNING:
            self._recovery_spin = NavGoal()
            self._spin_client.send(Spin.Goal(), id_prefix=_TREE_MARK)

    def _on_get_state(self, request: Any, response: GetState.Response) -> GetState.Response:
        if self._base.is_active:
            response.current_state = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
        else:
            response.current_state = State(id=State.PRIMARY_STATE_INACTIVE, label="inactive")
        return response

    def _on_goal(self, request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self._base.is_active else GoalResponse.REJECT

    def _on_cancel(self, handle: Any) -> CancelResponse:
        self.on_cancel()
        return CancelResponse.ACCEPT

    def _on_path_cancel(self) -> None:
        with self._lock:
            drive = self._base.running(NAVIGATOR)
            if drive is None:
                return
            drive.cancel()
        for job in self._goals:
            job.is_path_cancelled |= job.nav_goal is drive

    async def _serve(self, kind: Any, handle: Any) -> Any:
        with self._lock:
            nav_goal = self._start(kind, handle)
        job = _Job(handle, kind, nav_goal, Future(executor=self._node.executor))
        self._goals.append(job)
        await job.ended
        # A tree takes a path that someone else has cancelled for one that it has finished.
        end_goal(handle, job.nav_goal.progress is Progress.SUCCEEDED or job.is_path_cancelled)
        tree = getattr(handle.request, "behavior_tree", "")
        result = kind.Result()
        if hasattr(result, "error_code") and _passes_codes_on(tree):
            result.error_code = job.nav_goal.error_code
        return result

    def _start(self, kind: Any, handle: Any) -> NavGoal:
        goal_id = bytes(handle.goal_id.uuid)
        if goal_id.startswith(_TREE_MARK):
            return self._recovery_spin
        self.received.append(goal_id)
        request = handle.request
        if kind is Spin:
            return self._base.spin(request.target_yaw)
        poses = [request.pose] if kind is NavigateToPose else request.poses
        if not poses or not all(_may_preempt(kind, request, job) for job in self._goals):
            return NavGoal(progress=Progress.FAILED)
        goal = read_transform(poses[-1].pose.position, poses[-1].pose.orientation)
        # Any tree but the default stands for one without recoveries.
        return self._base.drive(goal, may_recover=not request.behavior_tree)


class _TreeAction:
    """An action that only the behaviour tree calls. It shows its goal, which anyone can cancel."""

    def __init__(self, node: Node, name: str, on_cancel: Callable[[], None]) -> None:
        self._on_cancel = on_cancel
        self._goal = GoalStatus()
        # As a real server does, it tells a new subscriber only the newest status.
        self._publisher = status_topic(name)._replace(depth=1).publisher(node)
        node.create_service(CancelGoal, f"{name}/_action/cancel_goal", self._cancel)

    def show(self, is_running: bool) -> None:
        """Publish the status, if it has changed."""
        if is_running == (self._goal.status == GoalStatus.STATUS_EXECUTING):
            return
        if is_running:
            self._goal.goal_info.goal_id.uuid = np.frombuffer(os.urandom(16), np.uint8).copy()
            self._goal.status = GoalStatus.STATUS_EXECUTING
        else:
            self._goal.status = GoalStatus.STATUS_SUCCEEDED
        self._publisher.publish(GoalStatusArray(status_list=[self._goal]))

    def _cancel(self, request: Any, response: CancelGoal.Response) -> CancelGoal.Response:
        named = bytes(request.goal_info.goal_id.uuid)
        is_meant = not any(named) or named == bytes(self._goal.goal_info.goal_id.uuid)
        if is_meant and self._goal.status == GoalStatus.STATUS_EXECUTING:
            response.goals_canceling = [self._goal.goal_info]
            self._on_cancel()
        return response


def end_goal(handle: Any, has_succeeded: bool) -> None:
    """Give a goal its last status."""
    if handle.is_cancel_requested:
        handle.canceled()
    elif has_succeeded:
        handle.succeed()
    else:
        handle.abort()


def _may_preempt(kind: Any, request: Any, job: _Job) -> bool:
    """Return whether the navigator takes a new goal while it has this one."""
    if job.kind is Spin or job.nav_goal.progress is not Progress.RUNNING:
        return True
    is_alike = job.kind is kind and job.handle.request.behavior_tree == request.behavior_tree
    return is_alike and not job.handle.is_cancel_requested


def _passes_codes_on(tree: str) -> bool:
    return not tree or (Path(tree).is_file() and "error_code_id" in Path(tree).read_text())
