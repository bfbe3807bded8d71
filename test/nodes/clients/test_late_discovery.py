"""Commands whose new node hears of a running one late, as Fast DDS's do for up to 3 s."""

import os
import time

import pytest

from support import require_ros

require_ros()

from rclpy.node import Node
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, LaserScan
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from support.ros import PATIENCE, wait_for
from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.msg import PilotStatus, Waypoint
from vln_tta_ros.nodes.clients import surveyor
from vln_tta_ros.nodes.clients.doctor import Doctor
from vln_tta_ros.nodes.clients.say import say
from vln_tta_ros.nodes.clients.tour import tour
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.process import every, own_node
from vln_tta_ros.nodes.stopping import new_node
from vln_tta_ros.pilot.settings import PilotSettings

ANNOUNCEMENT_SECONDS = 3.5
WAITING = PilotStatus(state=PilotStatus.AWAITING_APPROVAL)


def hide(monkeypatch, method, topic, nothing, seconds=ANNOUNCEMENT_SECONDS):
    """Keep a topic out of a query of the graph for a while. Return whether that has ended."""
    real, until = getattr(Node, method), time.monotonic() + seconds

    def has_ended():
        return time.monotonic() > until

    def query(node, name):
        return real(node, name) if has_ended() or not name.endswith(topic) else nothing

    monkeypatch.setattr(Node, method, query)
    return has_ended


@pytest.mark.parametrize(("late", "seconds"), [("rear_scan", ANNOUNCEMENT_SECONDS), ("image", 6)])
def test_init_waits_for_any_driver_and_longer_for_a_camera(harness, monkeypatch, late, seconds):
    for kind, name in ((TFMessage, "tf"), (Image, "image"), (LaserScan, "rear_scan")):
        harness.node.create_publisher(kind, name, 1)
    monkeypatch.setattr(surveyor.Surveyor, "_sample", lambda *arguments: None)
    hide(monkeypatch, "get_publishers_info_by_topic", late, [], seconds)
    survey = surveyor.Surveyor(harness.node, PATIENCE).survey()
    assert survey.full_name(late) in survey.topics


def test_the_doctor_waits_for_other_nodes_even_once_it_has_all_that_it_needs(harness, monkeypatch):
    trial = Trial(RobotSpec())
    trial.put(ASSIGNMENTS[0])
    RobotOnTopics(harness, harness.node, trial, RobotSpec(), speed=1)
    topics.PILOT_HEARTBEAT.subscribe(harness.node, print)
    topics.Topic("/clock", Clock).publisher(harness.node)
    hide(monkeypatch, "count_publishers", "/clock", 0)
    with own_node("doctor", harness.namespace) as node:
        checks = dict(Doctor(node, PilotSettings(), False, PATIENCE).checks())
        with pytest.raises(RunError, match="Something publishes /clock"):
            checks["clocks"]()


def test_stop_gets_through_although_its_first_nodes_are_deaf(harness, monkeypatch):
    answer = Trigger.Response(success=True, message="It stands still.")
    harness.node.create_service(Trigger, topics.STOP, lambda *_: answer)
    deaf = [f"{harness.namespace}/elsewhere"] * 2

    def node_of(name, namespace):
        return own_node(name, deaf.pop() if deaf else namespace)

    monkeypatch.setattr(new_node, "own_node", node_of)
    assert new_node.stop_from_new_node(harness.namespace, PATIENCE) == answer.message


class AskingRobot:
    """The navigator's actions and the pilot's approval, with a "y" waiting in the terminal."""

    def __init__(self, harness, monkeypatch):
        self.node = harness.node
        self.status = topics.STATUS.publisher(self.node)
        self.approval = Future()
        self.node.create_service(SetBool, topics.APPROVE, self._on_approve)
        reader, writer = os.pipe()
        os.write(writer, b"y\n")
        os.close(writer)
        monkeypatch.setattr("sys.stdin", harness.enter_context(os.fdopen(reader)))

    def serve(self, on_goal):
        for kind, name in (
            (FollowInstruction, topics.FOLLOW_INSTRUCTION),
            (Errand, topics.ERRAND),
            (Tour, topics.TOUR),
        ):
            GoalServer(self.node, kind, name, on_goal)

    def give_up_in(self, seconds):
        every(self.node, seconds, lambda: self.approval.done() or self.approval.set_result(False))

    def _on_approve(self, request, response):
        self.approval.set_result(request.data)
        return response


@pytest.mark.parametrize("is_own", [True, False])
def test_say_asks_for_its_own_waypoint_however_late_and_for_no_other(harness, monkeypatch, is_own):
    robot = AskingRobot(harness, monkeypatch)
    robot.status.publish(WAITING)  # before the terminal is discovered

    async def on_goal(goal):
        robot.give_up_in(PATIENCE if is_own else ANNOUNCEMENT_SECONDS)
        feedback = Errand.Feedback(waypoint=Waypoint())
        timer = every(robot.node, 0.1, lambda: is_own and goal.publish_feedback(feedback))
        await robot.approval
        timer.cancel()
        goal.succeed()
        return Errand.Result()

    robot.serve(on_goal)
    with own_node("say", harness.namespace) as node:
        say(node, "go", PATIENCE, may_ask=True)
    assert robot.approval.result() is is_own


def test_a_tour_begins_once_the_pilots_questions_can_be_heard(harness, monkeypatch):
    robot, could_hear = AskingRobot(harness, monkeypatch), []

    def on_goal(goal):
        could_hear.append(is_discovered())
        goal.succeed()
        return Tour.Result()

    robot.serve(on_goal)
    with own_node("tour", harness.namespace) as node:
        wait_for(lambda: topics.STATUS.has_publisher(node))
        is_discovered = hide(monkeypatch, "count_publishers", topics.STATUS.name, 0)
        tour(node, PATIENCE)
    assert could_hear == [True]
