"""The interfaces of a body, a simulator and a teacher, which the lower layers depend on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.key_frame import Floor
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
    """Raised when an episode is called off. The text says why."""

    def __init__(self, message: str, code: Code = Code.CANCELLED) -> None:
        super().__init__(message)
        self.code = code


def code_of(error: Exception) -> Code:
    """Return the result code of an episode that an exception has ended."""
    if isinstance(error, Cancelled):
        return error.code
    return Code.SENSOR_FAULT if isinstance(error, SensorError) else Code.FAULT


class Body(Protocol):
    """The navigator's interface to a robot or a simulator."""

    drives: bool
    """False for a stand-in that only looks: its one waypoint is unchecked."""

    def send(self, request: BodyRequest) -> None:
        """Ask the body to look or to move."""

    def receive(self) -> BodyResponse:
        """Wait for the answer to the last request."""

    def roadmap(self) -> Roadmap | None:
        """Return its roadmap, if it has one. Call it after the answer to a look."""

    def floor(self) -> Floor | None:
        """Return its floor, if it has one. Call it after the answer to a look."""

    def wait(self, seconds: float) -> None:
        """Let this much time pass on the body's clock."""

    def end(self, episode: Episode) -> None:
        """Tell the body that the episode is over."""
