"""An instruction, and the record of following it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Outcome, Waypoint
from vln_tta_ros.core.observation import Observation

Activations = Mapping[str, NDArray[np.generic]]

MOVING_KINDS = ("place", "goal", "route")
"""The kinds of step that drive the robot somewhere."""


@dataclass(frozen=True)
class Instruction:
    """The text to follow, with a benchmark's optional token ids and limits."""

    text: str
    token_ids: tuple[int, ...] = ()
    """A benchmark's stored BERT ids, which a WordPiece policy prefers to the text."""
    max_tokens: int = 0
    max_steps: int = 0
    """A benchmark's own limits. 0 leaves them to the policy."""
    legs: tuple[str, ...] = field(default=(), compare=False)
    """The parts of a route that stops somewhere and then goes on. They are not recorded."""


class EndReason(IntEnum):
    """How an episode ended, as far as that matters for learning. Its `code` says more.

    The numbers are those of Episode.msg, and are stored in bags.
    """

    STOPPED = 0
    STEP_LIMIT = 1
    CANCELLED = 2
    FAULT = 3
    UNCHECKED = 4
    BLOCKED = 5
    NO_WAYPOINT = 6
    GOAL_REJECTED = 7
    TAKEN_OVER = 8

    @property
    def complete(self) -> bool:
        """Whether the policy finished without interruption. Only such episodes are trained on."""
        return self in (EndReason.STOPPED, EndReason.STEP_LIMIT)


_CODES = {
    EndReason.STOPPED: [Code.NONE],
    EndReason.UNCHECKED: [Code.NONE],
    EndReason.STEP_LIMIT: [Code.STEP_LIMIT],
    EndReason.CANCELLED: [
        Code.CANCELLED,
        Code.LIMIT_REACHED,
        Code.UNSURE,
        Code.UNKNOWN_PLACE,
        Code.LOW_BATTERY,
        Code.NEEDS_CONFIRMATION,
        Code.UNCONFIRMED,
        Code.NOT_FOUND,
    ],
    EndReason.FAULT: [Code.FAULT, Code.SENSOR_FAULT],
    EndReason.BLOCKED: [Code.BLOCKED, Code.NOT_APPROVED],
    EndReason.NO_WAYPOINT: [Code.NO_WAYPOINT],
    EndReason.GOAL_REJECTED: [Code.GOAL_REJECTED],
    EndReason.TAKEN_OVER: [Code.TAKEN_OVER],
}
"""The result codes that fall under each ending. The first stands for an ending that has none."""


def ending_of(code: Code) -> EndReason:
    """Return the ending that a result code falls under."""
    endings = (ending for ending, codes in _CODES.items() if code in codes)
    return next(endings, EndReason.FAULT)


@dataclass(frozen=True)
class Step:
    """One recorded step: the observation, the decision and its outcome."""

    observation: Observation
    proposed: Waypoint
    executed: str
    """The action that the body attempted; empty if it attempted none."""
    outcome: Outcome
    reached: str
    """Where the body then was; empty if it did not answer."""
    decided_ns: int = 0


@dataclass(frozen=True)
class Episode:
    """The record of one step of a request, such as following one instruction."""

    id: str
    instruction: Instruction
    steps: tuple[Step, ...]
    ending: EndReason
    message: str = ""
    encoder: str = ""
    policy_checksum: str = ""
    started_ns: int = 0
    activations: Activations = field(default_factory=dict, compare=False, repr=False)
    """Internal, and disposable: what the frozen branch computed on the way."""
    code: Code = Code.NONE
    kind: str = "route"
    """The kind of step, as in replies."""
    building: str = ""
    part: int = 0
    """The number of the step in its request, from 0."""

    def __post_init__(self) -> None:
        # Bags of format 1 hold only the ending, and name the building only in their steps.
        if self.code not in _CODES[self.ending]:
            object.__setattr__(self, "code", _CODES[self.ending][0])
        if self.steps and not self.building:
            object.__setattr__(self, "building", self.steps[0].observation.building)

    @property
    def has_views(self) -> bool:
        """Whether its steps have view features. Only then can a policy learn from it."""
        is_by_sight = self.steps and not any(step.observation.views for step in self.steps)
        return self.kind in ("route", "goal") and not is_by_sight
