"""Scoring a fleet's policies, by episode and by building."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.evaluation import metrics
from sim_bridge.fleet.dataset import TaskSet
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.training.demonstrations import teacher_demonstration
from vln_tta_ros.training.rollout import greedy_attempts

Record = dict[str, Any]
"""An episode's `id`, `building`, `route` and `scores`."""


def evaluate(policy: Policy, task_set: TaskSet, tasks: Sequence[Task]) -> list[Record]:
    dataset, records = task_set.dataset, []
    for task, attempt in zip(tasks, greedy_attempts(policy, task_set.world, tasks), strict=True):
        reference = dataset.references[task.id]
        scores = metrics.score_attempt(dataset.graphs[task.building], attempt, reference)
        route = " ".join(reference.path)
        records.append({"id": task.id, "building": task.building, "route": route, "scores": scores})
    return records


def mean_scores(scores: Sequence[dict[str, float]]) -> dict[str, float]:
    return metrics.means(scores) | {"episodes": len(scores)}


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """The means over episodes; and beside them each building's, and the means of those."""
    scores = defaultdict(list)
    for record in records:
        scores[record["building"]].append(record["scores"])
    buildings = {name: mean_scores(each) for name, each in sorted(scores.items())}
    over_buildings = mean_scores(list(buildings.values()))
    over_buildings["buildings"] = over_buildings.pop("episodes")
    overall = mean_scores([record["scores"] for record in records])
    return overall | {"over_buildings": over_buildings, "buildings": buildings}


@torch.no_grad()
def gates_along(policy: Policy, task_set: TaskSet, task: Task) -> dict[str, Any]:
    """Each site's gate at each step of the task's annotated route."""
    demonstration = teacher_demonstration(
        policy, task_set.world, ReferenceTeacher(task_set.dataset), task
    )
    gates = (each.scores.gates for each in policy.retraced([demonstration.trace]))
    steps = [row for each in gates if each is not None for row in each.tolist()]
    sites = dict(zip(policy.attention_sites(), zip(*steps, strict=True), strict=False))
    return {"episode": task.id, "instruction": task.instruction.text, "sites": sites}
