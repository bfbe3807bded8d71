"""The tasks, the world and the vocabulary that a recipe trains on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.loading import find_features, load_boxes, load_dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.views import open_features
from sim_bridge.house.splits import EncodedCamera, HouseCamera, generate_split
from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import CachedWorld, ViewSource
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.perception.encoders.colours import COLOUR_BINS
from vln_tta_ros.perception.encoders.names import CAPTIONS, COLOURS
from vln_tta_ros.policies.config import LABELS, PolicyConfig
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, frequent_words
from vln_tta_ros.training.recipe import DataSettings


@dataclass(frozen=True)
class TrainingData:
    """The training tasks, the held-out tasks, their world and the vocabulary."""

    dataset: Dataset
    world: CachedWorld
    encoder: str
    feature_width: int
    object_input: str
    vocabulary: list[str]
    demonstrations: list[Task]
    held_out_tasks: list[Task]
    """The tasks of the held-out buildings. Not even their words are learnt."""


def build_training_data(
    settings: DataSettings,
    root: Path | None,
    policy: PolicyConfig | None = None,
    features: str = "",
) -> TrainingData:
    """Load the features that `policy` reads; without one, captions or the houses' colours."""
    view_source: ViewSource
    boxes = None
    encoder, width = default_features(settings.dataset)
    if policy is not None:
        encoder, width = policy.view_encoder, policy.feature_width
    if settings.dataset == "house":
        dataset, houses = generate_split("train")
        view_source = EncodedCamera(HouseCamera(houses), encoder)
    elif root is None:
        raise InputError(
            "Training needs a data root. Add --data DIR; 'vln-tta data fetch' fills one."
        )
    else:
        selection = Selection(settings.dataset, "train", str(root), features=features)
        dataset = load_dataset(selection)
        view_source = open_features(
            find_features(selection, encoder), dataset.graphs, encoder, width
        )
        if settings.dataset == "reverie":
            boxes = load_boxes(selection, dataset)
    if settings.held_out >= len(dataset.graphs):
        raise InputError(
            f"'held_out' is {settings.held_out}, but the training split has only "
            f"{len(dataset.graphs)} buildings. Lower it."
        )
    # Not the recipe's seed: runs are comparable only on the same held-out buildings.
    held_out = random.Random(0).sample(sorted(dataset.graphs), settings.held_out)
    demonstrations = [task for task in dataset.tasks if task.building not in held_out]
    held_out_tasks = [task for task in dataset.tasks if task.building in held_out]
    places = {name: graph for name, graph in dataset.graphs.items() if name not in held_out}
    vocabulary = build_vocabulary(settings, demonstrations, {} if width else places, view_source)
    world = CachedWorld(dataset.graphs, view_source, boxes)
    object_input = LABELS if boxes else ""
    return TrainingData(
        dataset, world, encoder, width, object_input, vocabulary, demonstrations, held_out_tasks
    )


def default_features(dataset: str) -> tuple[str, int]:
    """The encoder that a new policy reads, and the width of its vectors."""
    return (COLOURS, COLOUR_BINS) if dataset == "house" else (CAPTIONS, 0)


def build_vocabulary(
    settings: DataSettings,
    tasks: Sequence[Task],
    captioned: Mapping[str, Graph],
    view_source: ViewSource,
) -> list[str]:
    """The words that are frequent in the instructions, or in those buildings' captions."""
    texts = (task.instruction.text for task in tasks)
    views = (view_source.look(b, place, 0.0) for b, g in captioned.items() for place in g.positions)
    captions = (text for each in views if isinstance(each, ViewFeatures) for text in each.captions)
    known = {
        *frequent_words(texts, settings.instruction_word_count),
        *frequent_words(captions, settings.caption_word_count),
    }
    return [*SPECIAL_TOKENS, *sorted(known)]
