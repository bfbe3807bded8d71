"""Finding files in a data root: ours, or the download of HAMT's, DUET's or RecBERT's authors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vln_tta_ros.core.errors import InputError

# A file with stored token ids comes first.
_ENDINGS = ("_enc.json", ".json", ".json.gz", ".jsonl.gz", ".jsonl", "_enc_xlmr.jsonl")
_FEATURE_FOLDERS = ("", "R2R/features", "REVERIE/features", "img_features", "features")
_BOX_PLACES = (
    "REVERIE/BBox",
    "REVERIE/BBoxes.json",
    "REVERIE/annotations/BBoxes.json",
    "annotations/BBoxes.json",
)


@dataclass(frozen=True)
class AnnotationFiles:
    """Where the annotation files of one data set may lie in a data root."""

    folders: tuple[str, ...]
    """Ours first, and then those of other programs."""
    stem: str
    """A file's name without its ending, with {} for the split."""
    own_ending: str = ".json"
    other_places: tuple[str, ...] = ()
    """Whole paths that fit no such pattern, with {} for the split."""
    command: str = ""
    """The command that puts the files there, if there is one."""

    def own_path(self, root: Path, split: str) -> Path:
        """Return where a split's file belongs in our own layout."""
        return root / self.folders[0] / f"{self.stem.format(split)}{self.own_ending}"

    def find(self, root: Path, split: str, for_hamt: bool = False) -> Path:
        """Find a split's file. With `for_hamt`, one with HAMT's token ids comes before others."""
        stem = self.stem.format(split)
        places = [f"{folder}/{stem}{ending}" for folder in self.folders for ending in _ENDINGS]
        places += [place.format(split) for place in self.other_places]
        if for_hamt:
            places.sort(key=lambda place: "_enc" not in place)
        remedy = "Check --data and --split."
        if self.command:
            remedy = f"Check --data and --split, or run '{self.command}'."
        return _first(root, places, str(self.own_path(Path(), split)), remedy)

    def exists(self, root: Path, split: str) -> bool:
        """Return whether the data root has a file of this split, in any layout."""
        try:
            self.find(root, split)
        except InputError:
            return False
        return True


def connectivity_folder(root: Path) -> Path:
    """Find the folder of Matterport3D's graphs."""
    places = ("connectivity", "R2R/connectivity")
    return _first(root, places, places[0], "Run 'vln-tta data fetch', or add --connectivity.")


def floors_folder(root: Path) -> Path:
    """Find the folder of the maps that were derived from floor plans."""
    remedy = "Run 'vln-tta data fetch --only floor-plans' and 'data derive --dataset floors'."
    return _first(root, ["floors"], "floors", remedy)


def boxes_path(root: Path) -> Path:
    """Find the file or the folder of the objects' boxes."""
    return _first(root, _BOX_PLACES, _BOX_PLACES[0], "Run 'vln-tta data fetch', or add --boxes.")


def feature_path(root: Path, name: str, flag: str) -> Path:
    """Find a file of features by its name. `flag` is the one that names it directly."""
    places = [str(Path(folder, name)) for folder in _FEATURE_FOLDERS]
    return _first(root, places, name, f"Put it there, or name it with {flag}.")


def _first(root: Path, places: Sequence[str], usual: str, remedy: str) -> Path:
    for base in (root, root / "datasets"):
        for place in places:
            if (base / place).exists():
                return base / place
    raise InputError(f"{root}: has no {usual}. {remedy}")
