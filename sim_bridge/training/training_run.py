"""Training a policy and its speaker, and validating them on held-out buildings."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.evaluation import metrics
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.policies.config import SPEAKER_FOLDER, PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.speaker.model import Speaker
from vln_tta_ros.policies.tokenizer import WordTokenizer
from vln_tta_ros.training.imitation import ImitationTrainer
from vln_tta_ros.training.loop import Scores, Validation, is_finished, run_training
from vln_tta_ros.training.recipe import Recipe, SpeakerRecipe
from vln_tta_ros.training.rollout import greedy_attempts
from vln_tta_ros.training.speaker_trainer import SpeakerTrainer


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

    def train_policy(self, recipe: Recipe) -> Scores:
        data, seed = self._data, recipe.material.seed
        config = replace(self._config("compact", recipe), object_input=data.object_input)
        torch.manual_seed(seed)
        policy = build_policy(config, WordTokenizer(data.vocabulary)).to(self._device)
        imitation = ImitationTrainer(
            policy, data.world, self._teacher, data.demonstrations, recipe.imitation, seed
        )

        def validate() -> dict[str, float]:
            attempts = greedy_attempts(imitation.averaged, data.world, data.held_out_tasks)
            by_task = {
                task.id: each for task, each in zip(data.held_out_tasks, attempts, strict=True)
            }
            return metrics.score_attempts(data.dataset, by_task)

        validation = Validation(validate, ("sr", "spl"))
        return run_training(imitation, validation, self._identity(recipe), self._out)

    def train_speaker(self, recipe: SpeakerRecipe) -> Scores:
        data, seed = self._data, recipe.material.seed
        torch.manual_seed(seed)
        speaker = Speaker(self._config("speaker", recipe), WordTokenizer(data.vocabulary))
        speaking = SpeakerTrainer(
            speaker.to(self._device),
            data.world,
            self._teacher,
            data.demonstrations,
            recipe.speaking,
            seed,
        )  # fmt: skip
        validation = Validation(lambda: speaking.validate(data.held_out_tasks[::3]), ("picked",))
        return run_training(
            speaking, validation, self._identity(recipe), self._out / SPEAKER_FOLDER
        )

    def _config(self, architecture: str, recipe: Recipe | SpeakerRecipe) -> PolicyConfig:
        data = self._data
        network = asdict(recipe.network) | {"feature_width": data.feature_width}
        limits = asdict(recipe.limits)
        return PolicyConfig(architecture, "words", data.encoder, **limits, network=network)

    def _identity(self, recipe: Recipe | SpeakerRecipe) -> dict[str, Any]:
        return {
            "recipe": asdict(recipe),
            "held_out_buildings": sorted({task.building for task in self._data.held_out_tasks}),
            "inputs": self._data.dataset.checksums(),
        }
