"""Training a policy's goal scorer into its folder."""

from dataclasses import asdict
from pathlib import Path

import torch

from sim_bridge.training.goals.calibrating import calibrate
from sim_bridge.training.goals.examples import GoalExamples
from sim_bridge.training.goals.houses import house_examples
from sim_bridge.training.goals.matterport import matterport_examples
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import GOALS_FOLDER, PolicyConfig
from vln_tta_ros.policies.goals.model import GoalScorer
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, WordTokenizer, frequent_words
from vln_tta_ros.training.goal_trainer import GoalTrainer
from vln_tta_ros.training.loop import Scores, Validation, is_finished, run_training
from vln_tta_ros.training.recipe import GoalRecipe

_USES_FOR_AN_ID = 3


def add_goal_scorer(
    recipe: GoalRecipe, data: TrainingData, root: Path | None, device: torch.device, out: Path
) -> str:
    """Train the scorer unless that is done, calibrate the policy, and return a summary."""
    examples, summary = goal_examples(recipe, data, root), ""
    if not is_finished(_identity(recipe, data), out / GOALS_FOLDER):
        best = train_goal_scorer(recipe, data, examples, device, out)
        summary = (
            f"Kept epoch {best['epoch']} of the goal scorer. On the held-out buildings its best "
            f"place is right {best['sr']:.1f}% of the time.\n"
        )
    episodes = sum(calibrate(out, data, examples).values())
    return f"{summary}The confidence is calibrated on {episodes} held-out episodes."


def goal_examples(recipe: GoalRecipe, data: TrainingData, root: Path | None) -> GoalExamples:
    if recipe.material.dataset == "house":
        return house_examples(data, recipe.material.seed)
    if data.mix is None or root is None:
        raise InputError("A goal scorer needs the generated houses, or R2R with mix.floor_share.")
    return matterport_examples(data, data.mix, root, recipe.material.seed)


def train_goal_scorer(
    recipe: GoalRecipe, data: TrainingData, examples: GoalExamples, device: torch.device, out: Path
) -> Scores:
    texts = (task.instruction.text for task in examples.training)
    known = {*data.vocabulary, *frequent_words(texts, _USES_FOR_AN_ID)}.difference(SPECIAL_TOKENS)
    network = asdict(recipe.network) | {"feature_width": data.feature_width}
    config = PolicyConfig("goals", "words", data.encoder, **asdict(recipe.limits), network=network)
    torch.manual_seed(seed := recipe.material.seed)
    scorer = GoalScorer(config, WordTokenizer([*SPECIAL_TOKENS, *sorted(known)])).to(device)
    trainer = GoalTrainer(scorer, examples.world, examples, recipe.goal_training, seed)
    trainer.draw_tasks = lambda rng: examples.training
    validation = Validation(lambda: trainer.validate(examples.held_out), ("sr",))
    return run_training(trainer, validation, _identity(recipe, data), out / GOALS_FOLDER)


def _identity(recipe: GoalRecipe, data: TrainingData) -> dict[str, object]:
    material = {"held_out_buildings": data.held_out_buildings, "inputs": data.inputs}
    return {"recipe": asdict(recipe), **material}
