"""The navigator node. Its callbacks only store messages; inference runs in `work`."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from vln_tta_ros.core import options
from vln_tta_ros.core.episode import EndReason, Episode
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.nodes.common import parameters
from vln_tta_ros.nodes.common.conversion import ERROR_CODES
from vln_tta_ros.nodes.common.diagnostics import Health, learning_health, publish_diagnostics
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.navigator.bodies import BodyTopics, RingBody, TopicBody
from vln_tta_ros.nodes.navigator.goals import InstructionGoal, NavigatorGoal, TourGoal
from vln_tta_ros.nodes.navigator.instruction_server import InstructionServer, Result
from vln_tta_ros.nodes.navigator.weights_subscriber import (
    NO_ADAPTER,
    AdapterLost,
    WeightsSubscriber,
)
from vln_tta_ros.runtime.agent import Agent
from vln_tta_ros.runtime.settings import NavigatorSettings

_SHUT_DOWN = "The navigator was shut down."
_log = logging.getLogger(__name__)


class Navigator(LifecycleNode):
    """The lifecycle node that follows instructions by sending waypoints to a body."""

    def __init__(self) -> None:
        super().__init__("navigator")
        self._agent: Agent | None = None
        self._waiter = Waiter(self.get_clock())
        self._topics = BodyTopics(self, self._waiter)
        self._weights_subscriber = WeightsSubscriber(self, self._waiter)
        self._instruction_server = InstructionServer(self, self._waiter, self._topics.halt)
        values = parameters.declare(self, options.describe(NavigatorSettings))
        parameters.refuse_changes(self, lambda: self._agent is not None)
        publish_diagnostics(self, self._health)
        self._autostart = str(values["autostart"]).lower() != "false"
        if self._autostart:
            self._instruction_server.accept()  # an instruction sent during loading waits

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            values = parameters.declare_with_methods(self, NavigatorSettings)
            values["robot_name"] = values["robot_name"] or self.get_namespace().strip("/")
            agent = Agent(values, self._topics.now)
            if not agent.settings.lockstep:  # a benchmark may send precomputed features
                agent.prepare_encoder()
            self._agent = agent
        except Exception as error:  # the state machine would swallow it without a word
            _log.error(
                describe_error(error), exc_info=not isinstance(error, (VlnTtaError, OSError))
            )
            return TransitionCallbackReturn.FAILURE
        if self._agent.settings.ring_headings:
            self._topics.watch_camera()
        model = self._agent.model
        _log.info(
            "Loaded on %s, with weights version %d. Episodes are recorded in %s.",
            *(model.branches.frozen.device, model.weights.version, model.state_folder),
        )
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._instruction_server.accept()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self._instruction_server.refuse("The navigator was deactivated.")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self._agent = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self._instruction_server.refuse(_SHUT_DOWN)
        return self.on_cleanup(state)

    def work(self, stopping: threading.Event) -> None:
        try:
            if self._autostart:
                if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                    raise RunError("The navigator cannot start.")
                self.trigger_activate()
            while not stopping.is_set():
                self._waiter.idle(lambda: stopping.is_set() or self._instruction_server.next())
                if request := self._instruction_server.next():
                    self._instruction_server.finish(request, *self._serve(request, stopping))
        finally:
            self._instruction_server.close(_SHUT_DOWN)

    def _serve(self, request: NavigatorGoal, stopping: threading.Event) -> tuple[int, str]:
        def check() -> None:
            if request.cancel_reason or stopping.is_set():
                raise Cancelled(request.cancel_reason or _SHUT_DOWN)

        agent = self._agent
        try:
            check()
            assert agent is not None, "instructions are cancelled before cleanup"
            if isinstance(request, TourGoal):
                return self._tour(agent, request, check)
            assert isinstance(request, InstructionGoal)
            return self._follow(agent, request, check)
        except Cancelled as reason:
            return Result.CANCELLED, str(reason)
        except AdapterLost as error:
            return Result.ADAPTER_LOST, str(error)

    def _tour(self, agent: Agent, request: TourGoal, check: Callable[[], None]) -> tuple[int, str]:
        body = TopicBody(self._topics, agent.settings, check, lambda waypoint: None)
        episode, progress = agent.tour(body, request.renewal, request.report)
        request.conclude(progress)
        return self._outcome(episode)

    def _follow(
        self, agent: Agent, request: InstructionGoal, check: Callable[[], None]
    ) -> tuple[int, str]:
        if not agent.settings.lockstep:  # a benchmark scores every episode, and counts these
            if refusal := agent.model.instruction_checker.refusal(request.instruction):
                return Result.REFUSED, refusal
            if remarks := agent.model.instruction_checker.remarks(request.instruction):
                _log.warning(remarks)
        self._weights_subscriber.before_episode(agent, check)
        alone = agent.settings.ring_headings and not self._topics.has_body()
        body = (RingBody if alone else TopicBody)(
            self._topics, agent.settings, check, request.report
        )
        episode = agent.follow(request.instruction, body)
        request.result.episode_id = episode.id
        if agent.settings.lockstep and episode.ending.complete:
            self._weights_subscriber.await_acknowledgement(episode.id, check)
        return self._outcome(episode)

    def _outcome(self, episode: Episode) -> tuple[int, str]:
        cause = self._topics.last_failure if episode.ending is EndReason.BLOCKED else ""
        return ERROR_CODES[episode.ending], f"{episode.message} {cause}".strip()

    def _health(self) -> Health:
        if (agent := self._agent) is None:
            return Health("Not configured.", {})
        summary = goal.activity if (goal := self._instruction_server.next()) else "Idle."
        health = learning_health(summary, agent.stats, agent.model.weights.version)
        return (
            health._replace(warning=NO_ADAPTER)
            if self._weights_subscriber.is_missing(agent)
            else health
        )


def main() -> int:
    return run_node(Navigator)
