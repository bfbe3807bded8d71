"""The outcome of a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.requests.parsing import Kind


class Refusal(Enum):
    """Why the robot has not moved."""

    UNSURE = auto()
    UNKNOWN_PLACE = auto()


@dataclass(frozen=True)
class Reply:
    """What the robot has done or answers. The fields are those of Reply.msg."""

    kind: Kind
    message: str = ""
    outcome: EndReason | Refusal = EndReason.STOPPED
    episode_id: str = ""
    confidence: float = 0.0
    choices: Sequence[PlaceMatch] = ()
    unknown_words: Sequence[str] = ()
