"""One episode's conversation with the body."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import (
    BodyRequest,
    BodyResponse,
    Decision,
    Outcome,
    Waypoint,
    plain_waypoint,
)
from vln_tta_ros.core.episode import Step
from vln_tta_ros.core.key_frame import ALL_ROUND, USUAL_HEIGHT, Floor, KeyFrame
from vln_tta_ros.core.observation import STOP, Candidate, Observation
from vln_tta_ros.core.protocols import Body, Cancelled
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.navigator.result import Result

_BLOCKED = "The way there is blocked. Clear it, and ask again."


class BodySession:
    """Numbers and sends a task's requests, and records each move. Call `look` first.

    If the body calls the episode off, its methods raise `Cancelled`.
    """

    here: Observation
    """The body's last observation."""

    def __init__(
        self,
        body: Body,
        id_prefix: str,
        encode: Callable[[Observation], Observation],
        clock: Callable[[], int],
        remember: Callable[[Observation], None] = lambda observation: None,
    ) -> None:
        """`encode` gives an observation its view features, and `remember` stores its key frames.

        `clock` counts nanoseconds.
        """
        self._remember = remember
        self._is_remembered = False
        self.floor: Floor | None = None
        """The floor that the body has last told of."""
        self.body = body
        self.clock = clock
        self._id_prefix = id_prefix
        self._encode = encode
        self.episode_id = self._new_id()
        self.steps: list[Step] = []
        self.start: Observation | None = None
        """The first observation; None until the body has answered."""
        self.before_move: Callable[[Waypoint], None] = lambda waypoint: None
        self.spares_battery = False
        """Whether a low battery ends the task, before the robot looks or sets off again."""
        self.has_stayed_docked = False
        """Whether the body was on its dock at the first look, and has not left it."""
        self._is_battery_low = False
        self._sequence = 0
        self._is_encoded = False
        self._last_failure = ""

    def look(
        self, pose_only: bool = False, stays: bool = False, glance: bool = False
    ) -> Observation:
        """Open the episode. With `pose_only`, the body needs no camera and does not turn.

        With `glance`, a forward camera sends only what lies ahead, and no panorama.

        A body on its dock leaves it, unless the task `stays`. With `pose_only` it stays too, until
        the task knows where to go and calls `leave_dock`.

        A second call opens another episode in its place, for which the pilot's limits count anew.
        """
        if self.start is not None:
            self.episode_id = self._new_id()
        self._sequence = 0
        self.steps = []
        self.body.send(BodyRequest(self.episode_id, 0, pose_only=pose_only, glance=glance))
        self.has_stayed_docked = self._receive().docked
        self.start = self.start or self.here
        self._check_battery()
        if not (pose_only or stays):
            self.leave_dock()
        return self.here

    def leave_dock(self) -> None:
        """Undock, if the body is on its dock. The episode then begins where it has got to."""
        if not self.has_stayed_docked:
            return
        try:
            response = self.decide(Decision(STOP, undock=True))
        finally:
            self.steps = []  # nothing was seen on the dock, so there is nothing to learn from
        if response.outcome is Outcome.REJECTED:
            raise Cancelled("The undocking was refused, so the robot stays.", Code.NOT_APPROVED)
        if response.docked:
            message = f"The robot could not leave its dock. {response.message}"
            raise Cancelled(message.strip(), Code.BLOCKED)
        self.has_stayed_docked = False
        self.start = self.here

    def views(self) -> Observation:
        """Return the last observation with its view features, in place of its panorama."""
        if not self._is_encoded:
            self.remember()
            self.here = self._encode(self.here)
            self._is_encoded = True
        return self.here

    def remember(self) -> None:
        """Store the sightings of the last observation, unless that is done."""
        if not self._is_remembered:
            self._is_remembered = True
            self._remember(self.here)

    def move(
        self, waypoint: Waypoint, while_moving: Callable[[], None] = lambda: None
    ) -> BodyResponse:
        """Send a waypoint, record it as a step, and return the body's answer."""
        self.offer(waypoint)
        while_moving()
        self.steps[-1] = replace(self.steps[-1], executed=waypoint.decision.action)
        response = self._receive()
        step = replace(self.steps[-1], outcome=response.outcome, reached=self.here.place)
        was_tried = response.outcome is not Outcome.REJECTED
        self.steps[-1] = step if was_tried else replace(step, executed="")
        return response

    def offer(self, waypoint: Waypoint) -> None:
        """Send a waypoint without waiting. Its step stands as cancelled until an answer comes."""
        if waypoint.decision.route:
            self._check_battery()
        self.before_move(waypoint)
        seen = replace(self.here, panorama=None, key_frames=())  # a tour's would fill the memory
        self.steps.append(Step(seen, waypoint, "", Outcome.CANCELLED, "", self.clock()))
        self._sequence += 1
        way = [self.here.pose.position, *(hop.position for hop in waypoint.decision.route)]
        metres = sum(math.dist(*hop) for hop in pairwise(way))
        self.body.send(BodyRequest(self.episode_id, self._sequence, waypoint, metres=metres))

    def decide(self, decision: Decision, heading: float | None = None) -> BodyResponse:
        """Carry out a decision that no policy has made."""
        return self.move(plain_waypoint(self.here, decision, heading))

    def drive(self, hops: Sequence[Candidate], heading: float | None = None) -> BodyResponse:
        """Pass these places without looking, and observe at the last."""
        return self.decide(Decision(hops[0].place, tuple(hops)), heading)

    def stop(self) -> BodyResponse:
        """Stop here. That fails if the body has called the episode off in the meantime."""
        return self.decide(Decision(STOP, stop=True))

    def blocked(self, message: str = "") -> Result:
        """Return the result of a blocked task, with the body's last reason."""
        if not message:  # a body that gives a reason knows better
            message = "The robot did not get there." if self._last_failure else _BLOCKED
        return Result(Code.BLOCKED, f"{message} {self._last_failure}".strip())

    def result_of(self, response: BodyResponse) -> Result:
        """Return the result of a task whose one move has had this answer."""
        if response.outcome is Outcome.ARRIVED:
            return Result(Code.NONE, confidence=1.0)
        if response.outcome is Outcome.REJECTED:
            return Result(Code.NOT_APPROVED, "The waypoint was refused, so the robot stays.")
        return self.blocked()

    def _check_battery(self) -> None:
        if self.spares_battery and self._is_battery_low:
            raise Cancelled("The battery is low.", Code.LOW_BATTERY)

    def _new_id(self) -> str:
        return f"{self._id_prefix}-{uuid.uuid4().hex[:12]}"

    def _receive(self) -> BodyResponse:
        response = self.body.receive()
        if response.outcome is Outcome.CANCELLED:
            message = response.message or "The body cancelled the episode."
            raise Cancelled(message, response.code or Code.CANCELLED)
        response.observation.check()
        self.here = _with_key_frames(response.observation)
        self.floor = next((each.floor for each in self.here.key_frames), None) or self.floor
        self._is_remembered = False
        self._is_battery_low = response.battery_low
        self._is_encoded = False
        if response.outcome is Outcome.BLOCKED:
            self._last_failure = response.message
        return response


def _with_key_frames(seen: Observation) -> Observation:
    """Place a panorama on the map by the observation's pose, if the body has not placed it."""
    if seen.views is not None:
        return replace(seen, key_frames=()) if seen.key_frames else seen
    if seen.key_frames or seen.panorama is None:
        return seen
    x, y, _ = seen.pose.position
    pose = planar(x, y, seen.pose.yaw, USUAL_HEIGHT)
    return replace(seen, key_frames=(KeyFrame(seen.building, pose, ALL_ROUND, seen.panorama),))
