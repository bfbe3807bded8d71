"""The simulator as a body: it answers one episode's requests and notes where it has been."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.decision import (
    BodyRequest,
    BodyResponse,
    Decision,
    Outcome,
    Waypoint,
)
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.protocols import Attempt, Task
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.core.transforms import Points

Visit = tuple[str, float, float]
"""Viewpoint, heading and elevation: one entry of a leaderboard trajectory."""


@dataclass(frozen=True)
class EpisodeLog:
    """The trajectory and the decisions of one simulated episode."""

    task: Task
    trajectory: list[Visit] = field(default_factory=list)
    decisions: list[tuple[Visit, Waypoint]] = field(default_factory=list)
    confidence: list[float] = field(default_factory=list)
    """One number, once the navigator has given it."""
    track: Sequence[Points] = ()
    """Where a robot truly went. It is empty on the graph."""
    losses: dict[str, float] = field(default_factory=dict)
    """By method, the mean loss of its updates in this episode and right after it."""

    @property
    def positions(self) -> list[list[float]]:
        return [point.round(3).tolist() for point in self.track]

    @property
    def attempt(self) -> Attempt:
        path = [viewpoint for viewpoint, _, _ in self.trajectory]
        last = self.decisions[-1][1].decision.object_id if self.decisions else ""
        stops = (at[0] for at, e in self.decisions if e.decision == Decision(STOP))
        return Attempt(path, last, next(stops, None))


class SimBody:
    """A `Body` that moves on the graph, for one episode."""

    drives = True
    _request: BodyRequest

    def __init__(self, world: GraphWorld, task: Task) -> None:
        self.episode_log, self._world = EpisodeLog(task), world
        self.episode_id = ""
        self._enter(world.start(task))

    def answer(self, request: BodyRequest) -> BodyResponse:
        self.episode_id = request.episode_id
        if request.waypoint is not None:
            self.episode_log.decisions.append((self.episode_log.trajectory[-1], request.waypoint))
            if request.waypoint.decision.dock:
                return BodyResponse(Outcome.REJECTED, self._here)
            for hop in request.waypoint.decision.route:
                if hop.between_places:  # the graph has nothing between its places
                    break
                if all(hop.place != candidate.place for candidate in self._here.candidates):
                    return BodyResponse(Outcome.BLOCKED, self._here)
                self._enter(self._world.move(self._here, hop.place))
        return BodyResponse(Outcome.ARRIVED, self._here)

    def send(self, request: BodyRequest) -> None:
        self._request = request

    def receive(self) -> BodyResponse:
        return self.answer(self._request)

    def roadmap(self) -> Roadmap:
        return self._world.graph(self.episode_log.task.building).roadmap

    def floor(self) -> None:
        """Return nothing, as the graph has no floor."""

    def wait(self, seconds: float) -> None:
        """Do nothing, as the graph has no time."""

    def end(self, episode: Episode) -> None:
        """Nothing moves between requests, so there is nothing to halt."""

    def _enter(self, observation: Observation) -> None:
        self._here, pose = observation, observation.pose
        self.episode_log.trajectory.append((observation.place, pose.heading, pose.elevation))
