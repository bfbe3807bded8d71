"""From a selection to its data set, and to the world that a policy will see."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sim_bridge.datasets import layout
from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.reader import RenderedReader
from sim_bridge.datasets.registry import find_reader
from sim_bridge.datasets.reverie import load_boxes
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.objects import OBJECT_FILES, Boxes, Hdf5Objects
from sim_bridge.features.panoramas import PanoramaFolder
from sim_bridge.features.views import FEATURE_FILES, open_features
from sim_bridge.house.splits import EncodedCamera, HouseCamera
from sim_bridge.shifts.names import VIEW_SHIFTS, parse_shifts
from sim_bridge.shifts.views import shift_views
from sim_bridge.shifts.wording import shift_wording
from sim_bridge.simulator.world import GraphWorld, TurnedViewSource, ViewSource
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.feature_names import COLOURS
from vln_tta_ros.perception.encoders.plugins import has_default_encoder
from vln_tta_ros.policies.config import LABELS, PolicyConfig


def load_dataset(selection: Selection, policy: PolicyConfig | None = None) -> Dataset:
    """Read a split, with its instructions in the form that the policy was trained on."""
    name = selection.dataset
    reader = find_reader(name)
    if selection.success == "region" and not reader.has_goal_regions:
        raise InputError(f"Only CVDN has goal regions, and this is {name}. Leave out --success.")
    if selection.language and not reader.has_languages:
        raise InputError(f"Only RxR has languages, and this is {name}. Leave out --language.")
    return reader.load(selection, policy)


def load_stream(
    selection: Selection, policy: PolicyConfig, loaded: Dataset | None = None
) -> tuple[Dataset, GraphWorld]:
    """Return the data set, with its tasks cut and ordered as they will run, and its world.

    `loaded` is the data set, or a part of it, if it has been read already.
    """
    reader = find_reader(selection.dataset)
    _check_panoramas(selection, policy.view_encoder, isinstance(reader, RenderedReader))
    if isinstance(reader, RenderedReader):
        dataset, camera = reader.generate(selection)
        if _shifts_views(selection):
            camera = _encoded(camera, policy.view_encoder)
        world = GraphWorld(dataset.graphs, _as_seen(camera, dataset, selection))
        return _in_running_order(dataset, selection), world

    dataset = _in_running_order(loaded or load_dataset(selection, policy), selection)
    sources = dict(dataset.sources)
    buildings = {task.building for task in dataset.tasks}
    view_source: ViewSource
    if selection.panoramas:
        graphs = {building: dataset.graphs[building] for building in buildings}
        folder = PanoramaFolder(Path(selection.panoramas).expanduser(), graphs)
        sources["panoramas"] = folder.sources
        view_source = folder
    else:
        path = find_features(selection, policy.view_encoder)
        features = open_features(path, buildings, policy.view_encoder, policy.feature_width)
        sources["features"] = features.sources
        view_source = features
    objects = None
    if reader.has_objects and policy.object_input:
        objects = load_objects(selection, dataset, policy)
        sources["objects"] = objects.sources
    world = GraphWorld(dataset.graphs, _as_seen(view_source, dataset, selection), objects)
    return replace(dataset, sources=sources), world


def find_features(selection: Selection, encoder: str) -> Path:
    """Find the file of this encoder's view features."""
    if not selection.features and encoder not in FEATURE_FILES:
        remedy = "Name their file with --features."
        if encoder == COLOURS:
            remedy = "Add --policy r2r-captions, or choose --dataset house."
        raise InputError(f"The policy reads '{encoder}' features, which no data root has. {remedy}")
    return selection.find(
        "features", lambda root: layout.feature_path(root, FEATURE_FILES[encoder], "--features")
    )


def load_objects(
    selection: Selection, dataset: Dataset, policy: PolicyConfig
) -> Boxes | Hdf5Objects:
    """Open the objects of the data set's buildings, as labels or as the policy's features."""
    kind = policy.object_input
    if kind == LABELS:
        return load_boxes(selection, dataset)
    if kind not in OBJECT_FILES:
        raise unknown_name("object_input of the policy", kind, [LABELS, *OBJECT_FILES])
    search = partial(layout.feature_path, name=OBJECT_FILES[kind], flag="--objects")
    buildings = {task.building for task in dataset.tasks}
    return Hdf5Objects(selection.find("objects", search), kind, policy.feature_width, buildings)


def _in_running_order(dataset: Dataset, selection: Selection) -> Dataset:
    tasks, shifts = selection.stream(selection.chosen(dataset)), parse_shifts(selection.shift)
    return replace(dataset, tasks=[shift_wording(each, shifts, selection.seed) for each in tasks])


def _shifts_views(selection: Selection) -> bool:
    return any(each.kind in VIEW_SHIFTS for each in parse_shifts(selection.shift))


def _encoded(camera: ViewSource, encoder: str) -> ViewSource:
    """Turn a generated house's pictures into features, which can be shifted."""
    if not isinstance(camera, HouseCamera) or encoder != COLOURS:
        raise InputError(
            "In generated pictures, only the demo policy's features can be shifted. "
            "Leave out --policy, or shift only the wording."
        )
    return EncodedCamera(camera, encoder)


def _as_seen(view_source: ViewSource, dataset: Dataset, selection: Selection) -> ViewSource:
    """Apply the selection's shifts and its heading error."""
    shifts = parse_shifts(selection.shift)
    view_source = shift_views(view_source, dataset.graphs, shifts, selection.seed)
    columns = selection.heading_error // 30
    return TurnedViewSource(view_source, columns) if columns else view_source


def _check_panoramas(selection: Selection, encoder: str, is_rendered: bool) -> None:
    if selection.panoramas and selection.features:
        raise InputError("Both --panoramas and --features are given. Leave out one.")
    if selection.panoramas and _shifts_views(selection):
        raise InputError(
            "A shift changes view features, and --panoramas sends pictures. Encode them with "
            "'vln-tta data features', and give the result as --features."
        )
    if (selection.panoramas or is_rendered) and not has_default_encoder(encoder):
        remedy = "--panoramas" if selection.panoramas else "--policy to use the demo policy"
        raise InputError(
            f"The policy reads '{encoder}' features, which cannot be computed from panoramas "
            f"here. Leave out {remedy}."
        )
