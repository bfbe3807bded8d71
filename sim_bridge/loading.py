"""From a selection to its data set, and to what a policy will see of it."""

from dataclasses import replace
from pathlib import Path

from sim_bridge import r2r
from sim_bridge.dataset import Dataset
from sim_bridge.features import open_features, usual_features
from sim_bridge.house import splits
from sim_bridge.selection import Selection
from sim_bridge.world import Scenery
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.perception.encoders import reads_panoramas
from vln_tta_ros.policies.config import PolicyConfig


def load_dataset(selection: Selection) -> Dataset:
    if selection.dataset == "house":
        return splits.generate_split(selection.split, selection.seed)[0]
    annotations = selection.annotations or r2r.annotation_file(
        selection.root("annotations"), selection.split
    )
    connectivity = selection.connectivity or selection.root("connectivity") / "connectivity"
    return r2r.read_r2r(Path(annotations).expanduser(), Path(connectivity).expanduser())


def load_stream(selection: Selection, policy: PolicyConfig) -> tuple[Dataset, Scenery]:
    """The data set, with its tasks cut and ordered as they will run."""
    encoder = policy.view_encoder
    if selection.dataset == "house":
        if not reads_panoramas(encoder):
            raise InputError(
                f"The generated houses give panoramas, but the policy reads '{encoder}' features. "
                "Leave out --policy to use the demo policy."
            )
        dataset, houses = splits.generate_split(selection.split, selection.seed)
        camera = splits.HouseCamera(houses, blank=selection.split == splits.BLANK_SPLIT)
        return replace(dataset, tasks=selection.stream(dataset.tasks)), camera
    if reads_panoramas(encoder) and not selection.features:
        raise InputError(
            "The policy reads panoramas, and R2R has view features only. "
            "Add --policy models/r2r-captions, or choose --dataset house."
        )
    dataset = load_dataset(selection)
    tasks = selection.stream(dataset.tasks)
    path = selection.features or usual_features(selection.root("features"), encoder)
    buildings, width = {task.building for task in tasks}, policy.network.get("feature_width", 0)
    features = open_features(Path(path).expanduser(), buildings, encoder, width)
    sources = {**dataset.sources, "features": features.sources}
    return replace(dataset, tasks=tasks, sources=sources), features
