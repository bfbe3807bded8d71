"""A training config: all that decides which compact policy comes out."""

from collections.abc import Mapping
from dataclasses import dataclass

from vln_tta_ros.core import options
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.compact import CompactSizes
from vln_tta_ros.policies.config import Limits
from vln_tta_ros.training.imitation import ImitationSettings


@dataclass(frozen=True)
class Material:
    dataset: str = option("r2r", "What to train on.", choices=("r2r", "reverie", "house"))
    held_out: int = option(8, "Training buildings set aside to pick the epoch.", minimum=1)
    instruction_word_count: int = option(4, "Uses in instructions that earn an id.", minimum=1)
    caption_word_count: int = option(100, "Uses in captions that earn an id.", minimum=1)
    seed: int = option(0, "Seeds the first weights, the batches and dropout.", minimum=0)


_SECTIONS = {"": Material, "limits.": Limits, "network.": CompactSizes}
_SECTIONS |= {"imitation.": ImitationSettings}


@dataclass(frozen=True)
class Recipe:
    material: Material
    limits: Limits
    network: CompactSizes
    imitation: ImitationSettings


def build_recipe(values: Mapping[str, object]) -> Recipe:
    known = [key for prefix, part in _SECTIONS.items() for key in options.describe(part, prefix)]
    options.refuse_unknown("training setting", values, known)
    return Recipe(*(options.build(part, values, prefix) for prefix, part in _SECTIONS.items()))
