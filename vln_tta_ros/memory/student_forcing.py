"""Student forcing in the place memory: a policy follows its own samples, and is told the way."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.policies.policy import Policy, PolicyOutput
from vln_tta_ros.training.demonstrations import UNLABELLED
from vln_tta_ros.training.rollout import roll_out

_SPARE_STEPS = 3


def student_loss(
    policy: Policy, graph: PlaceGraph, routes: Sequence[Sequence[Observation]], texts: Sequence[str]
) -> Tensor:
    """Return the mean loss of all steps. Off a route, the right move is towards its end."""
    losses: list[Tensor] = []
    tasks = []
    for number, (route, text) in enumerate(zip(routes, texts, strict=True)):
        steps = min(len(route) + _SPARE_STEPS, policy.config.max_steps)
        start, instruction = route[0], Instruction(text, max_steps=steps)
        tasks.append(
            Task(str(number), start.building, start.place, start.pose.heading, instruction)
        )

    def choose(scores: PolicyOutput, live: Sequence[Task], now: Sequence[Situation]) -> list[int]:
        logits = scores.logits
        labels = [_label(graph, routes[int(t.id)], each) for t, each in zip(live, now, strict=True)]
        target = torch.tensor(labels, device=logits.device)
        losses.append(
            functional.cross_entropy(logits, target, reduction="none")[target != UNLABELLED]
        )
        open_ = logits.detach().nan_to_num(0.0, 0.0, -math.inf).cpu()
        for row, each in enumerate(now):
            for column, action in enumerate(each.actions):
                if action != STOP and not graph.has_edge(each.observation, action):
                    open_[row, column] = -math.inf
        return torch.multinomial(open_.softmax(1), 1)[:, 0].tolist()

    roll_out(policy, _RememberedWorld(graph), tasks, choose)
    every = torch.cat(losses)
    return every.sum() / max(len(every), 1)


def _label(graph: PlaceGraph, route: Sequence[Observation], situation: Situation) -> int:
    here, path = situation.observation, [each.place for each in route]
    way = path[path.index(here.place) :] if here.place in path else graph.path_to(here, path[-1])
    action = way[1] if len(way) > 1 else STOP
    if not way or action not in situation.actions:
        return UNLABELLED
    # A policy may mask the way back, and a masked label has an infinite loss.
    index = situation.actions.index(action)
    return index if situation.allowed[index] else UNLABELLED


class _RememberedWorld:
    def __init__(self, graph: PlaceGraph) -> None:
        self._graph = graph

    def start(self, task: Task) -> Observation:
        return self._graph.start(task.building, task.start, task.heading)

    def move(self, origin: Observation, place: str) -> Observation:
        # Only a planner's way back to its best stop can lack an edge, and nothing is scored there.
        return self._graph.move(origin, place) if self._graph.has_edge(origin, place) else origin
