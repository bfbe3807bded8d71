"""The pilot node. Its callbacks only store messages; it observes and drives in `work`."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

import vln_tta_ros.msg as msg
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome, Waypoint
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.protocols import Cancelled, code_of
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import MESSAGES, answer_message, cancellation
from vln_tta_ros.nodes.common.diagnostics import Health, publish_diagnostics
from vln_tta_ros.nodes.common.key_frame_messages import floor_fields
from vln_tta_ros.nodes.common.process import every, run_node
from vln_tta_ros.nodes.common.roadmap_messages import roadmap_message
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.controls import PAUSED, Controls
from vln_tta_ros.nodes.pilot.display import Display
from vln_tta_ros.nodes.pilot.dozing import Dozer
from vln_tta_ros.nodes.pilot.key_frames import KeyFramePublisher
from vln_tta_ros.nodes.pilot.location import LocationPublisher
from vln_tta_ros.nodes.pilot.nav2_robot import Nav2Robot
from vln_tta_ros.nodes.pilot.requests import Requests
from vln_tta_ros.nodes.pilot.status import Status
from vln_tta_ros.pilot.motion import check_pose
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.episodes.messages import read_waypoint

_HALT_SECONDS = 2.0  # for a cancel to reach Nav2 before the process ends
_MAP_TIME_SHARE = 0.05  # of its idle time, at most, as SLAM sends a map every few seconds
_log = logging.getLogger(__name__)


class PilotNode(LifecycleNode):
    """The lifecycle node that makes a Nav2 robot the navigator's body."""

    _settings: PilotSettings
    _robot: Nav2Robot
    _pilot: Pilot

    def __init__(self) -> None:
        super().__init__("pilot")
        self._configured = self._active = False
        self._tried_map: object = None
        self._next_map_time = 0.0
        self._stopping, self._fault = threading.Event(), ""
        self._recoveries = self._recoveries_of_goal = 0
        self._waiter = Waiter(self.get_clock())
        self._display, self._status = Display(self), Status(self)
        self._observations = topics.OBSERVATION.publisher(self)
        self._roadmaps = topics.ROADMAP.publisher(self)
        self._location = LocationPublisher(self)
        self._key_frames = KeyFramePublisher(self)
        self._requests = Requests(self, self._wake)
        self._dozer = Dozer(self, lambda: self._requests.current)
        self._controls = Controls(self, self._requests.interrupt, self._on_mode_change)
        values = parameters.declare(self, options.describe(PilotSettings))
        self._autostart = str(values["autostart"]).lower() != "false"
        parameters.refuse_changes(self, lambda: self._configured)
        publish_diagnostics(self, self._health)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        robot = None
        try:
            values = parameters.declare(self, options.describe(PilotSettings))
            parameters.warn_of_misspelt(self)
            settings = options.build(PilotSettings, values)
            self._controls.configure(settings)
            robot = Nav2Robot(self, settings, self._waiter, self._supervise)
            pilot = Pilot(
                robot,
                settings,
                self._approves,
                lambda: self._controls.is_paused,
                announce=self._status.notify,
            )
        except Exception as error:  # the state machine would swallow it without a word
            _log.error(describe_error(error), exc_info=not isinstance(error, VlnTtaError))
            if robot is not None:
                robot.close()
            return TransitionCallbackReturn.FAILURE
        self._settings, self._robot, self._pilot, self._configured = settings, robot, pilot, True
        self._tried_map = None
        _log.info("Ready, with %d known places.", len(pilot.found.places))
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._active = True
        self._on_mode_change()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self._active = False
        self._requests.interrupt("The pilot was deactivated.")
        self._on_mode_change()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        """Close the robot a moment later, as the cancel of its goal may still be on the way."""
        self._configured, robot = False, self._robot

        def close() -> None:
            self.destroy_timer(timer)
            robot.close()

        timer = every(self, _HALT_SECONDS, close)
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
            self._watch_between_requests()
            self._publish_location()  # first, as it tells the navigator that this node is alive
            self._prepare_roadmap()
            return stopping.is_set()

        arguments = self._take_key_frames, lambda: self._settings.map_frame, stopping
        taker = threading.Thread(target=self._key_frames.run, args=arguments, daemon=True)
        taker.start()
        self._waiter.idle(serve_requests)
        self._key_frames.note_move()
        taker.join()
        self._end_episode()
        if self._configured:
            self._waiter.until(lambda: not self._robot.moving, _HALT_SECONDS, steady=True)

    def _publish_location(self) -> None:
        if self._configured:
            tree = self._robot.transforms
            has_moved = self._location.update(tree, self._settings, self._pilot.building)
            if has_moved:
                self._dozer.wake()
                self._key_frames.note_move()

    def _take_key_frames(self) -> Sequence[KeyFrame]:
        """Take none on a map that has not been compared yet, as its frame may be another."""
        if not (self._configured and self._active):
            return ()
        is_compared = self._requests.current or self._latest_map() is self._tried_map
        return self._pilot.key_frames() if is_compared else ()

    def _latest_map(self) -> object:
        latest = next(filter(None, (each.message for each in self._robot.maps)), None)
        return self._settings.map_file or latest

    def _publish_roadmap(self, episode_id: str = "") -> None:
        pilot = self._pilot
        header = MESSAGES.header(self.get_clock().now().nanoseconds, self._settings.map_frame)
        fields = {"episode_id": episode_id, "building": pilot.building, **floor_fields(pilot.floor)}
        self._roadmaps.publish(roadmap_message(pilot.roadmap, header=header, **fields))

    def _prepare_roadmap(self) -> None:
        """Build the first roadmap once there is a map, so that no instruction waits for it.

        A later map only moves the building along, so that a pose named meanwhile is in its frame.
        """
        if not self._configured or self._requests.current or time.monotonic() < self._next_map_time:
            return
        latest = self._latest_map()
        if latest is self._tried_map:
            return
        is_first, self._tried_map = self._tried_map is None, latest
        started, cpu_before = time.monotonic(), time.thread_time()
        try:
            self._pilot.refresh_roadmap(builds=is_first)
            if is_first:
                self._publish_roadmap()
        except Cancelled:
            return
        except (VlnTtaError, OSError) as error:
            if self._fault != describe_error(error):
                self._fault = describe_error(error)
                _log.error(self._fault)
        self._next_map_time = started + (time.thread_time() - cpu_before) / _MAP_TIME_SHARE

    def _watch_between_requests(self) -> None:
        """Report an end at once. The episode stays open, as its next request needs an answer."""
        if (current := self._requests.current) is None:
            return
        if self._requests.is_over():
            self._end_episode()
        elif not self._status.has_ended(current.episode_id):
            try:
                self._robot.check_takeover()
                self._requests.check(math.inf)  # inference may hold up the heartbeat
            except Cancelled as reason:
                self._report_end(current.episode_id, reason)
                self._pilot.end()

    def _serve(self, message: msg.LookRequest | msg.Waypoint) -> None:
        request = BodyRequest(message.episode_id, message.sequence)
        try:
            answer = self._answer(request, message)
        except Exception as error:  # whatever went wrong, the navigator must hear of the end
            answer = cancellation(code_of(error), describe_error(error))
            self._report_end(request.episode_id, error)
            self._end_episode()
        quality = self._settings.jpeg_quality if self._configured else 0
        stamp = self.get_clock().now().nanoseconds
        self._observations.publish(answer_message(request, answer, stamp, quality))

    def _answer(
        self, request: BodyRequest, message: msg.LookRequest | msg.Waypoint
    ) -> BodyResponse:
        if is_start := isinstance(message, msg.LookRequest):
            self._end_episode()
        elif self._requests.current is None:
            raise Cancelled("The pilot does not know this episode, and resumes none.")
        if not self._active:
            raise Cancelled("The pilot is not active. Activate it.")
        self._requests.current, self._fault, pilot = request, "", self._pilot
        if is_start:
            self._begin_episode(request.episode_id)
            request = replace(request, pose_only=message.pose_only, glance=message.glance)
        else:
            self._status.check_is_open(request.episode_id)
            self._supervise()
            request = replace(request, waypoint=(waypoint := read_waypoint(message)))
            self._display.show_choice(pilot, waypoint)
        answer = pilot.answer(request)
        self._supervise()
        if answer.outcome is Outcome.BLOCKED:
            self._status.update(message=answer.message)
            self._status.notify(answer.message)
        seen = answer.observation
        if is_start:
            self._publish_roadmap(request.episode_id)
        self._display.show_place(pilot, seen, is_start)
        self._status.update(msg.PilotStatus.DECIDING, building=seen.building, place=seen.place)
        return answer

    def _begin_episode(self, episode_id: str) -> None:
        self._recoveries, self._recoveries_of_goal = 0, self._robot.recoveries
        self._status.begin(episode_id)
        if self._controls.is_paused:
            self._status.notify(PAUSED)
        self._robot.forget_takeover()
        self._robot.await_clock()
        self._robot.await_rest()

    def _report_end(self, episode_id: str, error: Exception) -> None:
        reason = describe_error(error)
        if not isinstance(error, Cancelled):
            self._fault = reason
            _log.error(reason, exc_info=not isinstance(error, (VlnTtaError, OSError)))
        if self._status.end(episode_id, code_of(error), reason):
            self._status.notify(reason)

    def _end_episode(self) -> None:
        if self._requests.current is not None:
            self._pilot.end()
        self._requests.close()

    def _supervise(self) -> None:
        """Raise `Cancelled` if the episode must end, and else keep the status current."""
        if self._stopping.is_set():
            raise Cancelled("The pilot was shut down.")
        if self._requests.current is None:  # it only waits for a map
            return
        self._robot.check_takeover()
        self._requests.check(self._settings.navigator_timeout)
        if (count := self._robot.recoveries) > self._recoveries_of_goal:
            if not self._recoveries:  # once in an episode, as Nav2 may try a dozen for one goal
                self._status.notify("Nav2 is trying a recovery, so the robot may spin or reverse.")
            self._recoveries += count - self._recoveries_of_goal
        self._recoveries_of_goal, activity = count, msg.PilotStatus.LOOKING
        if self._controls.awaits_approval:
            activity = msg.PilotStatus.AWAITING_APPROVAL
        elif self._robot.is_driving:
            activity = msg.PilotStatus.DRIVING
        self._status.update(activity, recoveries=self._recoveries)
        self._publish_location()

    def _approves(self, waypoint: Waypoint) -> bool:
        return not self._settings.approval or self._controls.await_approval(
            self._robot, self._ask_for_approval
        )

    def _ask_for_approval(self) -> None:
        self._status.update(msg.PilotStatus.AWAITING_APPROVAL)
        self._status.notify(topics.AWAITING_APPROVAL)

    def _wake(self) -> None:
        """Attend to a request, or to a stop."""
        self._dozer.wake()
        self._waiter.notify()

    def _on_mode_change(self) -> None:
        self._waiter.notify()
        self._status.set_mode(self._active, self._controls.is_paused)

    def _health(self) -> Health:
        if not self._active:
            return Health("Not active.", {})
        values = {"places": len(self._pilot.known_places), "unseen_views": self._pilot.unseen_views}
        summary = "In an episode." if self._requests.current else "Waiting for an instruction."
        try:
            self._robot.check_sensors()
            check_pose(self._robot, self._settings)
            self._robot.check_nav2()
        except RunError as error:
            return Health(summary, values, error=str(error))
        warning = self._fault
        if not self._settings.goal_topic and not self._robot.heartbeat.get_subscription_count():
            warning = "No watchdog runs, so a goal would outlive this process. Start one."
        if self._controls.awaits_approval:
            summary = topics.AWAITING_APPROVAL
        return Health(PAUSED if self._controls.is_paused else summary, values, warning)


def main() -> int:
    return run_node(PilotNode)
