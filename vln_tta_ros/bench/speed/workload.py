"""The speed rows' workload: random policies, and walks of 6 steps, 32 tokens, 4 candidates."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import torch

from sim_bridge.simulator.world import CachedWorld, GraphWorld
from vln_tta_ros.adaptation.method import Method
from vln_tta_ros.bench.grid import RandomViewSource, grid
from vln_tta_ros.core.decision import Decision, Outcome, Situation, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.feature_names import VIT
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, WordTokenizer

MODELS = {"hamt": "hamt-r2r", "duet": "duet-r2r"}
FULL_SIZE = asdict(BertSizes())
STEPS, BATCH = 6, 8
_WORDS, _PASSING = 30, 0.7


def random_policy(architecture: str, network: Mapping[str, object]) -> Policy:
    torch.manual_seed(0)
    tokenizer = WordTokenizer([*SPECIAL_TOKENS, *(f"w{number}" for number in range(100))])
    config = PolicyConfig(architecture, "words", VIT, 60, 15, dict(network))
    return build_policy(config, tokenizer).eval()


def grid_tasks(policy: Policy, seed: int = 0) -> tuple[GraphWorld, list[Task]]:
    """Return one batch of tasks. Each starts in its own row of a grid, away from the edges."""
    world = CachedWorld({"grid": grid(BATCH + 2)}, RandomViewSource(policy))
    words, rng = policy.tokenizer.vocabulary[len(SPECIAL_TOKENS) :], random.Random(seed)
    texts = (" ".join(rng.choices(words, k=_WORDS)) for _ in range(BATCH))
    return world, [
        Task("", "grid", f"1,{n}", float(seed), Instruction(t)) for n, t in enumerate(texts, 1)
    ]


def varied_episodes(policy: Policy, count: int) -> list[Episode]:
    """Return such walks with other words and other first headings."""
    return [each for seed in range(count // BATCH) for each in straight_episodes(policy, seed)]


def straight_episodes(policy: Policy, seed: int = 0) -> list[Episode]:
    (world, tasks), episodes = grid_tasks(policy, seed), []
    for task in tasks:
        seen, steps = world.start(task), []
        for number in range(STEPS):
            action = _ahead(seen) if number < STEPS - 1 else STOP
            waypoint = Waypoint(Decision(action), "", seen.pose, "", (), (), False, 0)
            steps.append(Step(seen, waypoint, action, Outcome.ARRIVED, ""))
            seen = seen if action == STOP else world.move(seen, action)
        episodes.append(Episode(task.start, task.instruction, tuple(steps), EndReason.STOPPED))
    return episodes


def passing_steps() -> list[list[bool]]:
    """Draw the steps that pass EAM's gate. With random weights it would depend on the step."""
    count = BATCH * STEPS
    drawn = set(random.Random(0).sample(range(count), round(_PASSING * count)))
    return [[STEPS * row + step in drawn for step in range(STEPS)] for row in range(BATCH)]


class Straight(Method):
    """Makes a navigator walk those same steps, whatever its random weights say."""

    def propose(self, instruction: Instruction, situation: Situation) -> Sequence[str] | None:
        return [_ahead(situation.observation)] if len(situation.trail) < STEPS - 1 else []


def _ahead(seen: Observation) -> str:
    return max(seen.candidates, key=lambda each: each.position[0]).place
