"""The data that the adapter sends to the navigator."""

from dataclasses import dataclass
from enum import IntEnum


@dataclass(frozen=True)
class Weights:
    """Identifies one version of the auxiliary branch. Version 0 is the policy itself."""

    version: int
    checksum: str
    policy_checksum: str


class Verdict(IntEnum):
    """What the adapter did with an episode.

    The numbers are those of Acknowledgement.msg.
    """

    UPDATED = 0
    SKIPPED = 1
    REJECTED = 2


@dataclass(frozen=True)
class Acknowledgement:
    """The adapter's report on one episode, with the weights that are current after it."""

    episode_id: str
    verdict: Verdict
    message: str
    weights: Weights
    is_missing: bool = False
    """Whether the adapter does not find the episode in its journal."""
