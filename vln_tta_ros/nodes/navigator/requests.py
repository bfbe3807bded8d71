"""A client's request, whichever topic or action it came on, and the way back for its result."""

import math
from typing import Any

from geometry_msgs.msg import Point
from rclpy.task import Future

import vln_tta_ros.msg as msg
from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core import limits
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.plan import Intent, Plan
from vln_tta_ros.navigator.dialogue import ECHOED_CHARACTERS
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.tour_progress import Renewal, TourProgress
from vln_tta_ros.nodes.common.jpeg_message import jpeg_message
from vln_tta_ros.nodes.common.match_messages import match_message


class Request:
    """What all requests have: a reply, and an action's goal and result if they came as one."""

    activity: str
    """What the diagnostics say while it runs."""
    meaning: str
    """What the robot takes it to ask for."""

    def __init__(self, goal: Any, action_result: Any, reply: msg.Reply) -> None:
        self.goal = goal
        self.action_result = action_result
        self.reply = reply
        self.finished = Future()
        self.cancel_reason = ""
        """Why it is cancelled, once it is."""

    def check(self) -> None:
        """Raise `InputError` if it cannot be carried out."""
        raise NotImplementedError

    def conclude(self, result: Result) -> None:
        """Fill in the reply and the action's result."""
        reply = self.reply
        reply.error_code = int(result.code)
        reply.message = result.message
        reply.episode_id = result.episode.id if result.episode else ""
        reply.confidence = result.confidence
        reply.choices = list(map(match_message, result.choices))
        reply.unknown_words = list(result.unknown_words)
        reply.picture = jpeg_message(result.picture)
        self.action_result.error_code = reply.error_code
        self.action_result.error_msg = reply.message


class TypedRequest(Request):
    """A text from the topic `instruction`. The actions add to it."""

    activity = "Following an instruction."
    may_ask = False
    place = ""
    confirms = ""
    plan: Plan

    def __init__(self, instruction: Instruction, goal: Any = None) -> None:
        reply = msg.Reply(text=instruction.text[:ECHOED_CHARACTERS], kind=Intent.REFUSED.value)
        super().__init__(goal, Errand.Result(reply=reply), reply)
        self.instruction = instruction

    def check(self) -> None:
        if not self.place:
            limits.check_instruction(self.instruction.text)

    def take(self, plan: Plan) -> None:
        """Note what the text asks for. After a yes, that is the plan of the earlier request."""
        if plan.text != self.instruction.text:
            self.instruction = Instruction(plan.text)
            self.reply.text = plan.text[:ECHOED_CHARACTERS]
        self.plan = plan
        self.reply.kind = plan.kind
        self.reply.steps = [step.summary[:ECHOED_CHARACTERS] for step in plan.steps]
        self.meaning = plan.meaning[:ECHOED_CHARACTERS]

    def report(self, waypoint: msg.Waypoint) -> None:
        """Tell the client of a waypoint."""


class ErrandRequest(TypedRequest):
    """A goal of the action `errand`."""

    def __init__(self, goal: Any) -> None:
        super().__init__(Instruction(goal.request.text), goal)
        self.may_ask = goal.request.may_ask
        self.place = goal.request.place
        self.confirms = goal.request.confirms

    def report(self, waypoint: msg.Waypoint) -> None:
        self.goal.publish_feedback(Errand.Feedback(kind=self.reply.kind, waypoint=waypoint))


class InstructionRequest(TypedRequest):
    """A goal of the action `follow_instruction`."""

    def __init__(self, instruction: Instruction, goal: Any) -> None:
        super().__init__(instruction, goal)
        self.action_result = FollowInstruction.Result()

    def report(self, waypoint: msg.Waypoint) -> None:
        self.action_result.last_waypoint = waypoint
        self.action_result.object_id = waypoint.object_id
        self.goal.publish_feedback(FollowInstruction.Feedback(waypoint=waypoint))

    def conclude(self, result: Result) -> None:
        super().conclude(result)
        self.action_result.episode_id = self.reply.episode_id


class TourRequest(Request):
    """A goal of the action `tour`."""

    activity = "On a tour."
    meaning = "a tour"

    def __init__(self, goal: Any) -> None:
        super().__init__(goal, Tour.Result(), msg.Reply(kind="tour"))

    @property
    def renewal(self) -> Renewal | None:
        """The remembered places that it should look at again."""
        asked = self.goal.request
        return Renewal((asked.x, asked.y), asked.radius or math.inf) if asked.renew else None

    def check(self) -> None:
        asked = self.goal.request
        if not math.isfinite(asked.x + asked.y) or not asked.radius >= 0:
            raise InputError("The area to renew needs a finite x and y, and a radius of 0 or more.")

    def report(self, progress: TourProgress) -> None:
        """Tell the client how far the tour has come."""
        feedback = Tour.Feedback(
            visited=progress.visited,
            left=progress.left,
            skipped=len(progress.skipped),
            metres=progress.metres,
            seconds_left=progress.seconds_left,
            seen=progress.seen,
        )
        self.goal.publish_feedback(feedback)

    def note(self, progress: TourProgress) -> None:
        """Put the tour's last progress into its result."""
        self.action_result.visited = progress.visited
        self.action_result.metres = progress.metres
        self.action_result.seen = progress.seen
        self.action_result.skipped = [
            msg.Candidate(place=name, position=Point(x=x, y=y))
            for name, (x, y) in progress.skipped.items()
        ]
