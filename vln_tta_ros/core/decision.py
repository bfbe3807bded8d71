"""What is asked at one step, what is decided, and what the body makes of it."""

from dataclasses import dataclass
from enum import IntEnum

from vln_tta_ros.core.observation import Candidate, Observation, Pose


@dataclass(frozen=True)
class Situation:
    """One choice, as the planner puts it to a policy."""

    observation: Observation
    actions: tuple[str, ...]
    """Place ids and STOP, in the order of the policy's logits."""
    allowed: tuple[bool, ...]
    """False for an action that was blocked or rejected in this episode."""
    trail: tuple[Observation, ...] = ()
    """Where each completed move began, oldest first."""


@dataclass(frozen=True)
class Decision:
    action: str
    route: tuple[Candidate, ...] = ()
    """The places to pass, in order. A stop may have a route too."""
    stop: bool = False
    object_id: str = ""


@dataclass(frozen=True)
class Waypoint:
    """A decision as the body receives it, with the reasons for it."""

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
    """The numbers are those of Observation.msg, and are stored in bags."""

    ARRIVED = 0
    BLOCKED = 1
    CANCELLED = 2
    REJECTED = 3


@dataclass(frozen=True)
class BodyRequest:
    """To look around (no waypoint) or to go somewhere. It gets one answer."""

    episode_id: str
    sequence: int
    waypoint: Waypoint | None = None


@dataclass(frozen=True)
class BodyResponse:
    outcome: Outcome
    observation: Observation


# Released names, kept for programs that use them.
Request = BodyRequest
Answer = BodyResponse
