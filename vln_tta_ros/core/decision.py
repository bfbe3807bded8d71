"""The data of one step: the choice, the decision, and the body's request and response."""

from dataclasses import dataclass
from enum import IntEnum

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.geometry import bearing
from vln_tta_ros.core.observation import Candidate, Observation, Pose


@dataclass(frozen=True)
class Situation:
    """The input to a policy at one step: an observation, the possible actions, and the trail."""

    observation: Observation
    actions: tuple[str, ...]
    """Place ids and STOP, in the order of the policy's logits."""
    allowed: tuple[bool, ...]
    """False for an action that was blocked or rejected in this episode."""
    trail: tuple[Observation, ...] = ()
    """Where each completed move began, oldest first."""


@dataclass(frozen=True)
class Decision:
    """A planner's chosen action, and the route that carries it out."""

    action: str
    route: tuple[Candidate, ...] = ()
    """The places to pass, in order. A stop may have a route too."""
    stop: bool = False
    object_id: str = ""
    dock: bool = False
    """Asks the body to dock. One that cannot answers REJECTED."""
    turn: bool = False
    """Asks the body to turn on the spot, until it faces as the waypoint's pose does."""
    undock: bool = False
    """Asks a body that is on its dock to leave it."""


@dataclass(frozen=True)
class Waypoint:
    """A decision as it is sent to the body, with its target pose and the actions' probabilities."""

    decision: Decision
    place: str
    pose: Pose
    frame: str
    actions: tuple[str, ...]
    probabilities: tuple[float, ...]
    auxiliary_used: bool
    weights_version: int
    unchecked: bool = False
    """True when no body has confirmed that the way is free."""


def destination(
    observation: Observation, decision: Decision, heading: float | None = None
) -> tuple[str, Pose]:
    """Return where a decision leads. Without a `heading`, the body faces along its last hop."""
    if not decision.route:
        if heading is None:
            return observation.place, observation.pose
        return observation.place, Pose(observation.pose.position, heading)
    before, last = [observation.pose.position, *(each.position for each in decision.route)][-2:]
    heading = bearing(before, last).heading if heading is None else heading
    return decision.route[-1].place, Pose(last, heading)


def plain_waypoint(
    observation: Observation, decision: Decision, heading: float | None = None
) -> Waypoint:
    """Return the waypoint of a decision that no policy has made."""
    place, pose = destination(observation, decision, heading)
    return Waypoint(decision, place, pose, observation.frame, (decision.action,), (1.0,), False, 0)


class Outcome(IntEnum):
    """The result of a request to the body.

    The numbers are those of Observation.msg, and are stored in bags.
    """

    ARRIVED = 0
    BLOCKED = 1
    CANCELLED = 2
    REJECTED = 3


@dataclass(frozen=True)
class BodyRequest:
    """A request to observe (without a waypoint) or to move. It gets exactly one response."""

    episode_id: str
    sequence: int
    waypoint: Waypoint | None = None
    pose_only: bool = False
    """With a look: no response in this episode needs a picture or view features."""
    glance: bool = False
    """With a look: key frames will do in this episode, and its poses are those of the map."""
    metres: float = 0.0
    """With a waypoint: the length of its route. Only the navigator's side knows it."""


@dataclass(frozen=True)
class BodyResponse:
    """The body's outcome, and its observation afterwards."""

    outcome: Outcome
    observation: Observation
    message: str = ""
    """Why the body is blocked, or calls the episode off."""
    code: Code = Code.NONE
    """Why it calls the episode off, if it says."""
    docked: bool = False
    """The body is on its dock, where it may have no candidates and no picture."""
    battery_low: bool = False
