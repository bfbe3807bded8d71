"""A training config: all that decides which compact policy and speaker come out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.compact.model import CompactSizes
from vln_tta_ros.policies.config import Limits
from vln_tta_ros.policies.goals.model import GoalSizes
from vln_tta_ros.policies.speaker.model import SpeakerSizes
from vln_tta_ros.training.imitation import ImitationSettings
from vln_tta_ros.training.speaker_trainer import SpeakerTrainerSettings
from vln_tta_ros.training.trainer import Schedule


@dataclass(frozen=True)
class DataSettings:
    """The top-level settings of a training config: the data, the vocabulary and the seed."""

    dataset: str = option("r2r", "What to train on.", choices=("r2r", "reverie", "house"))
    held_out: int = option(8, "Training buildings set aside to pick the epoch.", minimum=1)
    instruction_word_count: int = option(4, "Uses in instructions that earn an id.", minimum=1)
    caption_word_count: int = option(100, "Uses in captions that earn an id.", minimum=1)
    seed: int = option(0, "Seeds the first weights, the batches and dropout.", minimum=0)


@dataclass(frozen=True)
class MixSettings:
    """The `mix` settings of a training config: what is added to a data set's own tasks."""

    start_from: str = option("", "A policy whose weights, speaker and vocabulary are continued.")
    floor_share: float = option(
        0.0, "Share of the drivable tasks that run on a floor's places.", minimum=0, maximum=1
    )
    camera_share: float = option(
        0.0, "Share of tasks with words as the camera's encoder gives them.", minimum=0, maximum=1
    )
    described_routes: int = option(0, "Routes that start_from's speaker describes.", minimum=0)
    described_in_epoch: int = option(0, "Of those, in an epoch of the policy.", minimum=0)

    def __post_init__(self) -> None:
        if self.described_routes and not self.start_from:
            raise InputError("'mix.described_routes' needs a speaker. Name one in mix.start_from.")

    @property
    def adds_tasks(self) -> bool:
        return bool(self.floor_share or self.camera_share or self.described_routes)


@dataclass(frozen=True)
class Recipe:
    """All settings that determine a trained policy. The field names are stored keys."""

    material: DataSettings
    limits: Limits
    mix: MixSettings
    network: CompactSizes
    imitation: ImitationSettings


@dataclass(frozen=True)
class SpeakerRecipe:
    """All settings that determine a trained speaker. The field names are stored keys."""

    material: DataSettings
    limits: Limits
    mix: MixSettings
    network: SpeakerSizes
    speaking: SpeakerTrainerSettings


@dataclass(frozen=True)
class GoalRecipe:
    """All settings that determine a trained goal scorer. The field names are stored keys."""

    material: DataSettings
    limits: Limits
    mix: MixSettings
    network: GoalSizes
    goal_training: Schedule


_SHARED = {"": DataSettings, "limits.": Limits, "mix.": MixSettings}
_POLICY = _SHARED | {"network.": CompactSizes, "imitation.": ImitationSettings}
_SPEAKER = _SHARED | {"speaker.": SpeakerSizes, "speaking.": SpeakerTrainerSettings}
_GOALS = _SHARED | {"goals.": GoalSizes, "goal_training.": Schedule}


def build_recipe(values: Mapping[str, object]) -> Recipe:
    return Recipe(*_sections(_POLICY, values))


def build_speaker_recipe(values: Mapping[str, object]) -> SpeakerRecipe:
    return SpeakerRecipe(*_sections(_SPEAKER, values))


def build_goal_recipe(values: Mapping[str, object]) -> GoalRecipe | None:
    """Return None if the config asks for no goal scorer."""
    is_wanted = any(key.startswith(("goals.", "goal_training.")) for key in values)
    return GoalRecipe(*_sections(_GOALS, values)) if is_wanted else None


def _sections(parts: Mapping[str, type[Any]], values: Mapping[str, object]) -> list[Any]:
    every = (_POLICY | _SPEAKER | _GOALS).items()
    known = [key for prefix, part in every for key in options.describe(part, prefix)]
    options.refuse_unknown("training setting", values, known)
    return [options.build(part, values, prefix) for prefix, part in parts.items()]
