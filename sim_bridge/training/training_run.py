"""Training a policy and its speaker, and validating them on held-out buildings."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.evaluation import metrics
from sim_bridge.training.described_routes import describe_routes, sample_routes
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.policies.config import SPEAKER_FOLDER, PolicyConfig, policy_folder, write_config
from vln_tta_ros.policies.folder import assign, build_policy, load_policy, load_speaker
from vln_tta_ros.policies.speaker.model import Speaker
from vln_tta_ros.policies.tokenizer import WordTokenizer
from vln_tta_ros.training.imitation import ImitationTrainer
from vln_tta_ros.training.loop import Scores, Validation, is_finished, run_training
from vln_tta_ros.training.recipe import MixSettings, Recipe, SpeakerRecipe
from vln_tta_ros.training.rollout import greedy_attempts
from vln_tta_ros.training.speaker_trainer import SpeakerTrainer
from vln_tta_ros.training.widening import widened_weights


class TrainingRun:
    """Trains a compact policy and its speaker into one folder."""

    def __init__(self, data: TrainingData, device: torch.device, out: Path) -> None:
        self._data, self._device, self._out = data, device, out
        self._teacher = ReferenceTeacher(data.dataset)

    def awaits_speaker(self, recipe: Recipe, speaker: SpeakerRecipe) -> bool:
        """Whether an earlier run got as far as the speaker, and no further."""
        return is_finished(self._identity(recipe), self._out) and not is_finished(
            self._identity(speaker), self._out / SPEAKER_FOLDER
        )

    def has_finished(self, recipe: Recipe, speaker: SpeakerRecipe) -> bool:
        """Whether an earlier run has trained both."""
        return is_finished(self._identity(recipe), self._out) and not self.awaits_speaker(
            recipe, speaker
        )

    def train_policy(self, recipe: Recipe) -> Scores:
        data, seed = self._data, recipe.material.seed
        config = replace(self._config("compact", recipe), object_input=data.object_input)
        torch.manual_seed(seed)
        policy = build_policy(config, WordTokenizer(data.vocabulary))
        if recipe.mix.start_from:
            earlier = policy_folder(recipe.mix.start_from)
            assign(policy.state_dict(), widened_weights(load_policy(earlier), policy), earlier)
        imitation = ImitationTrainer(
            policy.to(self._device),
            data.world,
            self._teacher,
            data.demonstrations,
            recipe.imitation,
            seed,
        )
        if data.mix:
            self._add_described_routes(recipe)
            imitation.draw_tasks = partial(data.mix.draw, data.demonstrations)

        def validate() -> dict[str, float]:
            tasks = data.held_out_tasks
            attempts = greedy_attempts(imitation.averaged, data.world, tasks)
            by_task = {task.id: each for task, each in zip(tasks, attempts, strict=True)}
            return metrics.score_attempts(replace(data.dataset, tasks=tasks), by_task)

        validation = Validation(validate, ("sr", "spl"))
        best = run_training(imitation, validation, self._identity(recipe), self._out)
        if recipe.mix.floor_share:  # a policy for robots; training itself needs the plain planner
            write_config(self._out, replace(config, architecture="compact-prompt-stop"))
        return best

    def train_speaker(self, recipe: SpeakerRecipe) -> Scores:
        data, seed = self._data, recipe.material.seed
        torch.manual_seed(seed)
        speaker = Speaker(self._config("speaker", recipe), WordTokenizer(data.vocabulary))
        if recipe.mix.start_from:
            earlier = policy_folder(recipe.mix.start_from)
            assign(speaker.state_dict(), widened_weights(load_speaker(earlier), speaker), earlier)
        speaking = SpeakerTrainer(
            speaker.to(self._device),
            data.world,
            self._teacher,
            data.demonstrations,
            recipe.speaking,
            seed,
        )
        if data.mix:
            speaking.draw_tasks = partial(data.mix.draw, data.demonstrations, described=False)
            speaking.wrong_route = data.mix.wrong_route
        validation = Validation(lambda: speaking.validate(data.held_out_tasks[::3]), ("picked",))
        return run_training(
            speaking, validation, self._identity(recipe), self._out / SPEAKER_FOLDER
        )

    def _add_described_routes(self, recipe: Recipe) -> None:
        data, count, seed = self._data, recipe.mix.described_routes, recipe.material.seed
        if data.mix and count:
            speaker = load_speaker(policy_folder(recipe.mix.start_from)).to(self._device)
            routes = sample_routes(data.mix, data.demonstrations, count, seed)
            data.mix.add_described(describe_routes(speaker, data.world, routes, seed))

    def _config(self, architecture: str, recipe: Recipe | SpeakerRecipe) -> PolicyConfig:
        data = self._data
        network = asdict(recipe.network) | {"feature_width": data.feature_width}
        limits = asdict(recipe.limits)
        return PolicyConfig(architecture, "words", data.encoder, **limits, network=network)

    def _identity(self, recipe: Recipe | SpeakerRecipe) -> dict[str, Any]:
        entries = asdict(recipe)
        if recipe.mix == MixSettings():  # so that a run of an earlier release still resumes
            del entries["mix"]
        return {
            "recipe": entries,
            "held_out_buildings": self._data.held_out_buildings,
            "inputs": self._data.inputs,
        }
