"""The action client and the action server, when replies are lost."""

import pytest

from support import require_ros

require_ros()

from action_msgs.msg import GoalStatus
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.task import Future

from support.ros import PATIENCE, RosHarness, wait_for
from vln_tta_ros.action import FollowInstruction
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import actions, topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.actions import GoalClient

ALL = 10**6
GOAL = FollowInstruction.Goal(instruction="Go.")


class Server:
    """A real action server, which loses as many replies of each kind as `losses` says."""

    def __init__(self, harness, kind=ActionServer):
        self.losses = {"goal": 0, "result": 0, "cancel": 0, "status": 0}
        self.loss_raises = False
        self.requests = []
        self.runs = []
        self.answer = GoalResponse.ACCEPT
        self._executor = harness.node.executor
        self._may_end = Future(executor=self._executor)
        self.action = kind(
            harness.node,
            FollowInstruction,
            topics.FOLLOW_INSTRUCTION,
            self._run,
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
        )

    def end(self):
        self._executor.create_task(self._may_end.set_result, True)

    def _on_goal(self, request):
        self.requests.append(request)
        return self.answer

    def _on_cancel(self, handle):
        self.end()
        return CancelResponse.ACCEPT

    async def _run(self, handle):
        self.runs.append(handle)
        await self._may_end
        if handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.succeed()
        return FollowInstruction.Result(error_msg="the result")


@pytest.fixture
def serve(harness, monkeypatch):
    """Starts a `Server`. Its losses happen at rclpy's lowest level, where the real ones do."""

    def lose(server, name, method):
        real = getattr(rclpy_implementation.ActionServer, method)

        def send(*arguments):
            if not server.losses[name]:
                return real(*arguments)
            server.losses[name] -= 1
            if server.loss_raises:
                raise rclpy_implementation.RCLError("Failed to send response")
            return None

        monkeypatch.setattr(rclpy_implementation.ActionServer, method, send)

    def start(kind=ActionServer, **losses):
        server = Server(harness, kind)
        server.losses.update(losses)
        for name in ("goal", "result", "cancel"):
            lose(server, name, f"send_{name}_response")
        lose(server, "status", "publish_status")
        return server

    return start


def impatient_client(harness):
    return GoalClient(harness.node, FollowInstruction, topics.FOLLOW_INSTRUCTION, "It", 1)


@pytest.mark.parametrize("losses", [{}, {"goal": ALL}, {"result": 2}, {"goal": ALL, "result": 2}])
def test_a_goal_runs_once_and_its_result_comes(harness, serve, losses):
    server = serve(**losses)
    client = NavigatorClient(harness.node)
    client.connect(PATIENCE)
    client.send(Instruction("Go."))
    server.end()
    assert client.result().error_msg == "the result"
    assert len(server.requests) == len(server.runs) == 1
    assert server.losses["result"] == 0


def test_feedback_alone_shows_that_a_goal_is_accepted(harness, serve):
    server = serve(goal=ALL, status=ALL)
    feedback = []
    wait_for(harness.action.server_is_ready)
    sent = harness.action.send(GOAL, feedback.append)
    [handle] = wait_for(lambda: server.runs)
    wait_for(lambda: handle.publish_feedback(FollowInstruction.Feedback()) or feedback)
    assert sent.is_accepted
    server.end()
    assert harness.result(sent).error_msg == "the result"


def test_a_goal_is_cancelled_without_a_reply_to_it_or_to_its_cancel(harness, serve):
    serve(goal=ALL, cancel=ALL)
    wait_for(harness.action.server_is_ready)
    sent = harness.action.send(GOAL)
    sent.cancel()
    assert harness.result(sent).error_msg == "the result"
    assert sent.status == GoalStatus.STATUS_CANCELED


def test_an_unanswered_cancel_is_repeated(harness, serve):
    server = serve(cancel=2)
    server.action.register_cancel_callback(lambda handle: CancelResponse.REJECT)
    sent = harness.send(harness.action, GOAL)
    harness.cancel(sent)
    assert server.losses["cancel"] == 0
    assert not sent.is_done


def test_a_goal_that_never_shows_up_is_an_error_and_is_cancelled(harness, serve):
    server = serve(goal=ALL, status=ALL)
    sent = harness.send(impatient_client(harness), GOAL)
    with pytest.raises(RunError, match="It has not answered a goal within 1 s"):
        harness.result(sent)
    wait_for(lambda: server.runs and server.runs[0].status == GoalStatus.STATUS_CANCELED)
    assert len(server.requests) == 1


def test_a_goal_that_shows_up_after_it_was_given_up_is_cancelled(harness, serve, monkeypatch):
    server = serve()
    held = []
    accept = server.action._execute_goal_request

    async def hold(request):
        held.append(request)

    monkeypatch.setattr(server.action, "_execute_goal_request", hold)
    server.losses["cancel"] = 1
    sent = harness.send(impatient_client(harness), GOAL)
    assert sent.status == actions.LOST
    wait_for(lambda: held and server.losses["cancel"] == 0)  # the first cancel has found no goal
    harness.node.executor.create_task(accept, held[0])
    wait_for(lambda: server.runs and server.runs[0].status == GoalStatus.STATUS_CANCELED)


def test_a_result_that_never_comes_is_an_error(harness, serve):
    server = serve(result=ALL)
    sent = harness.send(harness.action, GOAL)
    harness.action.answer_seconds = 1
    server.end()
    with pytest.raises(RunError, match="has not sent the result"):
        harness.result(sent)


def test_a_rejection_is_an_error(harness, serve):
    serve().answer = GoalResponse.REJECT
    sent = harness.send(harness.action, GOAL)
    assert sent.status == actions.REJECTED
    with pytest.raises(RunError, match="has rejected the goal"):
        sent.result()


def test_a_goal_that_may_not_be_sent_is_withheld(harness, serve):
    server = serve()
    sent = harness.action.send(GOAL, may_send=lambda: False)
    wait_for(lambda: sent.is_done)
    assert sent.status == actions.WITHHELD
    assert not server.requests


@pytest.mark.parametrize("restarts", [False, True])
def test_a_server_that_goes_is_an_error(harness, restarts):
    with RosHarness(harness.folder, harness.namespace) as other:
        Server(other)
        sent = harness.send(harness.action, GOAL)
        if restarts:
            second = Server(harness)
    with pytest.raises(RunError, match=r"has gone|no longer knows"):
        harness.result(sent)
    assert not restarts or not second.requests


def test_the_server_runs_a_goal_whose_reply_raises(harness, serve):
    server = serve(GoalServer, goal=ALL, result=1)
    server.loss_raises = True
    sent = harness.send(harness.action, GOAL)
    server.end()
    assert harness.result(sent).error_msg == "the result"
    assert len(server.runs) == 1


def test_the_server_outlasts_a_failed_reply_about_an_unknown_goal(harness, serve):
    server = serve(GoalServer, result=1)
    server.loss_raises = True
    wait_for(harness.action.server_is_ready)
    harness.node.executor.create_task(harness.action.handle_of(bytes(16)).get_result_async)
    wait_for(lambda: server.losses["result"] == 0)
    server.end()
    assert harness.result(harness.send(harness.action, GOAL)).error_msg == "the result"
