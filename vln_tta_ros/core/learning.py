"""What the adapter tells the navigator."""

from dataclasses import dataclass
from enum import IntEnum


@dataclass(frozen=True)
class Weights:
    """Names one version of the auxiliary branch. Version 0 is the policy itself."""

    version: int
    checksum: str
    policy_checksum: str


class Verdict(IntEnum):
    """The numbers are those of Acknowledgement.msg."""

    UPDATED = 0
    SKIPPED = 1
    REJECTED = 2


@dataclass(frozen=True)
class Acknowledgement:
    episode_id: str
    verdict: Verdict
    message: str
    weights: Weights
