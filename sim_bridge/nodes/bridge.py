"""The sim bridge node: a body on topics that also gives the navigator its instructions."""

import threading
from collections.abc import Callable
from pathlib import Path

from rclpy.node import Node

import vln_tta_ros.msg as msg
from sim_bridge.datasets.selection import BridgeSettings, Selection
from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.simulator.body import SimBody
from vln_tta_ros.action import FollowInstruction
from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.configuration import settings
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.process import on_executor, run_node
from vln_tta_ros.srv import Feedback
from vln_tta_ros.storage.episodes.messages import read_waypoint

_START_SECONDS, _REPLY_SECONDS = 120, 10
_FINISHED = (FollowInstruction.Result.NONE, FollowInstruction.Result.STEP_LIMIT)


class Bridge:
    """Acts as a body over topics, and sends instructions. `check` may raise to end any wait."""

    def __init__(self, node: Node, check: Callable[[], None]) -> None:
        self._node, self._check = node, check
        self._client = NavigatorClient(node, self._on_poll)
        self._failure: Exception | None = None
        self._body: SimBody | None = None
        self._last: BodyRequest | None = None
        self._observations = topics.OBSERVATION.publisher(node)
        self.publish: Callable[[msg.Observation], None] = self._observations.publish
        self._feedback = node.create_client(Feedback, topics.FEEDBACK)
        self._reply = msg.Reply()
        topics.REPLY.subscribe(node, self._on_reply)
        topics.LOOK.subscribe(node, self._on_look)
        topics.WAYPOINT.subscribe(node, self._on_waypoint)

    def connect(self) -> None:
        self._client.connect(_START_SECONDS, self._observations.get_subscription_count)

    def follow(self, instruction: Instruction, body: SimBody) -> None:
        self._body, self._last, self._failure = body, None, None
        self._client.send(instruction)
        result = self._client.result()
        if result.error_code not in _FINISHED:
            raise RunError(result.error_msg)
        if self._last is None or self._last.episode_id != result.episode_id:
            raise RunError("Another body answered the navigator. Give this run its own namespace.")
        # It travels apart from the result. Another navigator may send none.
        seconds = _REPLY_SECONDS if topics.REPLY.has_publisher(self._node) else 0
        if self._client.wait(lambda: self._reply.episode_id == result.episode_id, seconds):
            body.episode_log.confidence.append(self._reply.confidence)

    def give_feedback(self, success: bool) -> None:
        """Label the last episode through the adapter's service, as an operator would."""
        assert self._last is not None
        request = Feedback.Request(episode_id=self._last.episode_id, success=success)
        if self._client.wait(self._feedback.service_is_ready, _START_SECONDS):
            future = on_executor(self._node, lambda: self._feedback.call_async(request))
            if self._client.wait(future.done, _START_SECONDS) and future.result().accepted:
                return
        raise RunError("The adapter does not take the operator's feedback. See its own log.")

    def _on_poll(self) -> None:
        self._check()
        if self._failure is not None:
            raise self._failure

    def _serve(self, request: BodyRequest) -> None:
        """Answer a request within the callback, which saves a thread switch at each step."""
        try:
            if self._body is not None:
                self._answer(self._body, request)
        except Exception as error:  # `follow` raises it
            self._failure = error

    def _answer(self, body: SimBody, request: BodyRequest) -> None:
        last = self._last
        if last is None:
            expected = request.waypoint is None
        else:
            expected = (request.episode_id, request.sequence) == (
                last.episode_id,
                last.sequence + 1,
            )
        if expected:  # late, repeated and foreign requests are dropped
            self._last = request
            stamp = self._node.get_clock().now().nanoseconds
            self.publish(MESSAGES.observation(request, body.answer(request), stamp))

    def _on_reply(self, message: msg.Reply) -> None:
        self._reply = message
        self._client.waiter.notify()

    def _on_look(self, message: msg.LookRequest) -> None:
        self._serve(BodyRequest(message.episode_id, message.sequence))

    def _on_waypoint(self, message: msg.Waypoint) -> None:
        if not message.unchecked:
            self._serve(BodyRequest(message.episode_id, message.sequence, read_waypoint(message)))


class SimBridge(Node):
    """Runs one benchmark from its parameters, and exits."""

    def __init__(self) -> None:
        super().__init__("sim_bridge")

    def work(self, stopping: threading.Event) -> None:
        def check() -> None:
            if stopping.is_set():
                raise RunError("The run was interrupted.")

        fields = options.describe(BridgeSettings)
        values = parameters.declare(self, fields, read_only=True)
        out = Path(options.build(BridgeSettings, values).out).expanduser()
        # The launch gives all three nodes the same settings, so this one can record them.
        given = parameters.overrides(self)
        known = settings.known_fields(options.build(SharedSettings, given).adapt)
        parameters.warn_of_unknown(self, known | fields)
        in_force = settings.complete({key: given[key] for key in given if key in known})
        benchmark = Benchmark(options.build(Selection, values), in_force, out)
        bridge = Bridge(self, check)
        bridge.connect()
        print(benchmark.run(bridge.follow, bridge.give_feedback), flush=True)


def main() -> int:
    return run_node(SimBridge)
