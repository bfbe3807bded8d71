"""Training a policy and its speaker on a curriculum, and examining them on held-out buildings."""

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
    def __init__(self, course: TrainingData, device: torch.device, out: Path) -> None:
        self._course, self._device, self._out = course, device, out
        self._teacher = ReferenceTeacher(course.dataset)

    def awaits_speaker(self, recipe: Recipe, speaker: SpeakerRecipe) -> bool:
        """Whether an earlier run got as far as the speaker, and no further."""
        return is_finished(self._identity(recipe), self._out) and not is_finished(
            self._identity(speaker), self._out / SPEAKER_FOLDER
        )

    def train_policy(self, recipe: Recipe) -> Scores:
        course, seed = self._course, recipe.material.seed
        config = replace(self._config("compact", recipe), object_input=course.object_input)
        torch.manual_seed(seed)
        policy = build_policy(config, WordTokenizer(course.vocabulary)).to(self._device)
        imitation = ImitationTrainer(
            policy, course.world, self._teacher, course.demonstrations, recipe.imitation, seed
        )

        def examine() -> dict[str, float]:
            attempts = greedy_attempts(imitation.averaged, course.world, course.exam)
            by_task = {task.id: each for task, each in zip(course.exam, attempts, strict=True)}
            return metrics.score_attempts(course.dataset, by_task)

        exam = Validation(examine, ("sr", "spl"))
        return run_training(imitation, exam, self._identity(recipe), self._out)

    def train_speaker(self, recipe: SpeakerRecipe) -> Scores:
        course, seed = self._course, recipe.material.seed
        torch.manual_seed(seed)
        speaker = Speaker(self._config("speaker", recipe), WordTokenizer(course.vocabulary))
        speaking = SpeakerTrainer(
            speaker.to(self._device),
            course.world,
            self._teacher,
            course.demonstrations,
            recipe.speaking,
            seed,
        )  # fmt: skip
        exam = Validation(lambda: speaking.examine(course.exam[::3]), ("picked",))
        return run_training(speaking, exam, self._identity(recipe), self._out / SPEAKER_FOLDER)

    def _config(self, architecture: str, recipe: Recipe | SpeakerRecipe) -> PolicyConfig:
        course = self._course
        network = asdict(recipe.network) | {"feature_width": course.feature_width}
        limits = asdict(recipe.limits)
        return PolicyConfig(architecture, "words", course.encoder, **limits, network=network)

    def _identity(self, recipe: Recipe | SpeakerRecipe) -> dict[str, Any]:
        return {
            "recipe": asdict(recipe),
            "held_out_buildings": sorted({task.building for task in self._course.exam}),
            "inputs": self._course.dataset.checksums(),
        }
