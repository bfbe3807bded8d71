"""The pilot node. Its callbacks only store messages; it observes and drives in `work`."""

import logging
import math
import threading
from dataclasses import replace
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import String
from std_srvs.srv import SetBool

import vln_tta_ros.msg as msg
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome, Waypoint
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import CANCELLED, answer_message
from vln_tta_ros.nodes.common.diagnostics import Health, publish_diagnostics
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.display import Display
from vln_tta_ros.nodes.pilot.nav2_robot import Nav2Robot
from vln_tta_ros.nodes.pilot.requests import Requests
from vln_tta_ros.runtime.pilot.pilot import Pilot
from vln_tta_ros.runtime.pilot.settings import PilotSettings
from vln_tta_ros.storage.episodes.messages import read_waypoint

_HALT_SECONDS = 2.0  # for a cancel to reach Nav2 before the process ends
_log = logging.getLogger(__name__)


class PilotNode(LifecycleNode):
    """The lifecycle node that makes a Nav2 robot the navigator's body."""

    _settings: PilotSettings
    _robot: Nav2Robot

    def __init__(self) -> None:
        super().__init__("pilot")
        self._pilot: Pilot | None = None
        self._active = self._awaits_approval = False
        self._approved: bool | None = None
        self._stopping, self._fault = threading.Event(), ""
        self._waiter = Waiter(self.get_clock())
        self._display, self._notices = Display(self), topics.NOTICE.publisher(self)
        self._observations = topics.OBSERVATION.publisher(self)
        self._requests = Requests(self, self._waiter.notify)
        self.create_service(SetBool, topics.APPROVE, self._on_approve)
        values = parameters.declare(self, options.describe(PilotSettings))
        self._autostart = str(values["autostart"]).lower() != "false"
        parameters.refuse_changes(self, lambda: self._pilot is not None)
        publish_diagnostics(self, self._health)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        robot = None
        try:
            values = parameters.declare(self, options.describe(PilotSettings))
            parameters.warn_of_misspelt(self)
            self._settings = settings = options.build(PilotSettings, values)
            self._robot = robot = Nav2Robot(self, settings, self._waiter, self._check)
            self._pilot = Pilot(robot, settings, self._approves)
        except Exception as error:  # the state machine would swallow it without a word
            _log.error(describe_error(error), exc_info=not isinstance(error, VlnTtaError))
            if robot is not None:
                robot.close()
            return TransitionCallbackReturn.FAILURE
        _log.info("Ready, with %d known places.", len(self._pilot.found.places))
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self._active = False
        self._waiter.notify()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        if self._requests.current is not None or self._robot.moving:
            _log.error("The last goal has not ended yet. Clean up again in a moment.")
            return TransitionCallbackReturn.FAILURE
        self._pilot = None
        self._robot.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def work(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        if self._autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise RunError("The pilot cannot start.")
            self.trigger_activate()

        def serve_requests() -> bool:
            while message := self._requests.take():
                self._serve(message)
            if self._requests.is_over() or (self._requests.current and not self._active):
                self._end_episode()
            return stopping.is_set()

        self._waiter.idle(serve_requests)
        self._end_episode()
        if self._pilot is not None:
            self._waiter.until(lambda: not self._robot.moving, _HALT_SECONDS, steady=True)

    def _serve(self, message: msg.LookRequest | msg.Waypoint) -> None:
        request = BodyRequest(message.episode_id, message.sequence)
        try:
            answer = self._answer(request, message)
        except Exception as error:  # whatever went wrong, the navigator must hear of the end
            answer, reason = CANCELLED, describe_error(error)
            if not isinstance(error, Cancelled):
                self._fault = reason
                _log.error(reason, exc_info=not isinstance(error, (VlnTtaError, OSError)))
            self._notify(reason)
            self._end_episode()
        quality = self._settings.jpeg_quality if self._pilot else 0
        stamp = self.get_clock().now().nanoseconds
        self._observations.publish(answer_message(request, answer, stamp, quality))

    def _answer(
        self, request: BodyRequest, message: msg.LookRequest | msg.Waypoint
    ) -> BodyResponse:
        is_start, pilot = isinstance(message, msg.LookRequest), self._pilot
        if is_start:
            self._end_episode()
        elif self._requests.current is None:
            raise Cancelled("The pilot does not know this episode, and resumes none.")
        if pilot is None or not self._active:
            raise Cancelled("The pilot is not active. Activate it.")
        self._requests.current, self._fault = request, ""
        if not is_start:
            request = replace(request, waypoint=(waypoint := read_waypoint(message)))
            self._display.show_choice(pilot, waypoint)
        else:
            self._robot.await_clock()
            self._robot.await_rest()
        answer = pilot.answer(request)
        if answer.outcome is Outcome.BLOCKED:
            self._notify("The way is blocked, so the robot looks again.")
        self._display.show_place(pilot, answer.observation, is_start)
        return answer

    def _end_episode(self) -> None:
        if self._requests.current is not None and self._pilot is not None:
            self._pilot.end()
        self._requests.close()

    def _check(self) -> None:
        if self._stopping.is_set() or not self._active:
            raise Cancelled(f"The pilot was {'shut down' if self._active else 'deactivated'}.")
        self._requests.check(self._settings.navigator_timeout)

    def _approves(self, waypoint: Waypoint) -> bool:
        if not self._settings.approval:
            return True
        self._approved, self._awaits_approval = None, True
        self._notify(topics.AWAITING_APPROVAL)
        try:
            self._robot.wait(lambda: self._approved is not None, math.inf)
        finally:
            self._awaits_approval = False
        return bool(self._approved)

    def _on_approve(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not self._awaits_approval:
            return SetBool.Response(success=False, message="No waypoint awaits approval.")
        self._approved = request.data
        self._waiter.notify()
        return SetBool.Response(success=True)

    def _notify(self, text: str) -> None:
        _log.info(text)
        self._notices.publish(String(data=text))

    def _health(self) -> Health:
        if (pilot := self._pilot) is None or not self._active:
            return Health("Not active.", {})
        values = {"places": len(pilot.found.places), "unseen_views": pilot.unseen_views}
        summary = "In an episode." if self._requests.current else "Waiting for an instruction."
        try:
            self._robot.check_sensors()
        except RunError as error:
            return Health(summary, values, error=str(error))
        warning = self._fault
        if not self._settings.goal_topic and not self._robot.heartbeat.get_subscription_count():
            warning = "No watchdog runs, so a goal would outlive this process. Start one."
        if self._awaits_approval:
            summary = topics.AWAITING_APPROVAL
        return Health(summary, values, warning)


def main() -> int:
    return run_node(PilotNode)
