"""A planner whose actions turn and tilt a camera by 30 degrees, or go forward."""

import math
from collections.abc import Sequence
from dataclasses import replace

from vln_tta_ros.core.decision import Decision, Outcome, Situation
from vln_tta_ros.core.geometry import (
    VIEW_COLUMNS,
    VIEW_ROWS,
    VIEW_STEP,
    nearest_view,
    view_angles,
    wrap,
)
from vln_tta_ros.core.observation import STOP, Observation, Pose
from vln_tta_ros.policies.planner import Planner, choose_action

LEFT, RIGHT, UP, DOWN, FORWARD = "(left)", "(right)", "(up)", "(down)", "(forward)"
_TURNS = {LEFT: (0, -1), RIGHT: (0, 1), UP: (1, 0), DOWN: (-1, 0)}  # rows and columns of views
_HALF_FIELD = math.radians(40)


class LowLevelPlanner(Planner):
    """Offers left, right, up, down, the place ahead and STOP.

    A turn only chooses another of the panorama's views, so the body stays as it is.
    """

    _situation: Situation

    def __init__(self, max_steps: int) -> None:
        self._max_steps, self._view = max_steps, -1
        self._trail: tuple[Observation, ...] = ()
        self._closed: list[str] = []

    def observe(self, observation: Observation) -> Situation:
        if self._view < 0:
            self._view = nearest_view(observation.pose.heading, 0.0)
        facing = replace(
            observation, pose=Pose(observation.pose.position, *view_angles(self._view))
        )
        ahead = [
            (turn**2 + tilt**2, place)
            for place, (turn, tilt) in _offsets(facing).items()
            if abs(turn) <= _HALF_FIELD and place not in self._closed
        ]
        forward = min(ahead, key=lambda each: each[0])[1] if ahead else FORWARD
        allowed = (*[True] * len(_TURNS), bool(ahead), True)
        self._situation = Situation(facing, (*_TURNS, forward, STOP), allowed, self._trail)
        return self._situation

    def action_towards(self, place: str) -> str:
        """Return the authors' teacher's action. Its forward may lead to another neighbour."""
        if place == STOP:
            return STOP
        turn, tilt = _offsets(self._situation.observation)[place]
        row = self._view // VIEW_COLUMNS
        if abs(turn) > _HALF_FIELD and row != 1:
            return UP if row < 1 else DOWN
        if abs(turn) > VIEW_STEP:
            return RIGHT if turn > 0 else LEFT
        if tilt > VIEW_STEP and row < VIEW_ROWS - 1:
            return UP
        return DOWN if tilt < -VIEW_STEP and row > 0 else self._situation.actions[len(_TURNS)]

    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        candidates = {each.place: each for each in self._situation.observation.candidates}
        if proposal and proposal[0] in candidates and proposal[0] not in self._situation.actions:
            proposal = [self.action_towards(proposal[0])]
        action = choose_action(self._situation, logits, proposal)
        route = (candidates[action],) if action in candidates else ()
        return Decision(action, route, stop=action == STOP)

    def record(self, action: str, outcome: Outcome) -> None:
        if outcome is not Outcome.ARRIVED:
            self._closed.append(action)
            return
        self._trail += (self._situation.observation,)
        (row, column), (up, right) = divmod(self._view, VIEW_COLUMNS), _TURNS.get(action, (0, 0))
        row = min(max(row + up, 0), VIEW_ROWS - 1)
        self._view = row * VIEW_COLUMNS + (column + right) % VIEW_COLUMNS

    @property
    def exhausted(self) -> bool:
        return max(len(self._trail), len(self._closed)) >= self._max_steps


def _offsets(seen: Observation) -> dict[str, tuple[float, float]]:
    """Return how far each candidate lies to the right of the camera's axis, and above it."""
    return {
        each.place: (wrap(heading - seen.pose.heading), elevation - seen.pose.elevation)
        for each, (heading, elevation, _) in zip(seen.candidates, seen.bearings, strict=True)
    }
