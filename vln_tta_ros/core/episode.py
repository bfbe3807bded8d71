"""An instruction, and the record of following it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.decision import Outcome, Waypoint
from vln_tta_ros.core.observation import Observation

Activations = Mapping[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Instruction:
    """The text to follow, with a benchmark's optional token ids and limits."""

    text: str
    token_ids: tuple[int, ...] = ()
    """A benchmark's stored BERT ids, which a WordPiece policy prefers to the text."""
    max_tokens: int = 0
    max_steps: int = 0
    """A benchmark's own limits. 0 leaves them to the policy."""


class EndReason(IntEnum):
    """Why an episode ended.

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
    """The record of following one instruction."""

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


# Released names, kept for programs that use them.
Ending = EndReason
