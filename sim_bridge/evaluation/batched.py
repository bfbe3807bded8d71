"""Running a frozen policy on many episodes at once, with the decisions of the navigator."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from sim_bridge.simulator.body import SimBody
from vln_tta_ros.core.decision import BodyRequest, Outcome, plain_waypoint
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.policy import Policy, mask, select


@torch.no_grad()
def run_together(policy: Policy, bodies: Sequence[SimBody]) -> None:
    """Run each body's episode to its end. The bodies keep the logs."""
    tasks = [body.episode_log.task for body in bodies]
    planners = [policy.planner(task.instruction) for task in tasks]
    seen = [body.answer(BodyRequest("", 0)).observation for body in bodies]
    state, live = policy.begin([task.instruction for task in tasks]), list(range(len(bodies)))
    while live:
        situations = [
            planners[index].observe(_checked(seen[index], tasks[index].id)) for index in live
        ]
        scores = policy.score(state, situations)
        logits = mask(scores.logits, situations)
        rows, moves = [], []
        both = zip(live, situations, logits.tolist(), logits.softmax(1).tolist(), strict=True)
        for row, (index, situation, own, shares) in enumerate(both):
            if not math.isfinite(sum(shares)):
                raise RunError(
                    f"Episode {tasks[index].id} failed. The policy's scores are not finite. "
                    "Check the scale of the view features and the positions."
                )
            planner, actions, here = planners[index], situation.actions, seen[index]
            decision = planner.decide(own[: len(actions)], None, scores.best_object(row, here))
            waypoint = replace(
                plain_waypoint(here, decision),
                actions=actions,
                probabilities=tuple(shares[: len(actions)]),
            )
            seen[index] = bodies[index].answer(BodyRequest("", 0, waypoint)).observation
            if not decision.stop:
                planner.record(decision.action, Outcome.ARRIVED)
                if not planner.exhausted:
                    rows.append(row)
                    moves.append(actions.index(decision.action))
        if live := [live[row] for row in rows]:
            state = policy.advance(
                select(scores.pending, rows), [situations[r] for r in rows], moves
            )


def _checked(observation: Observation, episode: str) -> Observation:
    try:
        observation.check()
        if observation.views is not None:
            observation.views.check()
    except InputError as error:
        raise RunError(f"Episode {episode} failed. {error}") from error
    return observation
