"""The navigator node. Its callbacks parse and store requests; the robot's work runs in `work`."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from vln_tta_ros.adaptation.settings import NO_POLICY
from vln_tta_ros.core import options
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.system import release_freed_memory
from vln_tta_ros.language.parser import is_stop, parse_request
from vln_tta_ros.language.plan import Intent, Plan, Step, Topic
from vln_tta_ros.language.routes import route_step
from vln_tta_ros.language.steps import goal_step
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.dialogue import Dialogue, parse_with_names
from vln_tta_ros.navigator.errand import Errand
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.nodes.common import parameters
from vln_tta_ros.nodes.common.diagnostics import Health, learning_health, publish_diagnostics
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.navigator.bodies import (
    BodyTopics,
    NoBody,
    RingBody,
    TopicBody,
    waits_for_nodes,
)
from vln_tta_ros.nodes.navigator.key_frames import KeyFrameSubscriber
from vln_tta_ros.nodes.navigator.pilot_controls import PilotControls
from vln_tta_ros.nodes.navigator.questions import Questions
from vln_tta_ros.nodes.navigator.request_server import RequestServer
from vln_tta_ros.nodes.navigator.requests import Request, TourRequest, TypedRequest
from vln_tta_ros.nodes.navigator.weights_subscriber import (
    NO_ADAPTER,
    AdapterLost,
    WeightsSubscriber,
)
from vln_tta_ros.nodes.stopping.answer import StopAnswer
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.storage.state import state_folder

_SHUT_DOWN = "The navigator was shut down."
_NOT_A_ROBOT = (
    "The instruction is dropped. The body is no pilot, so nothing has checked that it stands still."
)
_PILOT_SECONDS = 2.0
_CHOSEN_PLACE = "go to a remembered place"
_log = logging.getLogger(__name__)


class Navigator(LifecycleNode):
    """The lifecycle node that carries out requests by sending waypoints to a body."""

    def __init__(self) -> None:
        super().__init__("navigator")
        self._agent: Agent | None = None
        self._waiter = Waiter(self.get_clock())
        self._topics = BodyTopics(self, self._waiter)
        self._weights_subscriber = WeightsSubscriber(self, self._waiter)
        self._questions = Questions(self, self._topics)
        self._key_frames = KeyFrameSubscriber(self, self._topics.floor)
        self._pilot_controls = PilotControls(self)
        self._stop_client = StopClient(self, _PILOT_SECONDS)
        self._dialogue = Dialogue()
        self._server = RequestServer(
            self,
            self._waiter,
            self._topics.halt,
            self._on_text,
            self._dialogue.forget,
            self._is_stop,
        )
        values = parameters.declare(self, options.describe(NavigatorSettings))
        self._settings = NavigatorSettings()  # for the requests that come during loading
        with suppress(VlnTtaError):  # configuring reports it
            self._settings = options.build(NavigatorSettings, values)
        parameters.refuse_changes(self, lambda: self._agent is not None)
        publish_diagnostics(self, self._health)
        self._autostart = str(values["autostart"]).lower() != "false"
        if self._autostart and waits_for_nodes(self._settings):
            self._server.accept()  # its first request waits for the loading
        elif self._autostart:
            # The actions appear after the loading, so that a client's wait for them covers it.
            self._server.note_loading()
            return
        self._server.offer_actions()

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            values = parameters.declare_with_methods(self, NavigatorSettings)
            values["robot_name"] = values["robot_name"] or self.get_namespace().strip("/")
            if not values["policy"] and not options.build(NavigatorSettings, values).benchmark:
                values["policy"] = NO_POLICY  # the demo's would wander in a real building
            agent = Agent(values, self._topics.now)
            if not agent.settings.benchmark:  # which may send precomputed features
                agent.prepare(words=False)
                parse_request("go to the red sofa")  # loads the dictionary before it is waited for
        except Exception as error:  # the state machine would swallow it without a word
            is_expected = isinstance(error, (VlnTtaError, OSError))
            _log.error(describe_error(error), exc_info=not is_expected)
            return TransitionCallbackReturn.FAILURE
        agent.views.on_captions = self._topics.publish_captions
        self._settings = agent.settings
        self._agent = agent
        self._questions.use(agent)
        self._key_frames.use(agent)
        if agent.settings.ring_headings:
            self._topics.watch_camera()
        if not self._autostart:  # this is a callback then, and has held up the requests
            self._server.stop("The navigator was loading.")
        _log.info(
            "Loaded on %s, with weights version %d. Episodes are recorded in %s.",
            agent.model.branches.frozen.device,
            agent.model.weights.version,
            agent.model.state_folder,
        )
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._server.accept()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self._server.refuse("The navigator was deactivated.")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self._agent = None
        self._questions.use(None)
        self._key_frames.use(None)
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self._server.refuse(_SHUT_DOWN)
        return self.on_cleanup(state)

    def work(self, stopping: threading.Event) -> None:
        """Serve the queued requests, one at a time, until `stopping` is set."""
        try:
            if self._autostart:
                if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                    raise RunError("The navigator cannot start.")
                self.trigger_activate()
                self._server.offer_actions()
            while not stopping.is_set():
                release_freed_memory()
                self._waiter.idle(lambda: stopping.is_set() or self._server.next())
                request = self._server.next()
                if request:
                    self._server.announce(request)
                    result = self._serve(request, stopping)
                    self._hold_offer(request, result)
                    self._server.finish(request, result)
                    self._questions.prepare(result.choices)
        finally:
            self._server.close(_SHUT_DOWN)
            self._key_frames.close()
            self._questions.close()

    def _hold_offer(self, request: Request, result: Result) -> None:
        """Let a yes answer the question that an errand has ended with, unless it was cancelled."""
        if result.offer and isinstance(request, TypedRequest):
            self._dialogue.offer(replace(result.offer, text=request.plan.text))
            if request.cancel_reason:  # checked last, so that no stop can come between
                self._dialogue.forget()

    def _on_text(self, request: TypedRequest) -> None:
        """Parse a request, and act on it. Only steps to run wait for the worker."""
        plan = self._dialogue.resolve(self._parse(request), request.confirms)
        request.take(plan)
        finish = partial(self._server.finish, request)
        if plan.intent is Intent.RUN:
            self._server.enqueue(request)
        elif plan.intent is Intent.STOP:
            self._stop(request)
        elif plan.intent is Intent.CONFIRM and self._server.refusal:
            self._dialogue.forget()
            finish(Result(Code.REFUSED, self._server.refusal))
        elif plan.intent is Intent.CONFIRM:
            finish(Result(Code.NEEDS_CONFIRMATION, plan.message))
        elif plan.intent is Intent.REFUSED:
            finish(Result(Code.REFUSED, plan.message))
        elif plan.question:
            self._questions.answer(plan.question, partial(self._on_answer, request))
        else:
            self._pilot_controls.press(plan.intent, partial(self._on_pressed, request))

    def _is_stop(self, request: Request) -> bool:
        """Return whether a request is a stop. Most are ruled out without reading the names."""
        if not isinstance(request, TypedRequest):
            return False
        try:
            request.check()
            return is_stop(request.instruction.text) and self._parse(request).intent is Intent.STOP
        except (VlnTtaError, OSError):  # it is refused in its turn
            return False

    def _stop(self, request: TypedRequest) -> None:
        self._server.stop("The robot was told to stop.")
        finish = self._server.begin_stop(request)

        def on_answer(answer: StopAnswer) -> None:
            finish(Result(Code.NONE if answer.success else Code.FAULT, answer.message))

        has_body = self._topics.has_body() or self._settings.ring_headings
        if has_body and not self._topics.has_pilot():
            finish(Result(Code.NONE, _NOT_A_ROBOT))
        else:
            self._stop_client.begin(on_answer)

    def _parse(self, request: TypedRequest) -> Plan:
        text = request.instruction.text
        settings = self._settings
        sought = self._agent.finder.sought_at(request.place) if self._agent else None
        if sought:
            return Plan(text, Intent.RUN, (goal_step(sought.phrase, sought.text),))
        if request.place:
            return Plan(text, Intent.RUN, (Step("place", text, _CHOSEN_PLACE),))
        if settings.benchmark or not settings.sort_requests or request.instruction.token_ids:
            return Plan(text, Intent.RUN, (route_step(text),))
        location = self._questions.last_location
        building = location.building if location else ""
        return parse_with_names(text, state_folder(settings.state_dir), building)

    def _on_answer(self, request: TypedRequest, result: Result) -> None:
        question = request.plan.question
        if question and result.code is Code.NEEDS_CONFIRMATION:  # the name is in use
            correction = replace(question, topic=Topic.CORRECTION)
            self._dialogue.offer(replace(request.plan, question=correction))
        self._server.finish(request, result)

    def _on_pressed(self, request: TypedRequest, result: Result) -> None:
        if request.plan.intent is Intent.PAUSE and result.code is not Code.NONE:
            self._server.stop("The robot could not be paused, so it was stopped.")
            result = replace(result, message=f"{result.message} The instruction is dropped.")
        self._server.finish(request, result)

    def _serve(self, request: Request, stopping: threading.Event) -> Result:
        def check() -> None:
            if request.cancel_reason or stopping.is_set():
                raise Cancelled(request.cancel_reason or _SHUT_DOWN)

        agent = self._agent
        try:
            check()
            assert agent is not None, "requests are cancelled before cleanup"
            if isinstance(request, TourRequest):
                return self._tour(agent, request, check)
            assert isinstance(request, TypedRequest)
            return self._run(agent, request, check)
        except Cancelled as reason:
            return Result(Code.CANCELLED, str(reason))
        except NoBody as error:
            return Result(Code.REFUSED, str(error))
        except AdapterLost as error:
            return Result(Code.ADAPTER_LOST, str(error))

    def _tour(self, agent: Agent, request: TourRequest, check: Callable[[], None]) -> Result:
        body = TopicBody(self._topics, agent.settings, check, lambda waypoint: None)
        body.connect()
        result, progress = agent.tour(body, request.renewal, request.report)
        request.note(progress)
        return result

    def _run(self, agent: Agent, request: TypedRequest, check: Callable[[], None]) -> Result:
        settings = agent.settings
        plan = agent.benchmark_plan(request.plan.text) if settings.benchmark else request.plan
        uses_policy = all(step.description for step in plan.steps)
        is_by_sight = agent.finder.sight and any(step.task != "route" for step in plan.steps)
        # A benchmark counts these instead.
        if uses_policy and settings.has_policy and not (is_by_sight or settings.benchmark):
            refusal = agent.model.instruction_checker.refusal(request.instruction)
            if refusal:
                return Result(Code.REFUSED, refusal)
        self._weights_subscriber.before_episode(agent, check)
        is_alone = settings.ring_headings and uses_policy and not self._topics.has_body()
        body_class = RingBody if is_alone else TopicBody
        body = body_class(self._topics, settings, check, request.report)
        body.connect()
        errand = Errand(request.may_ask, request.place, request.instruction, settings.benchmark)

        def on_step(index: int) -> None:
            request.reply.kind = plan.steps[index].kind
            if request.reply.step != index:
                request.reply.step = index
                self._server.announce(request)

        result = agent.run(plan, body, errand, on_step)
        if settings.lockstep and result.episode and result.episode.ending.complete:
            self._weights_subscriber.await_acknowledgement(result.episode.id, check)
        return result

    def _health(self) -> Health:
        agent = self._agent
        if agent is None:
            return Health("Not configured.", {})
        request = self._server.next()
        summary = request.activity if request else "Idle."
        failures = list(agent.model.method_chain.failures.values())
        health = learning_health(summary, agent.stats, agent.model.weights.version, failures)
        own = {
            "has_body": self._topics.has_body(),
            "key_frames_dropped": self._key_frames.dropped,
            "learnt": self._questions.learnt,
        }
        health = health._replace(values={**health.values, **own})
        if self._weights_subscriber.is_missing(agent):
            return health._replace(warning=NO_ADAPTER)
        return health


def main() -> int:
    """Run the navigator, and return its exit status."""
    return run_node(Navigator)
