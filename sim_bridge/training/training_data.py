"""The tasks, the world and the vocabulary that a recipe trains on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sim_bridge.datasets import layout
from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.loading import find_features, load_dataset
from sim_bridge.datasets.reverie import load_boxes
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.views import (
    CaptionFolder,
    Hdf5Views,
    TsvViews,
    describe_features,
    open_features,
)
from sim_bridge.house.splits import EncodedCamera, HouseCamera, generate_split
from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import CachedWorld, ViewSource
from sim_bridge.training.task_mix import TaskMix
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS, COLOURS
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.perception.encoders.colours import COLOUR_BINS
from vln_tta_ros.policies.config import (
    LABELS,
    WEIGHTS_FILE,
    PolicyConfig,
    policy_folder,
    read_config,
)
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, frequent_words
from vln_tta_ros.storage import files
from vln_tta_ros.training.recipe import DataSettings, MixSettings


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
    held_out_buildings: list[str]
    inputs: dict[str, str]
    """The checksums of the files that all this was read from, by role."""
    mix: TaskMix | None = None


def build_training_data(
    settings: DataSettings,
    root: Path | None,
    policy: PolicyConfig | None = None,
    features: str = "",
    mix: MixSettings | None = None,
    width: int = 0,
) -> TrainingData:
    """Load the features that `policy` reads, or else those at the path `features`.

    Without either, they are captions or the houses' colours. `width` cuts a file's vectors short.
    """
    view_source: ViewSource
    boxes = None
    sources: dict[str, Sequence[Path]] = {}
    if mix and mix.start_from:
        earlier = policy_folder(mix.start_from)
        policy = policy or read_config(earlier)
        sources["start_from"] = sorted(earlier.rglob(WEIGHTS_FILE))
    encoder, width = _features_to_read(settings.dataset, policy, features, width)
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
        path = find_features(selection, encoder)
        view_source = opened = open_features(path, dataset.graphs, encoder, width)
        sources["features"] = opened.sources
        if mix and mix.floor_share:
            sources["floors"] = sorted(filter(Path.is_file, layout.floors_folder(root).rglob("*")))
        if width:
            _check_vectors(path, opened, dataset.graphs)
        if settings.dataset == "reverie":
            boxes = load_boxes(selection, dataset)
            sources["objects"] = boxes.sources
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
    if mix and mix.start_from:
        vocabulary = list(load_policy(policy_folder(mix.start_from)).tokenizer.vocabulary)
    else:
        captioned = {} if width else places
        vocabulary = build_vocabulary(settings, demonstrations, captioned, view_source)
    world = CachedWorld(dataset.graphs, view_source, boxes)
    object_input = LABELS if boxes else ""
    tasks = demonstrations, held_out_tasks, sorted({task.building for task in held_out_tasks})
    inputs = dataset.checksums() | {role: files.checksum(each) for role, each in sources.items()}
    data = TrainingData(dataset, world, encoder, width, object_input, vocabulary, *tasks, inputs)
    if mix is None or not mix.adds_tasks:
        return data
    if settings.dataset != "r2r" or width or root is None:
        raise InputError("The mix settings are for R2R with captions. Leave them out.")
    return _mixed(data, TaskMix(mix, dataset, view_source, layout.floors_folder(root)), mix)


def _features_to_read(
    dataset: str, policy: PolicyConfig | None, features: str, width: int
) -> tuple[str, int]:
    """Return the encoder of the features that are trained on, and the width of their vectors."""
    if features and dataset == "house":
        raise InputError("The generated houses make their own features. Leave out --features.")
    if policy is not None:
        return policy.view_encoder, policy.feature_width
    if not features:
        return default_features(dataset)
    encoder, stored_width = describe_features(Path(features).expanduser())
    if width > stored_width:
        raise InputError(
            f"{features}: has {stored_width} numbers for a view, and 'network.feature_width' is "
            f"{width}. Lower that, or set it to 0."
        )
    return encoder, width or stored_width


def _check_vectors(
    path: Path, source: CaptionFolder | Hdf5Views | TsvViews, graphs: Mapping[str, Graph]
) -> None:
    """Find a missing or spoilt viewpoint now, and not hours into the training."""
    for building, graph in graphs.items():
        for place in graph.positions:
            views = source.look(building, place, 0.0)
            try:
                views.check()
            except InputError as error:
                raise InputError(f"{path}, viewpoint {place} of {building}: {error}") from error


def _mixed(data: TrainingData, mix: TaskMix, settings: MixSettings) -> TrainingData:
    """With floors, the held-out tasks run on the graph and, where they can, on the roadmap."""
    held_out = data.held_out_tasks
    if settings.floor_share:
        held_out = [*held_out[::2], *filter(None, map(mix.on_floor, held_out))]
    return replace(data, dataset=mix.dataset, world=mix.world, held_out_tasks=held_out, mix=mix)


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
