"""Walking a batch of tasks through a world."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from vln_tta_ros.core.decision import Outcome, Situation
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.protocols import Attempt, Task, World
from vln_tta_ros.policies.policy import Policy, PolicyOutput, mask, select

Chooser = Callable[[PolicyOutput, Sequence[Task], Sequence[Situation]], list[int]]
"""From the masked scores of the tasks still under way to an action index for each."""


def roll_out(policy: Policy, world: World, tasks: Sequence[Task], choose: Chooser) -> list[Attempt]:
    planners = [policy.planner(task.instruction) for task in tasks]
    objects, midstops = [""] * len(tasks), dict[int, str]()
    observations = [world.start(task) for task in tasks]
    paths = [[observation.place] for observation in observations]
    state = policy.begin([task.instruction for task in tasks])
    live = list(range(len(tasks)))
    while live:
        situations = [planners[index].observe(observations[index]) for index in live]
        scores = policy.score(state, situations)
        scores = replace(scores, logits=mask(scores.logits, situations))
        chosen, logits = (
            choose(scores, [tasks[i] for i in live], situations),
            scores.logits.tolist(),
        )
        rows = []
        for row, index in enumerate(live):
            action, planner = situations[row].actions[chosen[row]], planners[index]
            proposal = [] if action == STOP else [action]
            # Left to itself, a planner may go back to a better place to stop.
            is_best = logits[row][chosen[row]] == max(logits[row])
            best_object = scores.best_object(row, observations[index])
            decision = planner.decide(
                logits[row], None if is_best and not proposal else proposal, best_object
            )
            objects[index] = decision.object_id
            for hop in decision.route:
                observations[index] = world.move(observations[index], hop.place)
                paths[index].append(hop.place)
            if not decision.stop:
                if action == STOP:
                    midstops[index] = paths[index][-1]
                planner.record(action, Outcome.ARRIVED)
                if not planner.exhausted:
                    rows.append(row)
        live = [live[row] for row in rows]
        if live:
            state = policy.advance(
                select(scores.pending, rows),
                [situations[row] for row in rows],
                [chosen[row] for row in rows],
            )
    return list(map(Attempt, paths, objects, map(midstops.get, range(len(tasks)))))


@torch.no_grad()
def greedy_attempts(
    policy: Policy, world: World, tasks: Sequence[Task], batch_size: int = 128
) -> list[Attempt]:
    batches = (tasks[start : start + batch_size] for start in range(0, len(tasks), batch_size))
    return [
        attempt
        for batch in batches
        for attempt in roll_out(policy, world, batch, lambda s, *_: s.logits.argmax(1).tolist())
    ]
