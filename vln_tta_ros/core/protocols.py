"""The interfaces of a body, a simulator and a teacher, which the lower layers depend on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome
from vln_tta_ros.core.episode import EndReason, Episode, Instruction
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Roadmap


@dataclass(frozen=True)
class Task:
    """The start and the instruction of an episode. It holds no goal and no reference path."""

    id: str
    building: str
    start: str
    heading: float
    instruction: Instruction


class Attempt(NamedTuple):
    """An agent's result for a task: the places that it visited, and the object that it named."""

    path: Sequence[str]
    object_id: str = ""
    midstop: str | None = None
    """Where it first stopped, in R2R-Back; empty if nowhere. None for an agent with one stop."""


class World(Protocol):
    """A stateless simulator, which many episodes can share."""

    def start(self, task: Task) -> Observation: ...

    def move(self, origin: Observation, place: str) -> Observation:
        """Return the observation after moving to one of the origin's candidates."""


class Teacher(Protocol):
    """The source of ground-truth labels, for training."""

    def action(self, task: Task, place: str) -> str:
        """The right action at any place: a neighbour, or STOP."""

    def target(self, task: Task) -> str:
        """The id of the object that is asked for; empty if there is none."""


class Cancelled(Exception):
    """Raised by a body's `receive` when the episode is called off. The text says why."""

    def __init__(self, message: str, ending: EndReason = EndReason.CANCELLED) -> None:
        super().__init__(message)
        self.ending = ending


class Body(Protocol):
    """The navigator's interface to a robot or a simulator."""

    drives: bool
    """False for a stand-in that only looks: its one waypoint is unchecked."""

    def send(self, request: BodyRequest) -> None: ...

    def receive(self) -> BodyResponse:
        """Wait for the answer to the last request."""

    def end(self, episode: Episode) -> None: ...


class TouringBody(Body, Protocol):
    """A body that can be sent on a tour."""

    def roadmap(self) -> Roadmap | None:
        """Return its roadmap, if it has one. Call it after the answer to a look."""


def receive(body: Body) -> BodyResponse:
    """Wait for the body's answer, and raise `Cancelled` if it has called the episode off."""
    answer = body.receive()
    if answer.outcome is Outcome.CANCELLED:
        raise Cancelled("The body cancelled the episode.")
    return answer
