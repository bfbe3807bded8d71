"""The doctor's checks that need no ROS: the device, the policy and the state folder."""

import importlib.util
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import RunError, VlnTtaError
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.storage.state import state_folder

Check = Callable[[], str]
"""Returns what it found, or raises a `CheckWarning` or another error that names the remedy."""

_SLOW_SECONDS = 10


class CheckWarning(VlnTtaError):
    """A check found something that works, but probably not as the user wants."""


def local_checks(values: Mapping[str, object]) -> Iterator[tuple[str, Check]]:
    settings = options.build(NavigatorSettings, values)
    yield "state", lambda: _state(settings)
    yield "device", lambda: _device(settings)
    if importlib.util.find_spec("torch"):
        yield "policy", lambda: _policy(settings, values)


def _state(settings: NavigatorSettings) -> str:
    folder = state_folder(settings.state_dir)
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    tempfile.TemporaryFile(dir=existing).close()
    free = shutil.disk_usage(existing).free / 1e6
    if free < settings.journal_cap_mb:
        raise CheckWarning(
            f"{folder}: only {free:.0f} MB are free. Make room, or lower journal_cap_mb."
        )
    return f"{folder} can be written."


def _device(settings: NavigatorSettings) -> str:
    if not importlib.util.find_spec("torch"):
        raise CheckWarning("torch is not installed, so only the pilot can run on this computer.")
    import torch

    from vln_tta_ros.inference.device import prepare_device

    device = prepare_device(settings.device, settings.threads)
    has_gpu = any(map(Path.exists, map(Path, ("/dev/nvidia0", "/etc/nv_tegra_release"))))
    if has_gpu and device.type == "cpu" and settings.device == "auto":
        raise CheckWarning(
            f"There is a GPU that torch {torch.__version__} cannot use. Install a CUDA build."
        )
    return f"torch {torch.__version__} runs on {device}."


def _policy(settings: NavigatorSettings, values: Mapping[str, object]) -> str:
    from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
    from vln_tta_ros.core.feature_names import COLOURS
    from vln_tta_ros.navigator import encoder_loading

    if not settings.has_policy:
        return _sight(settings)
    model = AdaptiveModel(settings, values)
    if model.branches.frozen.config.object_input:
        raise RunError("It reads a benchmark's objects. On a robot, choose an R2R policy.")
    encoder = encoder_loading.load_policy_encoder(settings)
    seconds = encoder_loading.warm_up(encoder)
    if seconds < _SLOW_SECONDS:  # the first run is slower than a robot's steps
        seconds = encoder_loading.warm_up(encoder)
    methods = "+".join(model.method_chain.methods)
    found = f"It runs with {methods}. Encoding a step's panorama takes {seconds:.2f} s."
    if model.encoder == COLOURS:
        raise CheckWarning(f"{found} {encoder_loading.DEMO_POLICY_WARNING}")
    if seconds > _SLOW_SECONDS:
        raise CheckWarning(f"{found} Use a GPU, or raise threads.")
    return found


def _sight(settings: NavigatorSettings) -> str:
    from vln_tta_ros.navigator.encoder_loading import sight_options
    from vln_tta_ros.navigator.sight import Sight

    eyes = sight_options(settings, "")
    if eyes is None:
        return "There is no policy and no encoder, so the robot goes only to names."
    Sight(state_folder(settings.state_dir), eyes, pictures_mb=None).prepare()
    return "There is no policy, so the robot finds things and names, and follows no routes."
