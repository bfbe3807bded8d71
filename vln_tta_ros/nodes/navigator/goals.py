"""What the navigator is asked to do: a typed request, or a tour."""

import math
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point
from rclpy.task import Future

import vln_tta_ros.msg as msg
from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core import limits
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.tour import Renewal, TourProgress
from vln_tta_ros.requests.parsing import Kind, Request, destination_of

_ECHOED = 2000  # characters of a request that its reply repeats


class NavigatorGoal:
    """One request, with its action goal if it has one, and its result."""

    activity: str
    """What the diagnostics say while it runs."""

    def __init__(self, result: Any, goal: Any, reply: msg.Reply) -> None:
        self.reply = reply
        self.result, self.goal, self.finished = result, goal, Future()
        self.cancel_reason = ""
        """Why, once it is."""

    @property
    def title(self) -> str:
        """What the log calls it."""
        raise NotImplementedError

    @property
    def meaning(self) -> str:
        """What the robot takes it to ask for."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise `InputError` if it cannot be carried out."""
        raise NotImplementedError

    def conclude(self, code: int, message: str) -> None:
        self.reply.error_code, self.reply.message = code, message
        self.result.error_code, self.result.error_msg = code, message


class InstructionGoal(NavigatorGoal):
    """A typed request, from the topic or from `follow_instruction`."""

    activity = "Following an instruction."
    may_ask, place = False, ""

    def __init__(self, instruction: Instruction, goal: Any = None) -> None:
        reply = msg.Reply(text=instruction.text[:_ECHOED], kind=Kind.REFUSED.value)
        super().__init__(FollowInstruction.Result(), goal, reply)
        self.instruction = instruction
        self.parts: Sequence[Request] = ()

    @property
    def title(self) -> str:
        return f"Episode {self.reply.episode_id}" if self.reply.episode_id else "The request"

    @property
    def meaning(self) -> str:
        return "a remembered place" if self.place else ", then ".join(map(_meaning, self.parts))

    def check(self) -> None:
        if not self.place:
            limits.check_instruction(self.instruction.text)

    def report(self, waypoint: msg.Waypoint) -> None:
        self.result.last_waypoint, self.result.object_id = waypoint, waypoint.object_id
        if self.goal is not None:
            self.goal.publish_feedback(FollowInstruction.Feedback(waypoint=waypoint))

    def conclude(self, code: int, message: str) -> None:
        super().conclude(code, message)
        self._complete_result()

    def _complete_result(self) -> None:
        if self.reply.error_code in (msg.Reply.UNSURE, msg.Reply.UNKNOWN_PLACE):
            self.result.error_code = FollowInstruction.Result.REFUSED  # it has no code for these
        self.result.episode_id = self.reply.episode_id


def _meaning(part: Request) -> str:
    if part.kind is Kind.PLACE:
        return f"the named place '{part.subject}'"
    if part.kind is Kind.GOAL:
        return f"a search for '{destination_of(part.text[:_ECHOED])}'"
    return "a route to follow"


class ErrandGoal(InstructionGoal):
    """A typed request from `errand`, whose client can be offered choices."""

    def __init__(self, goal: Any) -> None:
        super().__init__(Instruction(goal.request.text), goal)
        self.result = Errand.Result(reply=self.reply)
        self.may_ask, self.place = goal.request.may_ask, goal.request.place

    def report(self, waypoint: msg.Waypoint) -> None:
        self.goal.publish_feedback(Errand.Feedback(kind=self.reply.kind, waypoint=waypoint))

    def _complete_result(self) -> None:
        """The result holds the whole reply."""


class TourGoal(NavigatorGoal):
    """A request for a tour."""

    activity, title = "On a tour.", "The tour"

    def __init__(self, goal: Any) -> None:
        super().__init__(Tour.Result(), goal, msg.Reply(kind="tour"))

    @property
    def meaning(self) -> str:
        return "a tour"

    @property
    def renewal(self) -> Renewal | None:
        asked = self.goal.request
        return Renewal((asked.x, asked.y), asked.radius or math.inf) if asked.renew else None

    def check(self) -> None:
        asked = self.goal.request
        if not math.isfinite(asked.x + asked.y) or not asked.radius >= 0:
            raise InputError("The area to renew needs a finite x and y, and a radius of 0 or more.")

    def report(self, progress: TourProgress) -> None:
        self.goal.publish_feedback(
            Tour.Feedback(
                visited=progress.visited,
                left=progress.left,
                skipped=len(progress.skipped),
                metres=progress.metres,
                seconds_left=progress.seconds_left,
            )
        )

    def note(self, progress: TourProgress) -> None:
        self.result.visited, self.result.metres = progress.visited, progress.metres
        self.result.skipped = [
            msg.Candidate(place=name, position=Point(x=x, y=y))
            for name, (x, y) in progress.skipped.items()
        ]
