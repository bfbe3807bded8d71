"""From a selection to its data set, and to the world that a policy will see."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sim_bridge.datasets import cvdn, layout, r2r, reverie, rxr
from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.objects import OBJECT_FILES, Boxes, Hdf5Objects
from sim_bridge.features.panoramas import PanoramaFolder
from sim_bridge.features.views import FEATURE_FILES, open_features
from sim_bridge.house import splits
from sim_bridge.simulator.world import GraphWorld, TurnedViewSource, ViewSource
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.feature_names import COLOURS
from vln_tta_ros.perception.encoders.plugins import has_default_encoder
from vln_tta_ros.policies.config import LABELS, PolicyConfig
from vln_tta_ros.policies.tokenizer import DialogueTokenizer, XlmTokenizer

_READERS = {"reverie": reverie.read_reverie, "r2r-back": r2r.read_r2r_back}
# Tokens and steps. On R2R and REVERIE each policy keeps its own, as the published ones differ.
LIMITS = {
    "rxr": (250, 20),
    "cvdn": (100, 30),
    "r4r": (100, 30),
    "r2r-last": (60, 15),
    "r2r-back": (60, 30),
}


def load_dataset(selection: Selection, policy: PolicyConfig | None = None) -> Dataset:
    """Read a split, with its instructions in the form that the policy was trained on."""
    name, tokenizer = selection.dataset, policy.tokenizer if policy else ""
    for_hamt = policy is not None and policy.architecture == f"hamt-{name}"
    if selection.success == "region" and name != "cvdn":
        raise InputError(f"Only CVDN has goal regions, and this is {name}. Leave out --success.")
    if selection.language and name != "rxr":
        raise InputError(f"Only RxR has languages, and this is {name}. Leave out --language.")
    if name == "house":
        return splits.generate_split(selection.split, selection.seed)[0]
    paths = (
        selection.find(
            "annotations",
            lambda root: layout.annotation_file(root, name, selection.split, for_hamt),
        ),
        selection.find("connectivity", layout.connectivity_folder),
    )
    if name == "rxr":
        dataset = rxr.read_rxr(*paths, selection.language, tokenizer == XlmTokenizer.KIND)
    elif name == "cvdn":
        dataset = cvdn.read_cvdn(*paths, tokenizer == DialogueTokenizer.KIND)
        _check_stored_dialogues(dataset, tokenizer)
    else:
        dataset = _READERS.get(name, r2r.read_r2r)(*paths)
    if name == "reverie" and dataset.references:
        return reverie.locate_targets(dataset, load_boxes(selection, dataset))
    if selection.success == "region":
        references = {k: replace(v, ends_in_region=True) for k, v in dataset.references.items()}
        dataset = replace(dataset, references=references)
    tokens, steps = (0, 0) if tokenizer == DialogueTokenizer.KIND else LIMITS.get(name, (0, 0))
    limited = partial(replace, max_tokens=tokens, max_steps=steps)
    tasks = [replace(task, instruction=limited(task.instruction)) for task in dataset.tasks]
    return replace(dataset, tasks=tasks)


def _check_stored_dialogues(dataset: Dataset, tokenizer: str) -> None:
    if tokenizer not in ("", "wordpiece") and dataset.tasks[0].instruction.token_ids:
        raise InputError(
            f"{dataset.sources['annotations'][0]}: holds BERT's token ids and no text, which this "
            "policy cannot read. Give CVDN's own file."
        )


def load_boxes(selection: Selection, dataset: Dataset) -> Boxes:
    return dataset.boxes or Boxes(selection.find("boxes", layout.boxes_path), dataset.graphs)


def find_features(selection: Selection, encoder: str) -> Path:
    if not selection.features and encoder not in FEATURE_FILES:
        remedy = "Name their file with --features."
        if encoder == COLOURS:
            remedy = "Add --policy r2r-captions, or choose --dataset house."
        raise InputError(f"The policy reads '{encoder}' features, which no data root has. {remedy}")
    return selection.find(
        "features", lambda root: layout.feature_path(root, FEATURE_FILES[encoder], "--features")
    )


def load_stream(
    selection: Selection, policy: PolicyConfig, loaded: Dataset | None = None
) -> tuple[Dataset, GraphWorld]:
    """The data set, or the `loaded` part of it, with its tasks cut and ordered as they will run."""
    _check_panoramas(selection, policy.view_encoder)
    if selection.dataset == "house":
        dataset, houses = splits.generate_split(selection.split, selection.seed)
        camera = splits.HouseCamera(houses, blank=selection.split == splits.BLANK_SPLIT)
        stream = replace(dataset, tasks=selection.stream(selection.chosen(dataset)))
        return stream, GraphWorld(dataset.graphs, _mounted(camera, selection))
    dataset = loaded or load_dataset(selection, policy)
    tasks, sources = selection.stream(selection.chosen(dataset)), dict(dataset.sources)
    buildings, width = {task.building for task in tasks}, policy.feature_width
    view_source: ViewSource
    if selection.panoramas:
        graphs = {building: dataset.graphs[building] for building in buildings}
        view_source = folder = PanoramaFolder(Path(selection.panoramas).expanduser(), graphs)
        sources["panoramas"] = folder.sources
    else:
        path = find_features(selection, policy.view_encoder)
        view_source = features = open_features(path, buildings, policy.view_encoder, width)
        sources["features"] = features.sources
    objects = None
    if selection.dataset == "reverie" and policy.object_input:
        objects = load_objects(selection, replace(dataset, tasks=tasks), policy)
        sources["objects"] = objects.sources
    world = GraphWorld(dataset.graphs, _mounted(view_source, selection), objects)
    return replace(dataset, tasks=tasks, sources=sources), world


def _mounted(view_source: ViewSource, selection: Selection) -> ViewSource:
    columns = selection.heading_error // 30
    return TurnedViewSource(view_source, columns) if columns else view_source


def _check_panoramas(selection: Selection, encoder: str) -> None:
    if selection.panoramas and selection.features:
        raise InputError("Both --panoramas and --features are given. Leave out one.")
    if (selection.panoramas or selection.dataset == "house") and not has_default_encoder(encoder):
        remedy = "--panoramas" if selection.panoramas else "--policy to use the demo policy"
        raise InputError(
            f"The policy reads '{encoder}' features, which cannot be computed from panoramas "
            f"here. Leave out {remedy}."
        )


def load_objects(
    selection: Selection, dataset: Dataset, policy: PolicyConfig
) -> Boxes | Hdf5Objects:
    kind, buildings = policy.object_input, {task.building for task in dataset.tasks}
    if kind == LABELS:
        return load_boxes(selection, dataset)
    if kind not in OBJECT_FILES:
        raise unknown_name("object_input of the policy", kind, [LABELS, *OBJECT_FILES])
    search = partial(layout.feature_path, name=OBJECT_FILES[kind], flag="--objects")
    return Hdf5Objects(selection.find("objects", search), kind, policy.feature_width, buildings)
