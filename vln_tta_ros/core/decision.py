"""The data of one step: the choice, the decision, and the body's request and response."""

from dataclasses import dataclass
from enum import IntEnum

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


@dataclass(frozen=True)
class BodyResponse:
    """The body's outcome, and its observation afterwards."""

    outcome: Outcome
    observation: Observation


# Released names, kept for programs that use them.
Request = BodyRequest
Answer = BodyResponse
