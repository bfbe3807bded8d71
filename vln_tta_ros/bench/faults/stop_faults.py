"""Faults that try to undo a stop or a pause, or to get round an approval."""

import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from action_msgs.srv import CancelGoal
from std_msgs.msg import String

from sim_bridge.robot.base import NavGoal
from vln_tta_ros.bench.faults.restartable_nodes import PATIENCE, FalseSuccess, require
from vln_tta_ros.bench.faults.robot_testbed import RobotTestbed
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.signals import ending_signals
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.clients.services import trigger
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress

_QUESTIONS = 30  # on either side of a stop, and so more than a usual queue holds
_VLN_TTA = "from vln_tta_ros.start import start; raise SystemExit(start())"
_NO_APPROVAL = "/**/pilot: {ros__parameters: {approval: false}}"


def _hang_up(testbed: RobotTestbed) -> None:
    """Send all nodes the signal of a lost terminal, during a drive."""
    nodes = testbed.nodes
    goal = testbed.set_off()
    children = dict(nodes.children)
    nodes.children.clear()
    # Under `nohup` the nodes rightly ignore a hangup, and SIGTERM stands in for it.
    ending = signal.SIGHUP if signal.SIGHUP in ending_signals() else signal.SIGTERM
    for child in children.values():
        child.send_signal(ending)
    testbed.await_cancel(goal)
    for name, child in children.items():
        status = child.wait(PATIENCE)
        require(status == 0, f"The {name} has ended with status {status}.")
    for name in children:
        nodes.restart(name)
    nodes.await_active("navigator")


def _request_without_pilot(testbed: RobotTestbed) -> None:
    """Send a request while the pilot is dead, perhaps stop, and start the pilot."""
    goals = len(testbed.received)
    testbed.nodes.kill("pilot")
    testbed.instruct()
    if testbed.rng.random() < 0.5:
        testbed.stop()
    testbed.nodes.restart("pilot")
    testbed.require_failure(testbed.result(), Code.REFUSED, Code.CANCELLED, Code.FAULT)
    testbed.nodes.await_active("pilot")
    testbed.require_no_goal(since=goals)


def _pause_restart(testbed: RobotTestbed) -> None:
    """Pause, stop, restart the pilot, and send a request."""
    nodes = testbed.nodes
    trigger(nodes.node, topics.PAUSE, PATIENCE)
    testbed.stop()
    goals = len(testbed.received)
    nodes.restart("pilot")
    _instruct_until_a_waypoint(testbed)
    testbed.require_no_goal(since=goals)
    require(testbed.status.state == PilotStatus.PAUSED, "The pause is gone.")
    testbed.stop()
    testbed.require_failure(testbed.await_end(), Code.CANCELLED)
    trigger(nodes.node, topics.RESUME, PATIENCE)
    testbed.require_no_goal(since=goals)


def _stop_in_flood(testbed: RobotTestbed) -> None:
    """Publish a stop amid questions, behind a request, while the navigator cannot read."""
    goal = testbed.set_off()
    goals = len(testbed.received)
    questions = ["Where are you?"] * _QUESTIONS
    with testbed.nodes.holding("navigator"):
        for text in (*questions, "turn left", "stop", *questions):
            testbed.instructions.publish(String(data=text))
    testbed.await_cancel(goal)
    testbed.require_failure(testbed.await_end(), Code.CANCELLED)
    testbed.require_no_goal(since=goals)
    testbed.nodes.wait(lambda: "stop" in testbed.replies, "The stop has no answer.")
    require(testbed.replies.pop("stop").error_code == Code.NONE, "The stop has failed.")


def _kill_bt_navigator(testbed: RobotTestbed) -> None:
    """Leave a drive that only a cancel of `follow_path` ends, as a dead bt_navigator does."""
    base = testbed.base
    with testbed.lock:
        base.is_stuck = True
        drive = base.drive(base.odom_to_map @ base.odometry @ planar(0, 0, 2.0))

    def cancel(request: Any, response: Any) -> Any:
        drive.cancel()
        return response

    node = testbed.nodes.node
    service = node.create_service(CancelGoal, "follow_path/_action/cancel_goal", cancel)
    try:
        testbed.stop()
    finally:
        node.executor.create_task(node.destroy_service, service)
    _require_ended(drive)


def _stop_operator_goal(testbed: RobotTestbed) -> None:
    testbed.base.is_stuck = True
    testbed.send_operators_goal()
    testbed.stop()
    _require_ended(testbed.base.nav_goal)


def _stop_command(testbed: RobotTestbed) -> None:
    """Run `vln-tta stop` during an operator's goal, while one of the nodes hangs."""
    nodes = testbed.nodes
    testbed.base.is_stuck = True
    testbed.send_operators_goal()
    command = [sys.executable, "-c", _VLN_TTA, "stop", "--namespace", nodes.namespace]
    with nodes.holding(testbed.rng.choice(["pilot", "watchdog", "navigator"])):
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    require(done.returncode == 0, done.stderr)
    _require_ended(testbed.base.nav_goal)
    testbed.require_no_goal()


def _approval_argument(testbed: RobotTestbed) -> None:
    """Ask for approval as the launch file does, against a config's section for the pilot."""
    nodes = testbed.nodes
    config = nodes.scratch / "no_approval.yaml"
    config.write_text(_NO_APPROVAL)
    goals = len(testbed.received)
    nodes.restart("pilot", "--params-file", str(config), "-p", "launch.approval:=true")
    _instruct_until_a_waypoint(testbed)
    testbed.require_no_goal(since=goals)
    testbed.stop()
    testbed.require_failure(testbed.await_end(), Code.CANCELLED)
    nodes.restart("pilot")


def _instruct_until_a_waypoint(testbed: RobotTestbed) -> None:
    """Repeat an instruction, which is refused until the navigator has found a new pilot."""
    count = len(testbed.waypoints)

    def has_waypoint() -> bool:
        if len(testbed.waypoints) == count and testbed.driving.client.is_done:
            testbed.instruct()
        return len(testbed.waypoints) > count

    testbed.nodes.wait(has_waypoint, "No instruction starts any more.")


def _require_ended(goal: NavGoal) -> None:
    is_over = goal.progress is not Progress.RUNNING
    require(is_over, "The stop has succeeded, and a goal is still active.", FalseSuccess)


FAULTS: dict[str, Callable[[RobotTestbed], None]] = {
    "hang-up": _hang_up,
    "request-without-pilot": _request_without_pilot,
    "pause-restart": _pause_restart,
    "stop-in-flood": _stop_in_flood,
    "kill-bt-navigator": _kill_bt_navigator,
    "stop-operator-goal": _stop_operator_goal,
    "approval-argument": _approval_argument,
    "stop-command": _stop_command,
}
