"""The navigator node. Its callbacks only store messages; inference runs in `work`."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

import vln_tta_ros.msg as msg
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.errands.reply import Refusal, Reply
from vln_tta_ros.navigator.errands.runner import ErrandRunner
from vln_tta_ros.navigator.errands.sorting import RequestSorter
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.nodes.common import parameters
from vln_tta_ros.nodes.common.conversion import ERROR_CODES
from vln_tta_ros.nodes.common.diagnostics import Health, learning_health, publish_diagnostics
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.navigator.bodies import BodyTopics, RingBody, TopicBody
from vln_tta_ros.nodes.navigator.goals import InstructionGoal, NavigatorGoal, TourGoal
from vln_tta_ros.nodes.navigator.instruction_server import InstructionServer, Result
from vln_tta_ros.nodes.navigator.listings import match_message
from vln_tta_ros.nodes.navigator.questions import Questions
from vln_tta_ros.nodes.navigator.weights_subscriber import (
    NO_ADAPTER,
    AdapterLost,
    WeightsSubscriber,
)
from vln_tta_ros.policies.config import policy_folder
from vln_tta_ros.requests.parsing import Kind, Request, is_goal
from vln_tta_ros.storage.state import state_folder

_SHUT_DOWN = "The navigator was shut down."
_REFUSALS = {Refusal.UNSURE: msg.Reply.UNSURE, Refusal.UNKNOWN_PLACE: msg.Reply.UNKNOWN_PLACE}
_log = logging.getLogger(__name__)


class Navigator(LifecycleNode):
    """The lifecycle node that follows instructions by sending waypoints to a body."""

    def __init__(self) -> None:
        super().__init__("navigator")
        self._agent: Agent | None = None
        self._waiter = Waiter(self.get_clock())
        self._topics = BodyTopics(self, self._waiter)
        self._weights_subscriber = WeightsSubscriber(self, self._waiter)
        self._questions = Questions(self)
        self._instruction_server = InstructionServer(
            self, self._waiter, self._topics.halt, self._sort, self._answer
        )
        values = parameters.declare(self, options.describe(NavigatorSettings))
        self._early = NavigatorSettings()  # for the requests that come during loading
        with suppress(VlnTtaError):  # configuring reports it
            self._early = options.build(NavigatorSettings, values)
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
            self._agent, agent.on_captions = agent, self._topics.publish_captions
            self._questions.use(agent)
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
        self._questions.use(None)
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
                    self._instruction_server.begin(request)
                    self._instruction_server.finish(request, *self._serve(request, stopping))
                    self._questions.prepare()
        finally:
            self._instruction_server.close(_SHUT_DOWN)
            self._questions.close()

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
        request.note(progress)
        return self._outcome(episode.ending, episode.message)

    def _follow(
        self, agent: Agent, request: InstructionGoal, check: Callable[[], None]
    ) -> tuple[int, str]:
        checker, is_named = agent.model.instruction_checker, request.parts[0].kind is Kind.PLACE
        if not agent.settings.lockstep and not is_named:  # a benchmark counts these instead
            if refusal := checker.refusal(request.instruction):
                return Result.REFUSED, refusal
            if remarks := checker.remarks(request.instruction):
                _log.warning(remarks)
        self._weights_subscriber.before_episode(agent, check)
        alone = agent.settings.ring_headings and not is_named and not self._topics.has_body()

        def new_body(part: Request) -> TopicBody:
            request.reply.kind = part.kind.value
            kind = RingBody if alone else TopicBody
            return kind(self._topics, agent.settings, check, request.report)

        runner = ErrandRunner(agent)
        if request.place:
            reply = runner.go_to_place(request.place, new_body(request.parts[0]))
        else:
            reply = runner.run(request.parts, new_body, request.may_ask, request.instruction)
        _fill(request.reply, reply)
        is_complete = isinstance(reply.outcome, EndReason) and reply.outcome.complete
        if agent.settings.lockstep and is_complete and not is_named:
            self._weights_subscriber.await_acknowledgement(reply.episode_id, check)
        return self._outcome(reply.outcome, reply.message)

    def _outcome(self, outcome: EndReason | Refusal, message: str) -> tuple[int, str]:
        if isinstance(outcome, Refusal):
            return _REFUSALS[outcome], message
        cause = self._topics.last_failure if outcome is EndReason.BLOCKED else ""
        return ERROR_CODES[outcome], f"{message} {cause}".strip()

    def _sort(self, request: InstructionGoal) -> Sequence[Request]:
        text, settings = (
            request.instruction.text,
            self._agent.settings if self._agent else self._early,
        )
        if request.place:
            return [Request(Kind.PLACE, text)]
        if settings.lockstep or not settings.sort_requests or request.instruction.token_ids:
            return [Request(Kind.GOAL if is_goal(text) else Kind.ROUTE, text)]
        location = self._questions.location
        sorter = _sorter(settings.policy, settings.state_dir)
        return sorter.sort(text, location.building if location else "")

    def _answer(self, request: InstructionGoal) -> None:
        def finish(reply: Reply | str) -> None:
            if isinstance(reply, str):
                self._instruction_server.finish(request, Result.REFUSED, reply)
            else:
                _fill(request.reply, reply)
                self._instruction_server.finish(request, Result.NONE, reply.message)

        self._questions.answer(request.parts[0], finish)

    def _health(self) -> Health:
        if (agent := self._agent) is None:
            return Health("Not configured.", {})
        summary = goal.activity if (goal := self._instruction_server.next()) else "Idle."
        failures = list(agent.model.method_chain.failures.values())
        health = learning_health(summary, agent.stats, agent.model.weights.version, failures)
        return (
            health._replace(warning=NO_ADAPTER)
            if self._weights_subscriber.is_missing(agent)
            else health
        )


@lru_cache(1)
def _sorter(policy: str, state_dir: str) -> RequestSorter:
    return RequestSorter(policy_folder(policy), state_folder(state_dir))


def _fill(message: msg.Reply, reply: Reply) -> None:
    message.episode_id, message.confidence = reply.episode_id, reply.confidence
    message.choices = list(map(match_message, reply.choices))
    message.unknown_words = list(reply.unknown_words)


def main() -> int:
    return run_node(Navigator)
