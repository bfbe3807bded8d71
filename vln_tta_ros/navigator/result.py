"""The one type in which every task, request and question ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.plan import Plan


@dataclass(frozen=True)
class Result:
    """What the robot has done or answers. Reply.msg carries it to clients."""

    code: Code
    message: str = ""
    confidence: float = 0.0
    """The probability that the robot is where it was asked to be."""
    choices: Sequence[PlaceMatch] = ()
    unknown_words: Sequence[str] = ()
    picture: bytes = field(default=b"", repr=False)
    """A JPEG of what the robot saw on arrival, or was asked to take."""
    offer: Plan | None = None
    """What a yes would do, if the message is a question."""
    tried: Sequence[Point] = ()
    """The spots that a search has set off for."""
    episode: Episode | None = None
    """The record of the last step, which the agent adds."""


def doubt(choices: Sequence[PlaceMatch], reason: str) -> Result:
    """Return the result of a robot that offers choices, and does not move."""
    places = "; ".join(f"({each.x:.1f}, {each.y:.1f}) {each.score:.0%}" for each in choices)
    message = f"The robot {reason}, so it has not moved. The choices: {places}."
    return Result(Code.UNSURE, message, choices=choices)
