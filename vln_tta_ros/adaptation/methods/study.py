"""Study: after a tour, the auxiliary branch learns the building while the robot is idle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from torch import Tensor

from vln_tta_ros.adaptation.method import CombinedLogits, MethodState
from vln_tta_ros.adaptation.route_imitation import RouteImitation, RouteImitationSettings
from vln_tta_ros.core.decision import Decision, Outcome, plain_waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.options import option


@dataclass(frozen=True)
class StudySettings(RouteImitationSettings):
    """The settings `study.*`."""

    routes_per_place: int = option(
        45, "Routes that are studied for each place that a tour stores.", minimum=0
    )


class Study(RouteImitation):
    """Imitates routes of a toured building that the speaker describes. It uses no episode.

    Until there has been a tour, it changes nothing.
    """

    name = "study"
    Settings = StudySettings
    settings: StudySettings
    _rounds: dict[str, int]
    """Those that are done, for each building."""

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        if not self.place_graph.memory.toured:
            return CombinedLogits(frozen, False)
        return CombinedLogits((frozen + auxiliary) / 2, True)

    def idle_progress(self) -> tuple[int, int]:
        """Return the rounds that are done, and those that all the tours so far call for."""
        self.place_graph.refresh()
        due = self._rounds_due()
        # A memory that was removed is studied anew.
        self._rounds = {name: min(self._rounds.get(name, 0), due[name]) for name in due}
        return sum(self._rounds.values()), sum(due.values())

    def on_idle(self) -> bool:
        """Run the next round that is due. Return whether the weights changed."""
        due = self._rounds_due()
        building = next(name for name in due if self._rounds[name] < due[name])
        self._enter(building)
        self._rounds[building] += 1
        self.has_teacher = True
        return self._run_round(f"{building}/{self._rounds[building]}")

    def idle_examples(self) -> Iterator[Episode]:
        """Yield studied routes as episodes, on which the guard can compare the branches."""
        described = (each for each in self._pool if self._is_open(each.path))
        for number, each in enumerate(described):
            steps = []
            for seen, action in zip(self._route(each), (*each.path[1:], STOP), strict=True):
                waypoint = plain_waypoint(seen, Decision(action, stop=action == STOP))
                steps.append(Step(seen, waypoint, action, Outcome.ARRIVED, ""))
            name = f"study {self._building} {number}"
            yield Episode(name, Instruction(each.text), tuple(steps), EndReason.STOPPED)

    def state(self) -> MethodState:
        state, own = super().state(), {"rounds": self._rounds, "policy": self._policy_mark()}
        return MethodState({**state.values, **own}, state.tensors)

    def restore(self, state: MethodState) -> None:
        super().restore(state)
        if state.values.get("policy") == self._policy_mark():  # another policy has to study again
            self._rounds = dict(state.values["rounds"])
            self.has_teacher = self.has_teacher or any(self._rounds.values())

    def _clear_state(self) -> None:
        super()._clear_state()
        self._rounds, self.has_teacher = {}, type(self).has_teacher

    def _rounds_due(self) -> dict[str, int]:
        share = self.settings.routes_per_place / self.settings.routes
        toured = self.place_graph.memory.toured
        return {building: math.ceil(share * looks) for building, looks in toured.items()}

    def _policy_mark(self) -> list[float]:
        """Return a few of the frozen branch's weights, which tell it from another policy."""
        return [float(each.flatten()[0]) for each in islice(self.branches.frozen.parameters(), 16)]
