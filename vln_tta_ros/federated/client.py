"""One building in a fleet. Only what `train` returns ever leaves it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from torch import Tensor

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.local_training import LocalTraining, RoundProgress
from vln_tta_ros.federated.model import FederatedModel, Tensors, fingerprint
from vln_tta_ros.federated.plan import PER_FEDAVG, Plan
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tensors import to_arrays, to_tensors
from vln_tta_ros.storage.fleet import checkpoints
from vln_tta_ros.training.actor_critic import Environment
from vln_tta_ros.training.demonstrations import Demonstration


class ClientData(Protocol):
    """What a client has of its building."""

    folder: Path
    """For the building's own weights."""
    practice: Environment | None

    def demonstrations(self, policy: Policy) -> Sequence[Demonstration]: ...

    def pause(self) -> None:
        """Return once training may go on."""

    def use(self, policy: Policy, done: int) -> None:
        """Take the building's policy after that many rounds."""


class FleetInfo(NamedTuple):
    """What the server says of its fleet, in every message."""

    plan: Plan
    fingerprint: str
    encoder: str
    turn: RoundProgress


class Update(NamedTuple):
    changes: dict[str, Tensor]
    examples: int
    loss: float


class IncompatibleClientError(InputError):
    """This client cannot be in that fleet."""


class Client:
    """It keeps nothing of a building in memory, so one can serve a whole simulated fleet."""

    def __init__(self, base: Policy, may_share_words: bool = False) -> None:
        self._base, self._may_share_words = base, may_share_words
        self._fingerprint = fingerprint(base)
        self._member: FederatedModel | None = None

    def count(self, home: ClientData, terms: FleetInfo) -> int:
        return len(home.demonstrations(self._join(terms).policy))

    def train(self, home: ClientData, terms: FleetInfo, shared: Tensors) -> Update:
        member, number = self._join(terms), terms.turn.done + 1
        if not (demonstrations := home.demonstrations(member.policy)):
            return Update({}, 0, 0.0)
        before = checkpoints.read_personal(self._file(home, member), before_round=number)
        training = LocalTraining(member, _load(member, shared, before), home.practice)
        loss = training.run(demonstrations, terms.turn, home.pause)
        after = checkpoints.Personal(to_arrays(member.own), to_arrays(training.moments()))
        checkpoints.write_personal(self._file(home, member), number, after, before)
        for head in member.heads:  # FedCP sends the mean of its two heads
            head.weight.data.lerp_(head.personal.weight.data, 0.5)
            head.bias.data.lerp_(head.personal.bias.data, 0.5)
        changes = {name: each.detach().cpu() - shared[name] for name, each in member.shared.items()}
        return Update(changes, len(demonstrations), loss)

    def receive(self, home: ClientData, terms: FleetInfo, shared: Tensors) -> None:
        """The latest backbone and the building's own parts make its policy."""
        member = self._join(terms)
        moments = _load(member, shared, checkpoints.read_personal(self._file(home, member)))
        if terms.plan.method == PER_FEDAVG and (
            demonstrations := home.demonstrations(member.policy)
        ):
            last = terms.turn._replace(done=terms.turn.done - 1)
            LocalTraining(member, moments, home.practice).personalise(demonstrations, last)
        home.use(member.policy.eval(), terms.turn.done)

    def _file(self, home: ClientData, member: FederatedModel) -> Path:
        """Another base policy or method starts afresh, and leaves these weights as they are."""
        shapes = {name: list(each.shape) for name, each in member.own.items()}
        return checkpoints.personal_file(
            home.folder, member.plan.method, [self._fingerprint, shapes]
        )

    def _join(self, terms: FleetInfo) -> FederatedModel:
        own = self._base.config.view_encoder
        if terms.encoder != own:
            raise IncompatibleClientError(
                f"The fleet's policy reads '{terms.encoder}' features, and this one '{own}'. "
                "Give the policy that the server was given."
            )
        if terms.fingerprint != self._fingerprint:
            raise IncompatibleClientError(
                "The fleet started from another policy. Give the one that the server has."
            )
        if terms.plan.share_words and not self._may_share_words:
            raise IncompatibleClientError(
                "The fleet asks for the word embeddings, whose changes reveal the words typed. "
                "Set share_words=false on the server."
            )
        if self._member is None or self._member.plan != terms.plan:
            self._member = FederatedModel(self._base, terms.plan)
        return self._member


def _load(member: FederatedModel, shared: Tensors, stored: checkpoints.Personal | None) -> Tensors:
    """Returns the optimiser's moments."""
    member.load(shared, stored and to_tensors(stored.weights))
    return to_tensors(stored.moments) if stored else {}
