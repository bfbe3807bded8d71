"""Planners own an episode's topology and turn scores into decisions. They have no weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from vln_tta_ros.core.decision import Decision, Outcome, Situation
from vln_tta_ros.core.observation import STOP, Observation


class Planner(ABC):
    """Tracks an episode's places, offers the actions, and turns logits into a decision.

    Each step is `observe`, `decide` (left out in replay) and, unless it stops, `record`.
    """

    @abstractmethod
    def observe(self, observation: Observation) -> Situation: ...

    @abstractmethod
    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        """Choose by the logits, unless a method proposes a route that is open from here.

        `best_object` is the id of the likeliest object at this place, or empty.
        """

    @abstractmethod
    def record(self, action: str, outcome: Outcome) -> None: ...

    def action_towards(self, place: str) -> str:
        """Return the action that leads to a candidate of the last observation, or STOP for STOP."""
        return place

    @property
    @abstractmethod
    def exhausted(self) -> bool:
        """Whether the episode has used up its steps; after a stop, whether that forced it."""


def choose_action(
    situation: Situation, logits: Sequence[float], proposal: Sequence[str] | None
) -> str:
    """The proposal's first place if it is allowed; else the first of the best allowed actions."""
    choices = {
        name: index for index, name in enumerate(situation.actions) if situation.allowed[index]
    }
    if proposal is not None and (proposed := next(iter(proposal), STOP)) in choices:
        return proposed
    return max(choices, key=lambda name: logits[choices[name]])


class NeighbourPlanner(Planner):
    """Moves one hop at a time, and allows revisits. The actions are the candidates, then STOP."""

    _situation: Situation

    def __init__(self, max_steps: int) -> None:
        self._max_steps = max_steps
        self._trail: tuple[Observation, ...] = ()
        self._closed: list[str] = []

    def observe(self, observation: Observation) -> Situation:
        places = [candidate.place for candidate in observation.candidates]
        allowed = (*(place not in self._closed for place in places), True)
        self._situation = Situation(observation, (*places, STOP), allowed, self._trail)
        return self._situation

    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        action = choose_action(self._situation, logits, proposal)
        if action == STOP:
            return Decision(STOP, stop=True, object_id=best_object)
        # As in HAMT, an episode that ends on a move answers with an object of the place before.
        is_last = len(self._trail) + 1 >= self._max_steps
        route = (self._situation.observation.candidates[self._situation.actions.index(action)],)
        return Decision(action, route, object_id=best_object if is_last else "")

    def record(self, action: str, outcome: Outcome) -> None:
        if outcome is Outcome.ARRIVED:
            self._trail += (self._situation.observation,)
        else:
            self._closed.append(action)

    @property
    def exhausted(self) -> bool:
        # A body that offers new places and reaches none must not keep the episode alive.
        return max(len(self._trail), len(self._closed)) >= self._max_steps
