"""Finding files in a data root: ours, or the download of HAMT's, DUET's or RecBERT's authors."""

from collections.abc import Sequence
from pathlib import Path

from vln_tta_ros.core.errors import InputError

_ANNOTATIONS = {
    "r2r": (("R2R", "R2R/annotations", "data", "annotations"), "R2R_{}"),
    "r4r": (("R4R", "R2R/annotations", "annotations"), "R4R_{}"),
    "r2r-last": (("R2R-Last", "R2R/annotations/LastSent"), "R2R_{}"),
    "r2r-back": (("R2R-Back", "R2R/annotations/ReturnBack"), "R2R_{}"),
    "reverie": (("REVERIE", "REVERIE/annotations", "annotations"), "REVERIE_{}"),
    "rxr": (("RxR", "RxR/annotations", "rxr-data"), "rxr_{}_guide"),
    "cvdn": (("CVDN", "CVDN/annotations"), "{}"),
}
# A file with stored token ids comes first.
_ENDINGS = ("_enc.json", ".json", ".json.gz", ".jsonl.gz", ".jsonl", "_enc_xlmr.jsonl")
_FEATURE_FOLDERS = ("", "R2R/features", "REVERIE/features", "img_features", "features")
_REMEDIES = dict.fromkeys(("r2r", "reverie"), ", or run 'vln-tta data fetch'")
_REMEDIES |= dict.fromkeys(("r4r", "r2r-last", "r2r-back"), ", or run 'vln-tta data derive'")


def own_annotation_file(root: Path, dataset: str, split: str) -> Path:
    folders, stem = _ANNOTATIONS[dataset]
    return root / folders[0] / f"{stem.format(split)}{'.jsonl.gz' if dataset == 'rxr' else '.json'}"


def annotation_file(root: Path, dataset: str, split: str, for_hamt: bool = False) -> Path:
    """Find a split's file. With `for_hamt`, one with HAMT's token ids comes before all others."""
    folders, stem = _ANNOTATIONS[dataset]
    places = [f"{folder}/{stem.format(split)}{end}" for folder in folders for end in _ENDINGS]
    places += [f"CVDN/annotations/ndh/{split}_enc.json"] if dataset == "cvdn" else []
    if for_hamt:
        places.sort(key=lambda place: "_enc" not in place)
    usual = str(own_annotation_file(Path(), dataset, split))
    return _first(root, places, usual, f"Check --data and --split{_REMEDIES.get(dataset, '')}.")


def has_annotations(root: Path, dataset: str, split: str) -> bool:
    try:
        return annotation_file(root, dataset, split).exists()
    except InputError:
        return False


def connectivity_folder(root: Path) -> Path:
    places = ("connectivity", "R2R/connectivity")
    return _first(root, places, places[0], "Run 'vln-tta data fetch', or add --connectivity.")


def floors_folder(root: Path) -> Path:
    remedy = "Run 'vln-tta data fetch --only floor-plans' and 'data derive --dataset floors'."
    return _first(root, ["floors"], "floors", remedy)


def boxes_path(root: Path) -> Path:
    places = ("REVERIE/BBox", *(f"{folder}/BBoxes.json" for folder in _ANNOTATIONS["reverie"][0]))
    return _first(root, places, places[0], "Run 'vln-tta data fetch', or add --boxes.")


def feature_path(root: Path, name: str, flag: str) -> Path:
    places = [str(Path(folder, name)) for folder in _FEATURE_FOLDERS]
    return _first(root, places, name, f"Put it there, or name it with {flag}.")


def _first(root: Path, places: Sequence[str], usual: str, remedy: str) -> Path:
    for base in (root, root / "datasets"):
        for place in places:
            if (base / place).exists():
                return base / place
    raise InputError(f"{root}: has no {usual}. {remedy}")
