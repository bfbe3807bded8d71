"""What the lower floors need from a body, a simulator and a source of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.observation import Observation


@dataclass(frozen=True)
class Task:
    """Where an episode starts and what is asked. It holds no goal and no reference path."""

    id: str
    building: str
    start: str
    heading: float
    instruction: Instruction


class Attempt(NamedTuple):
    """What an agent made of a task."""

    path: Sequence[str]
    object_id: str = ""


class World(Protocol):
    """A simulator without a state of its own, so that many episodes can share it."""

    def start(self, task: Task) -> Observation: ...

    def move(self, origin: Observation, place: str) -> Observation:
        """What is seen after moving to one of the origin's candidates."""


class Teacher(Protocol):
    def action(self, task: Task, place: str) -> str:
        """The right action at any place: a neighbour, or STOP."""

    def target(self, task: Task) -> str:
        """The id of the object that is asked for; empty if there is none."""


class Cancelled(Exception):
    """Raised by a body's `receive` when the episode is called off. The text says why."""


class Body(Protocol):
    """The navigator's side of a robot or a simulator."""

    drives: bool
    """False for a stand-in that only looks: its one waypoint is unchecked."""

    def send(self, request: BodyRequest) -> None: ...

    def receive(self) -> BodyResponse:
        """Wait for the answer to the last request."""

    def end(self, episode: Episode) -> None: ...
