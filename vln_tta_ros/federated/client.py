"""The client of federated learning. Only the result of `train` leaves the building."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.local_training import LocalTraining, RoundProgress
from vln_tta_ros.federated.model import FederatedModel, Tensors, fingerprint
from vln_tta_ros.federated.plan import PER_FEDAVG, PFEDNAVI, Plan
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tensors import to_arrays, to_tensors
from vln_tta_ros.storage.fleet import checkpoints
from vln_tta_ros.training.actor_critic import Environment
from vln_tta_ros.training.demonstrations import Demonstration


class ClientData(Protocol):
    """A client's access to its building: its demonstrations, its folder and its robot."""

    folder: Path
    """For the building's own weights."""
    environment: Environment | None

    def demonstrations(self, policy: Policy) -> Sequence[Demonstration]: ...

    def pause(self) -> None:
        """Return once training may go on."""

    def use(self, policy: Policy, done: int) -> None:
        """Receive the building's policy after `done` rounds."""


class FleetInfo(NamedTuple):
    """The server's description of the fleet, sent in every message."""

    plan: Plan
    fingerprint: str
    encoder: str
    round_progress: RoundProgress


class Update(NamedTuple):
    """A client's change to the shared weights, with its number of routes and its mean loss."""

    changes: dict[str, Tensor]
    examples: int
    loss: float


class IncompatibleClientError(InputError):
    """The client's policy, encoder or release does not match the fleet's."""


class Client:
    """Trains on one building's data when the server asks.

    It keeps nothing of a building in memory, so one instance can serve a whole simulated fleet.
    """

    def __init__(self, base: Policy, may_share_words: bool = False) -> None:
        self._base, self._may_share_words = base, may_share_words
        self._fingerprint = fingerprint(base)
        self._model: FederatedModel | None = None

    def count(self, data: ClientData, fleet_info: FleetInfo) -> int:
        return len(data.demonstrations(self._join(fleet_info).policy))

    def train(self, data: ClientData, fleet_info: FleetInfo, shared: Tensors) -> Update:
        model, number = self._join(fleet_info), fleet_info.round_progress.done + 1
        if not (demonstrations := data.demonstrations(model.policy)):
            return Update({}, 0, 0.0)
        before = checkpoints.read_personal(self._file(data, model), before_round=number)
        training = LocalTraining(model, _load(model, shared, before), data.environment)
        if model.plan.method == PFEDNAVI and before:
            training.mix(shared, demonstrations, fleet_info.round_progress)
        loss = training.run(demonstrations, fleet_info.round_progress, data.pause)
        after = checkpoints.Personal(to_arrays(model.own), to_arrays(training.moments()))
        checkpoints.write_personal(self._file(data, model), number, after, before)
        for head in model.heads:  # FedCP sends the mean of its two heads
            head.weight.data.lerp_(head.personal.weight.data, 0.5)
            head.bias.data.lerp_(head.personal.bias.data, 0.5)
        changes = {name: each.detach().cpu() - shared[name] for name, each in model.shared.items()}
        return Update(changes, len(demonstrations), loss)

    def receive(self, data: ClientData, fleet_info: FleetInfo, shared: Tensors) -> None:
        """Combine the latest backbone with the building's own parts, and hand the policy over."""
        model = self._join(fleet_info)
        moments = _load(model, shared, checkpoints.read_personal(self._file(data, model)))
        if fleet_info.plan.method == PER_FEDAVG and (
            demonstrations := data.demonstrations(model.policy)
        ):
            last = fleet_info.round_progress._replace(done=fleet_info.round_progress.done - 1)
            LocalTraining(model, moments, data.environment).personalise(demonstrations, last)
        data.use(model.policy.eval(), fleet_info.round_progress.done)

    def _file(self, data: ClientData, model: FederatedModel) -> Path:
        """Return the file of the personal weights. Each base policy and method has its own."""
        shapes = {name: list(each.shape) for name, each in model.own.items()}
        return checkpoints.personal_file(
            data.folder, model.plan.method, [self._fingerprint, shapes]
        )

    def _join(self, fleet_info: FleetInfo) -> FederatedModel:
        own = self._base.config.view_encoder
        if fleet_info.encoder != own:
            raise IncompatibleClientError(
                f"The fleet's policy reads '{fleet_info.encoder}' features, and this one '{own}'. "
                "Give the policy that the server was given."
            )
        if fleet_info.fingerprint != self._fingerprint:
            raise IncompatibleClientError(
                "The fleet started from another policy. Give the one that the server has."
            )
        if fleet_info.plan.share_words and not self._may_share_words:
            raise IncompatibleClientError(
                "The fleet asks for the word embeddings, whose changes reveal the words typed. "
                "Set share_words=false on the server."
            )
        if self._model is None or self._model.plan != fleet_info.plan:
            self._model = FederatedModel(self._base, fleet_info.plan)
        return self._model


def _load(model: FederatedModel, shared: Tensors, stored: checkpoints.Personal | None) -> Tensors:
    """Load the shared and the personal weights, and return the optimiser's moments."""
    model.load(shared, stored and to_tensors(stored.weights))
    return to_tensors(stored.moments) if stored else {}
