"""Every benchmark's files, and tiny policies, for the two toy buildings."""

import base64
import json
import pickle

import h5py
import numpy as np
from scipy.sparse import csr_matrix

from sim_bridge.features.objects import OBJECT_FILES
from sim_bridge.features.views import FEATURE_FILES
from support import load
from vln_tta_ros.core.feature_names import RESNET, VIT
from vln_tta_ros.policies.config import BOXED_FEATURES, SIZED_FEATURES

WIDTH = 20
_KEYS = [f"{building}_{place}" for building in ("hall", "shed") for place in "abcde"]


def add_benchmarks(root):
    """Adds REVERIE, RxR, CVDN and val_seen to `toy_root`, with random features."""
    routes = load(root / "R2R/R2R_train.json")
    games = [_game(route, number) for number, route in enumerate(3 * routes)]
    for split in ("train", "val_seen", "val_unseen"):
        for name, records in {
            f"R2R/R2R_{split}.json": routes,
            f"REVERIE/REVERIE_{split}.json": [e | {"objId": ord(e["path"][-1])} for e in routes],
            f"RxR/rxr_{split}_guide.json": list(map(_guide, routes)),
            f"CVDN/{split}.json": games,
        }.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(json.dumps(records))
    boxes = {key: {ord(key[-1]): {"name": "door", "visible_pos": [3]}} for key in _KEYS}
    (root / "REVERIE/BBoxes.json").write_text(json.dumps(boxes))
    _add_features(root, np.random.default_rng(0))


def _guide(route):
    text = route["instructions"][0]
    return route | {"instruction_id": route["path_id"], "language": "en-US", "instruction": text}


def _game(route, number):
    turns = zip(("navigator", "oracle"), ["Where now?", route["instructions"][0]], strict=True)
    return {
        "inst_idx": number,
        "game_idx": number,
        "scan": route["scan"],
        "target": "door",
        "start_pano": {"pano": route["path"][0], "heading": route["heading"]},
        "dialog_history": [{"nav_idx": 0, "role": role, "message": text} for role, text in turns],
        "planner_path": route["path"],
        "player_path": route["path"],
        "end_panos": route["path"][-1:],
    }


def _add_features(root, rng):
    views = {key: rng.random((36, WIDTH), np.float32) for key in _KEYS}
    lines = (
        "\t".join([*key.split("_"), "640", "480", "60", base64.b64encode(each).decode()])
        for key, each in views.items()
    )
    (root / FEATURE_FILES[RESNET]).write_text("\n".join(lines))
    with h5py.File(root / FEATURE_FILES[VIT], "w") as file:
        file.update(views)
    details = {"bboxes": [[9, 9, 50, 50]], "viewindexs": [3], "directions": [[1, 0]]}
    for kind in (BOXED_FEATURES, SIZED_FEATURES):
        with h5py.File(root / OBJECT_FILES[kind], "w") as file:
            for key in _KEYS:
                file[key] = views[key][:1]
                file[key].attrs.update(details, obj_ids=[ord(key[-1])], sizes=[[50, 50]])
    pickled = {"hall": {}, "shed": {}}
    for key in _KEYS:
        seen = {"features": csr_matrix(views[key][:1]), "boxes": csr_matrix([[9, 9, 59, 59]])}
        pickled[key[:4]][key[-1]] = {view: {str(ord(key[-1])): seen} for view in (3, 4)}
    (root / "REVERIE_obj_feats.pkl").write_bytes(pickle.dumps(pickled))
