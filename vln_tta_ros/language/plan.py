"""A parsed request: the steps that it asks for, or why the robot does not move."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from vln_tta_ros.core.episode import MOVING_KINDS

BACK = "back"
HOME = "home"
DOCK = "dock"


class Intent(Enum):
    """What the navigator does with a request."""

    RUN = "run"
    """Carry out the steps now."""
    CONFIRM = "confirm"
    """Stay, ask the plan's `message` as a question, and carry out the steps after a yes."""
    YES = "yes"
    STOP = "stop"
    PAUSE = "pause"
    RESUME = "resume"
    APPROVE = "approve"
    QUESTION = "question"
    """Answer the plan's `question`, and carry on with what is under way."""
    REFUSED = "refused"
    """Say the plan's `message`, and carry on with what is under way."""


class Topic(Enum):
    """What a question is about. A naming and a correction count too, as they move nothing."""

    OTHER = auto()
    POSITION = auto()
    SIGHT = auto()
    NAMES = auto()
    PLACE = auto()
    """'Where is the sofa?'"""
    WRONG = auto()
    """'That is not the kitchen.' Without a subject, it is about the last search."""
    RIGHT = auto()
    """A yes to 'Is this the kitchen?'"""
    NAMING = auto()
    """'This is the kitchen.'"""
    CORRECTION = auto()
    """'That was not the kitchen; this is.'"""


@dataclass(frozen=True)
class Description:
    """The words that describe a thing or a room to search for."""

    text: str
    """The words that the goal scorer reads, such as 'go to the red sofa'."""
    phrase: str
    """Those that name the thing, such as 'the red sofa'."""
    key_words: tuple[str, ...]
    """Those that say something about it, such as 'red' and 'sofa'."""


@dataclass(frozen=True)
class Step:
    """One thing to do. The file `navigator/tasks/<task>.py` carries it out."""

    task: str
    text: str
    """The words of the request that ask for this step."""
    summary: str
    """The step in plain words, such as 'go to the lab' or 'wait 10 seconds'."""
    subject: str = ""
    """For a place, its stored name; or BACK, HOME or DOCK."""
    amount: float = 0.0
    """The seconds of a wait, or the radians of a turn, anticlockwise."""
    description: Description | None = None
    """What a goal is, or the words of a route."""
    legs: tuple[str, ...] = ()
    """The parts of a route that stops somewhere and then goes on. Empty for other routes."""

    @property
    def kind(self) -> str:
        """The step's kind in replies. Going back, going home and docking count as places."""
        if self.task == "explore":
            return "goal"
        return "place" if self.task in (BACK, HOME, DOCK) else self.task

    @property
    def is_a_trip(self) -> bool:
        """Whether the step drives the robot somewhere."""
        return self.kind in MOVING_KINDS


@dataclass(frozen=True)
class Question:
    """Something that the robot answers, or takes note of, without moving."""

    topic: Topic
    subject: str = ""
    """The name or the thing that it is about, as it was typed."""
    description: Description | None = None
    """For `Topic.PLACE`, what to search for if the subject is no name."""


@dataclass(frozen=True)
class Plan:
    """The whole meaning of one request."""

    text: str
    intent: Intent
    steps: tuple[Step, ...] = ()
    repeats: bool = False
    """Whether the steps start again after the last one, until the robot is stopped."""
    message: str = ""
    """The question that asks for a confirmation, or the reason for a refusal."""
    question: Question | None = None

    @property
    def kind(self) -> str:
        """The request's kind in replies: that of its first step, if it runs at once."""
        return self.steps[0].kind if self.intent is Intent.RUN else self.intent.value

    @property
    def summary(self) -> str:
        """The steps in plain words."""
        steps = ", then ".join(step.summary for step in self.steps)
        return f"{steps}, again and again" if self.repeats else steps

    @property
    def meaning(self) -> str:
        """The steps in plain words, which also tell a search from a trip to a name."""
        steps = [replace(step, summary=step.summary + _note(step)) for step in self.steps]
        return replace(self, steps=tuple(steps)).summary


def _note(step: Step) -> str:
    if step.task == "goal":
        return " (a search)"
    return " (a named place)" if step.task == "place" and step.subject else ""
