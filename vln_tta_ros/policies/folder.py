"""A policy on disk: config.json, vocab.txt and model.safetensors. Its other parts have the same."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.plugins import find_class
from vln_tta_ros.policies.config import (
    ARCHITECTURES,
    CONFIG_FILE,
    GOALS_FOLDER,
    SPEAKER_FOLDER,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    PolicyConfig,
    has_goal_scorer,
    has_speaker,
    read_config,
    write_config,
)
from vln_tta_ros.policies.goals.model import GoalScorer
from vln_tta_ros.policies.personal.parts import fit_personal_parts
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.speaker.model import Speaker
from vln_tta_ros.policies.tokenizer import Tokenizer, read_tokenizer
from vln_tta_ros.storage import files
from vln_tta_ros.storage.included_models import show_terms

_Network = TypeVar("_Network", Policy, Speaker, GoalScorer)


def build_policy(config: PolicyConfig, tokenizer: Tokenizer) -> Policy:
    """Build a policy with random weights."""
    found = find_class("architecture", config.architecture, ARCHITECTURES, "vln_tta_ros.policies")
    policy: Policy = found(config, tokenizer)
    if config.personal:
        fit_personal_parts(policy)
    return policy


def load_policy(folder: Path) -> Policy:
    """Load the policy in a folder, on the CPU, with dropout off."""
    show_terms(folder)
    return _load(folder, build_policy)


def load_speaker(folder: Path) -> Speaker:
    """The speaker of the policy in this folder."""
    if not has_speaker(folder):
        raise InputError(
            f"{folder}: the policy has no speaker, which recall and hindsight need. "
            "Make one with 'vln-tta train --speaker-only', or choose another method."
        )
    return _load_part(folder, SPEAKER_FOLDER, Speaker, "--speaker-only")


def load_goal_scorer(folder: Path) -> GoalScorer | None:
    """The goal scorer of the policy in this folder, if it has one."""
    if not has_goal_scorer(folder):
        return None
    return _load_part(folder, GOALS_FOLDER, GoalScorer, "--goals-only")


def _load_part(
    folder: Path, name: str, build: Callable[[PolicyConfig, Tokenizer], _Network], flag: str
) -> _Network:
    part, wanted = _load(folder / name, build), read_config(folder)
    found = part.config
    if (found.view_encoder, found.feature_width) != (wanted.view_encoder, wanted.feature_width):
        raise InputError(
            f"{folder / name}: reads '{found.view_encoder}' features, and the policy "
            f"'{wanted.view_encoder}'. Make another with 'vln-tta train {flag}'."
        )
    return part.requires_grad_(False)


def _load(folder: Path, build: Callable[[PolicyConfig, Tokenizer], _Network]) -> _Network:
    config = read_config(folder)
    tokenizer = read_tokenizer(config.tokenizer, folder / VOCABULARY_FILE)
    try:
        network = build(config, tokenizer)
    except InputError as error:
        raise InputError(f"{folder / CONFIG_FILE}: {error}") from error
    path = folder / WEIGHTS_FILE
    try:
        tensors = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Copy the policy again.") from error
    check_tensors(path, tensors, network.state_dict())
    network.load_state_dict(tensors)
    return network.eval()


def save_policy(policy: Policy | Speaker | GoalScorer, folder: Path) -> None:
    """Write a policy, a speaker or a goal scorer as a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in policy.state_dict().items()}
    files.write_atomically(folder / WEIGHTS_FILE, safetensors.torch.save(tensors))
    lines = "".join(f"{token}\n" for token in policy.tokenizer.vocabulary)
    files.write_atomically(folder / VOCABULARY_FILE, lines.encode())
    policy.tokenizer.save(folder)
    write_config(folder, policy.config)


@torch.no_grad()
def assign(parameters: Mapping[str, Tensor], values: Mapping[str, Tensor], source: object) -> None:
    """Copy values into parameters, or none if any does not fit. Errors name `source`."""
    check_tensors(source, values, parameters)
    for name, parameter in parameters.items():
        parameter.copy_(values[name])


def check_tensors(
    source: object, found: Mapping[str, Tensor], wanted: Mapping[str, Tensor]
) -> None:
    """Refuse tensors that do not fit, naming them."""
    shared = [name for name in wanted if name in found]
    problems = {
        "missing": [name for name in wanted if name not in found],
        "unexpected": [name for name in found if name not in wanted],
        "misshapen": [
            f"{name} is {list(found[name].shape)}, not {list(wanted[name].shape)}"
            for name in shared
            if found[name].shape != wanted[name].shape
        ],
        "not finite": [name for name in shared if not torch.isfinite(found[name]).all()],
    }
    lines = [f"  {kind}: {name}" for kind, names in problems.items() for name in names]
    if lines:
        raise InputError(
            f"{source}: the tensors do not fit the network. Check that it is the right file.\n"
            + "\n".join(lines)
        )
