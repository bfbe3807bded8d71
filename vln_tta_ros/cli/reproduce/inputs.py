"""The files that a table's run needs, and where they come from."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sim_bridge.datasets import layout
from sim_bridge.datasets.registry import find_annotation_reader
from sim_bridge.features.objects import OBJECT_FILES
from sim_bridge.features.views import FEATURE_FILES
from vln_tta_ros.cli.reproduce.fednasp_tables import VILBERT
from vln_tta_ros.cli.reproduce.table import Run
from vln_tta_ros.core import feature_names
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies import config
from vln_tta_ros.storage.included_models import POLICY_NAMES

_HAMT, _DUET = "github.com/cshizhe/VLN-HAMT", "github.com/cshizhe/VLN-DUET"
_RECBERT = "github.com/YicongHong/Recurrent-VLN-BERT"
_AIRBERT = "github.com/airbert-vln/airbert-recurrentvln"
_FETCH, _DERIVE = "'vln-tta data fetch'", "'vln-tta data derive', or " + _HAMT
_RELEASES = {"recbert": _RECBERT, "hamt": _HAMT, "duet": _DUET, "vilbert": _AIRBERT}
_ANNOTATIONS = {"r2r": _FETCH, "reverie": _FETCH, "rxr": "github.com/google-research-datasets/RxR"}
_ANNOTATIONS |= {"cvdn": "cvdn.dev/dataset/NDH/train_val"}
_FEATURES = {
    feature_names.CAPTIONS: _FETCH,
    feature_names.RESNET: _RECBERT,
    feature_names.VIT: _DUET,
}
_OBJECTS = {
    config.BOXED_FEATURES: _HAMT,
    config.SIZED_FEATURES: _DUET,
    config.FEATURES_BY_VIEW: f"{_AIRBERT}, then 'vln-tta data derive --dataset objects'",
}
# What each release reads, for as long as it is not imported.
_USUAL_INPUTS = {
    "recbert": (feature_names.RESNET, ""),
    "hamt": (feature_names.VIT_END_TO_END, config.BOXED_FEATURES),
    "duet": (feature_names.VIT, config.SIZED_FEATURES),
    "vilbert": (feature_names.RESNET, config.FEATURES_BY_VIEW),
}


def policy_path(run: Run, policies: Path) -> Path:
    return config.policy_folder(run.policy) if run.policy in POLICY_NAMES else policies / run.policy


def missing_inputs(run: Run, root: Path, policies: Path) -> Iterator[str]:
    """Yield a line for each file that is missing, with its source."""
    folder, model = policy_path(run, policies), run.policy.partition("-")[0]
    if not run.policy:
        encoder, objects = (
            feature_names.RESNET if run.dataset == "cvdn" else feature_names.CAPTIONS,
            "",
        )
    elif (folder / config.CONFIG_FILE).exists():
        own = config.read_config(folder)
        encoder, objects = own.view_encoder, own.object_input
    else:
        encoder, objects = (
            (feature_names.CLIP, "") if run.dataset == "rxr" else _USUAL_INPUTS[model]
        )
        what = "r2rM_bnbMS_2capt.pth1.4.bin" if run.policy == VILBERT else "the tuned checkpoint"
        yield f"{folder}: 'vln-tta import --task {run.dataset}' of {what}, from {_RELEASES[model]}"
    wanted: dict[str, tuple[Callable[[Path], Path], str]] = {
        "connectivity": (layout.connectivity_folder, _FETCH)
    }
    annotations = find_annotation_reader(run.dataset).files
    for split in ("train", "val_seen", "val_unseen") if run.split == "train" else [run.split]:
        find = partial(annotations.find, split=split)
        name = str(annotations.own_path(Path(), split))
        wanted[name] = find, _ANNOTATIONS.get(run.dataset, _DERIVE)
    features = {FEATURE_FILES.get(encoder, encoder): _FEATURES.get(encoder, _HAMT)}
    if run.dataset == "reverie":
        wanted["REVERIE/BBox"] = layout.boxes_path, _FETCH
        features |= {OBJECT_FILES[objects]: _OBJECTS[objects]} if objects in _OBJECTS else {}
    for name, source in features.items():
        wanted[name] = partial(layout.feature_path, name=name, flag=""), source
    for name, (search, source) in wanted.items():
        try:
            search(root)
        except InputError:
            yield f"{root / name}: from {source}"
