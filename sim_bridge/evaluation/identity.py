"""What decides a benchmark's result besides its settings and data, for reusing or resuming it."""

from collections.abc import Mapping
from pathlib import Path

from vln_tta_ros.adaptation.adaptive_model import methods_in_force
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.navigator.encoder_loading import NO_ENCODER
from vln_tta_ros.perception.encoders.caption_bank import INCLUDED_BANK
from vln_tta_ros.perception.encoders.plugins import BUILT_IN
from vln_tta_ros.policies.config import (
    ARCHITECTURES,
    CALIBRATION_FILE,
    GOALS_FOLDER,
    SPEAKER_FOLDER,
    PolicyConfig,
    has_goal_scorer,
    has_speaker,
    policy_checksum,
    policy_folder,
)
from vln_tta_ros.storage import files
from vln_tta_ros.storage.provenance import code_checksum, is_plug_in


def model_checksums(
    settings: Mapping[str, object], remembers: bool, sees_pictures: bool
) -> dict[str, str]:
    """Return the checksums of the code, and of each model file that the run reads."""
    policy = policy_folder(str(settings["policy"]))
    found = {"code": code_checksum(), "policy": policy_checksum(policy)}
    if remembers and has_speaker(policy):
        found["speaker"] = policy_checksum(policy / SPEAKER_FOLDER)
    if remembers and has_goal_scorer(policy):
        found["goals"] = policy_checksum(policy / GOALS_FOLDER)
    paths = {"calibration": policy / CALIBRATION_FILE}
    if sees_pictures:
        paths["caption_bank"] = INCLUDED_BANK
        for name in ("encoder_weights", "encoder_phrases"):
            if settings[name]:
                paths[name] = Path(str(settings[name])).expanduser()
    return found | {name: _checksum(path) for name, path in paths.items() if path.exists()}


def uses_plug_in(settings: Mapping[str, object], policy: PolicyConfig, sees_pictures: bool) -> bool:
    """Return whether another package's method, policy or view encoder takes part.

    Its result may depend on any module or file, so such a run is never reused or resumed.
    """
    encoder = settings["encoder"] or policy.view_encoder
    return (
        any(map(is_plug_in, methods_in_force(settings).values()))
        or policy.architecture not in ARCHITECTURES
        or (sees_pictures and encoder not in (*BUILT_IN, CAPTIONS, PRECOMPUTED, NO_ENCODER))
    )


def _checksum(path: Path) -> str:
    paths = sorted(path.rglob("*")) if path.is_dir() else [path]
    return files.checksum(filter(Path.is_file, paths))
