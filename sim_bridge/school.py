"""Training a policy and its speaker on a curriculum, and examining them on held-out buildings."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from sim_bridge import metrics
from sim_bridge.curriculum import Curriculum
from sim_bridge.dataset import ReferenceTeacher
from vln_tta_ros.policies.config import SPEAKER_FOLDER, PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.speaker import Speaker
from vln_tta_ros.policies.tokenizer import WordTokenizer
from vln_tta_ros.training.course import Exam, Scores, is_finished, run_course
from vln_tta_ros.training.imitation import Imitation
from vln_tta_ros.training.recipe import Recipe, SpeakerRecipe
from vln_tta_ros.training.rollout import greedy_attempts
from vln_tta_ros.training.speaking import Speaking


class School:
    def __init__(self, course: Curriculum, device: torch.device, out: Path) -> None:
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
        imitation = Imitation(
            policy, course.world, self._teacher, course.lessons, recipe.imitation, seed
        )

        def examine() -> dict[str, float]:
            attempts = greedy_attempts(imitation.averaged, course.world, course.exam)
            by_task = {task.id: each for task, each in zip(course.exam, attempts, strict=True)}
            return metrics.score_attempts(course.dataset, by_task)

        exam = Exam(examine, ("sr", "spl"))
        return run_course(imitation, exam, self._identity(recipe), self._out)

    def train_speaker(self, recipe: SpeakerRecipe) -> Scores:
        course, seed = self._course, recipe.material.seed
        torch.manual_seed(seed)
        speaker = Speaker(self._config("speaker", recipe), WordTokenizer(course.vocabulary))
        speaking = Speaking(
            speaker.to(self._device), course.world, self._teacher, course.lessons, recipe.speaking,
            seed,
        )  # fmt: skip
        exam = Exam(lambda: speaking.examine(course.exam[::3]), ("picked",))
        return run_course(speaking, exam, self._identity(recipe), self._out / SPEAKER_FOLDER)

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
