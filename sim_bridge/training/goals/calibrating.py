"""Fitting a policy's calibration on the held-out buildings, each as if it had been toured."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from sim_bridge.evaluation import metrics
from sim_bridge.simulator.body import SimBody
from sim_bridge.training.goals.examples import GoalExamples
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.adaptation.methods.recall import RecallSettings
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.language.routes import benchmark_step
from vln_tta_ros.memory.goal_search import GoalSearch
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.route_choice import choose_route
from vln_tta_ros.memory.route_search import RouteSearch
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies import calibration
from vln_tta_ros.policies.folder import load_goal_scorer, load_policy, load_speaker

Sample = tuple[Sequence[float], bool]
"""An episode's evidence, and whether it was a success."""
_MOST_EPISODES, _RIDGE = 800, 1.0


@torch.no_grad()
def calibrate(folder: Path, data: TrainingData, examples: GoalExamples) -> dict[str, int]:
    """Write the folder's calibration.json. Return the number of episodes of each kind."""
    tasks = _spread(data.held_out_tasks)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        samples = {
            calibration.POLICY: list(_driven(folder, data, tasks, scratch)),
            calibration.ROUTE: list(_recalled(folder, data, tasks, Path(scratch) / "routes")),
            calibration.GOAL: list(_searched(folder, examples, Path(scratch) / "goals")),
        }
    counts = {kind: len(own) for kind, own in samples.items()}
    weights = {kind: _fit(own) for kind, own in samples.items() if own}
    calibration.write_calibration(folder, calibration.Calibration(weights), episodes=counts)
    return counts


def _spread(tasks: Sequence[Task]) -> Sequence[Task]:
    return tasks[:: 1 + (len(tasks) - 1) // _MOST_EPISODES]


def _succeeds(data: TrainingData, task: Task, end: str) -> bool:
    graph, goal = data.dataset.graphs[task.building], data.dataset.references[task.id].path[-1]
    return graph.distance(end, goal) < metrics.SUCCESS_RADIUS


def _driven(
    folder: Path, data: TrainingData, tasks: Sequence[Task], state: str
) -> Iterator[Sample]:
    agent = Agent({"policy": str(folder), "adapt": "none", "state_dir": state, "device": "cpu"})
    for task in tasks:
        steps = agent.follow(task.instruction, body := SimBody(data.world, task)).steps
        evidence = calibration.policy_evidence([step.proposed for step in steps])
        yield evidence, _succeeds(data, task, body.episode_log.attempt.path[-1])


def _toured(examples: GoalExamples, tasks: Sequence[Task], state: Path) -> PlaceGraph:
    graph = PlaceGraph(memory := PlaceMemory(state, ""))
    for building in {task.building for task in tasks}:
        memory.store(examples.places(building))
    graph.refresh()
    return graph


def _recalled(
    folder: Path, data: TrainingData, tasks: Sequence[Task], state: Path
) -> Iterator[Sample]:
    policy, speaker, settings = load_policy(folder), load_speaker(folder), RecallSettings()
    graph = _toured(GoalExamples(data.world, data.dataset.graphs), tasks, state)
    for task in tasks:
        start, text = data.world.start(task), replace(task.instruction, max_steps=0)
        paths = graph.shortest_paths(start, min(settings.most_hops, policy.step_limit(text) - 1))
        found = RouteSearch(policy, graph, text, start).search(paths, settings.routes, detours=True)
        if found.routes:
            choice = choose_route(text, found.routes, graph, speaker, settings.speaker_weight)
            yield choice.evidence, _succeeds(data, task, choice.best.path[-1])


def _searched(folder: Path, examples: GoalExamples, state: Path) -> Iterator[Sample]:
    scorer = load_goal_scorer(folder)
    assert scorer is not None, "it has just been trained"
    search = GoalSearch(scorer, _toured(examples, examples.held_out, state))
    for task in sorted(examples.held_out, key=lambda each: each.building):
        wanted = benchmark_step(task.instruction.text).description
        assert wanted is not None, "a benchmark's step has a description"
        found = search.search(wanted, task.building, examples.world.start(task))
        if found:
            yield found.evidence, found.matches[0].place in examples.goals(task)


def _fit(samples: Sequence[Sample]) -> list[float]:
    """Return the weights and the bias of a logistic regression."""
    inputs = np.array([[*evidence, 1.0] for evidence, _ in samples])
    signs = np.array([1.0 if success else -1.0 for _, success in samples])

    def loss(weights: np.ndarray) -> float:
        return float(
            np.logaddexp(0, -signs * (inputs @ weights)).sum() + _RIDGE * weights @ weights / 2
        )

    return list(minimize(loss, np.zeros(inputs.shape[1])).x.round(4).tolist())
