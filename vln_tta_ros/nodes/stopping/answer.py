"""The answer to a stop."""

from typing import NamedTuple

STANDSTILL_SECONDS = 5.0
"""How long a stop waits for the robot to stand still, before it fails."""


class StopAnswer(NamedTuple):
    """Whether the robot is known to stand still, and what to tell the operator."""

    success: bool
    message: str
