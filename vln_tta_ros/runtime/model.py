"""What the navigator and the adapter both load: the two branches, the methods and the weights."""

from collections.abc import Mapping

import torch
from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.known_ground import Knowledge, KnownGround, RememberingMethod
from vln_tta_ros.adaptation.stack import Stack
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.policies.config import policy_checksum, policy_folder
from vln_tta_ros.policies.device import prepare_device
from vln_tta_ros.policies.folder import load_policy, load_speaker
from vln_tta_ros.runtime.settings import SharedSettings, methods_in_force, state_folder
from vln_tta_ros.storage.places import PlaceMemory
from vln_tta_ros.storage.weights import Arrays, WeightStore


class Model:
    def __init__(self, settings: SharedSettings, values: Mapping[str, object]) -> None:
        """`values` holds the methods' own settings."""
        folder = policy_folder(settings.policy)
        device = prepare_device(settings.device, settings.threads)
        self.branches = Branches(load_policy(folder).to(device))
        self.encoder = self.branches.frozen.config.view_encoder
        self.state_folder = state_folder(settings.state_dir)
        self.store = WeightStore(self.state_folder, self.encoder)
        self.weights = Weights(0, "", policy_checksum(folder))
        classes = methods_in_force(values)
        self.memory: PlaceMemory | None = None
        knowledge = None
        if any(issubclass(kind, RememberingMethod) for kind in classes.values()):
            self.memory = PlaceMemory(self.state_folder, self.encoder)
            knowledge = Knowledge(KnownGround(self.memory), load_speaker(folder).to(device))
        self.stack = Stack(classes, self.branches, values, settings.seed, knowledge)

    def fits(self, weights: Weights) -> bool:
        return weights.policy_checksum == self.weights.policy_checksum

    def adopt(self, weights: Weights) -> None:
        """Swap in newer weights. On an error the present ones stay."""
        if not self.fits(weights):
            raise InputError(
                f"Weights version {weights.version} belongs to another policy. "
                "Give the navigator and the adapter the same one."
            )
        if weights.version > self.weights.version:
            source = f"{self.store.folder}, version {weights.version}"
            self.branches.load(to_tensors(self.store.read_weights(weights)), source)
            self.weights = weights


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}
