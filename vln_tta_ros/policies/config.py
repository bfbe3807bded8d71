"""A policy folder's config.json and checksum. Reading them needs no torch."""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.included_models import POLICY_NAMES, included_model

FORMAT_VERSION = 2
CONFIG_FILE = "config.json"
VOCABULARY_FILE = "vocab.txt"
WEIGHTS_FILE = "model.safetensors"
SPEAKER_FOLDER, GOALS_FOLDER = "speaker", "goals"
CALIBRATION_FILE = "calibration.json"
DEMO_POLICY = Path(__file__).parent / "demo"
ARCHITECTURES = {
    "compact": "vln_tta_ros.policies.compact.model:CompactPolicy",
    "compact-best-stop": "vln_tta_ros.policies.compact.best_stop:BestStopPolicy",
    "compact-prompt-stop": "vln_tta_ros.policies.compact.best_stop:PromptStopPolicy",
    "compact-place-prior": "vln_tta_ros.policies.compact.place_prior:PlacePriorPolicy",
    "recbert-r2r": "vln_tta_ros.policies.recbert.model:RecBert",
    "hamt-r2r": "vln_tta_ros.policies.hamt.model:HamtR2r",
    "hamt-r2r-back": "vln_tta_ros.policies.hamt.other_tasks:HamtBack",
    "hamt-r4r": "vln_tta_ros.policies.hamt.other_tasks:HamtFixedText",
    "hamt-cvdn": "vln_tta_ros.policies.hamt.other_tasks:HamtCvdn",
    "hamt-rxr": "vln_tta_ros.policies.hamt.other_tasks:HamtRxr",
    "hamt-reverie": "vln_tta_ros.policies.hamt.model:HamtReverie",
    "duet-r2r": "vln_tta_ros.policies.duet.model:Duet",
    "duet-reverie": "vln_tta_ros.policies.duet.model:Duet",
    "vilbert-reverie": "vln_tta_ros.policies.vilbert.model:Vilbert",
    "seq2seq-cvdn": "vln_tta_ros.policies.seq2seq.model:Seq2Seq",
}


@dataclass(frozen=True)
class PolicyConfig:
    """The contents of a policy folder's config.json."""

    architecture: str
    tokenizer: str
    view_encoder: str
    max_tokens: int
    max_steps: int
    network: dict[str, Any] = field(default_factory=dict)
    """The sizes that the architecture needs."""
    object_input: str = ""
    """What it reads of objects: one of the kinds below, or nothing."""
    personal: dict[str, Any] = field(default_factory=dict)
    """The parts that belong to one building, if it has any."""

    @property
    def feature_width(self) -> int:
        """The length of the view vectors that it reads; 0 if it reads captions."""
        return options.build(_Features, self.network).feature_width


@dataclass(frozen=True)
class _Features:
    feature_width: int = options.option(0, "Length of a view's vector.", minimum=0)


LABELS = "labels"
BOXED_FEATURES = "features-with-boxes"
"""A vector, the direction of the view that shows the object, and its box there."""
FEATURES_BY_VIEW = "features-by-view"
"""The same, for each view that shows the object."""
SIZED_FEATURES = "features-with-sizes"
"""A vector, the object's own direction, and its width and height."""


@dataclass(frozen=True)
class Limits:
    """A policy's limits on the instruction's tokens and on an episode's steps."""

    max_tokens: int = options.option(60, "Tokens of an instruction that are read.", minimum=3)
    max_steps: int = options.option(15, "Moves in an episode.", minimum=1)


def policy_folder(name: str) -> Path:
    """Return the folder that a `policy` setting names. Empty means the demo policy.

    So does 'none'. The places are then stored with the demo's features, and it steers nothing.
    """
    name = "" if name == "none" else name
    folder = Path(name).expanduser() if name else DEMO_POLICY
    if name in (*POLICY_NAMES, "demo") and not (folder / CONFIG_FILE).exists():
        return DEMO_POLICY if name == "demo" else included_model(name)
    return folder


def has_speaker(folder: Path) -> bool:
    return (folder / SPEAKER_FOLDER / CONFIG_FILE).exists()


def has_goal_scorer(folder: Path) -> bool:
    return (folder / GOALS_FOLDER / CONFIG_FILE).exists()


def copy_speaker(source: Path, target: Path) -> None:
    """Copy a policy's speaker and its goal scorer, if it has them."""
    for part in (SPEAKER_FOLDER, GOALS_FOLDER):
        if (source / part / CONFIG_FILE).exists():
            shutil.copytree(source / part, target / part, dirs_exist_ok=True)


def policy_checksum(folder: Path) -> str:
    """Return the checksum that stored weights refer to. Its definition must never change."""
    return files.checksum(folder / name for name in (CONFIG_FILE, VOCABULARY_FILE, WEIGHTS_FILE))


def read_config(folder: Path) -> PolicyConfig:
    path = folder / CONFIG_FILE
    if not path.is_file():
        raise InputError(
            f"{folder}: not a policy folder, as it has no {CONFIG_FILE}. "
            f"Name {' or '.join(POLICY_NAMES)}, or make one with 'vln-tta import' or "
            "'vln-tta train'."
        )
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        limits = options.build(Limits, {key: stored[key] for key in options.describe(Limits)})
        return PolicyConfig(
            str(stored["architecture"]),
            str(stored["tokenizer"]),
            str(stored["view_encoder"]),
            **asdict(limits),
            network=dict(stored["network"]),
            object_input=str(stored.get("object_input", "")),
            personal=dict(stored.get("personal", {})),
        )
    except KeyError as error:
        raise InputError(f"{path}: lacks the entry {error}. Add it.") from error
    except (InputError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def write_config(folder: Path, config: PolicyConfig) -> None:
    entries = {"format_version": FORMAT_VERSION, **asdict(config)}
    if not entries["personal"]:  # version 2 adds only this, so earlier releases can read the rest
        del entries["personal"]
        entries["format_version"] = 1
    files.write_json(folder / CONFIG_FILE, entries)
