"""One client's part of a round: imitation, and what each method adds to it."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.layer_mixing import mix_layers
from vln_tta_ros.federated.model import FederatedModel, Tensors, copy_of, snapshot
from vln_tta_ros.federated.plan import PER_FEDAVG
from vln_tta_ros.policies.folder import assign
from vln_tta_ros.policies.policy import Retraced, masked_mean
from vln_tta_ros.training.actor_critic import Environment, actor_critic_loss
from vln_tta_ros.training.demonstrations import Demonstration, demonstration_loss
from vln_tta_ros.training.optimiser_state import read_moments, restore_moments
from vln_tta_ros.training.trainer import batches_by_length, cosine_decay

_MAX_GRADIENT_NORM = 1.0
_BANDWIDTHS = (10, 15, 20, 50)


class RoundProgress(NamedTuple):
    """The number of finished rounds, and of all rounds."""

    done: int
    """The rounds before this one."""
    rounds: int


class LocalTraining:
    """Trains a `FederatedModel` in place, from the weights that it holds."""

    def __init__(
        self, model: FederatedModel, moments: Tensors, environment: Environment | None
    ) -> None:
        self._model, self._plan, self._environment = model, model.plan, environment
        if model.critic is not None and environment is None:
            raise InputError("The actor-critic loss needs a simulator. Set actor_critic=false.")
        self._trained = model.backbone | model.personal
        groups = [{"params": list(each.values())} for each in (model.backbone, model.personal)]
        self._adam = torch.optim.AdamW(groups, weight_decay=self._plan.weight_decay, fused=True)
        restore_moments(self._adam, self._trained, moments if self._plan.keep_moments else {})
        self._received = copy_of(model.policy).eval() if model.heads else None

    def moments(self) -> dict[str, Tensor]:
        return read_moments(self._adam, self._trained)

    def run(
        self,
        demonstrations: Sequence[Demonstration],
        round_progress: RoundProgress,
        pause: Callable[[], None],
    ) -> float:
        """Train for one round, and return the mean loss. `pause` is called before each batch."""
        rng = self._seed(round_progress)
        batches = [
            batch
            for _ in range(self._plan.local_epochs)
            for batch in self._batches(demonstrations, rng)
        ]
        losses, before = [], {}
        for number, batch in enumerate(batches):
            pause()
            self._set_rates(
                (round_progress.done + (number + 0.5) / len(batches)) / round_progress.rounds
            )
            losses.append(self._backward(batch))
            # Per-FedAvg looks one step ahead, and takes the gradient there back to where it was.
            if self._plan.method == PER_FEDAVG and number % 2 == 0:
                before = snapshot(self._trained)
            elif before:
                assign(self._trained, before, "The weights before the step ahead")
            self._adam.step()
        return fmean(losses)

    def personalise(
        self, demonstrations: Sequence[Demonstration], round_progress: RoundProgress
    ) -> None:
        """Take Per-FedAvg's one step before use, at the learning rate of the last local rounds."""
        self._set_rates(max(1 - self._plan.local_epochs / self._plan.epochs, 0.5))
        self._backward(self._batches(demonstrations, self._seed(round_progress))[0])
        self._adam.step()

    def mix(
        self,
        shared: Tensors,
        demonstrations: Sequence[Demonstration],
        round_progress: RoundProgress,
    ) -> None:
        """Begin pFedNavi's round: mix the client's last weights with the fleet's."""
        batches = self._batches(demonstrations, self._seed(round_progress))
        mix_layers(self._model.backbone, shared, batches, self._backward)

    def _seed(self, round_progress: RoundProgress) -> random.Random:
        # Not by the node's id, so that a real fleet and its simulation draw alike.
        rng = random.Random(f"{self._plan.seed}/round {round_progress.done}")
        torch.manual_seed(rng.getrandbits(63))
        return rng

    def _batches(
        self, demonstrations: Sequence[Demonstration], rng: random.Random
    ) -> list[list[Demonstration]]:
        # Of even sizes: with few routes, a last batch of one or two would weigh as a full one.
        size = math.ceil(
            len(demonstrations) / math.ceil(len(demonstrations) / self._plan.batch_size)
        )
        return batches_by_length(demonstrations, lambda each: each.trace.instruction, size, rng)

    def _set_rates(self, progress: float) -> None:
        factor = cosine_decay(progress) if self._plan.anneal else 1.0
        rates = self._plan.learning_rate, self._plan.personal_rate
        for group, rate in zip(self._adam.param_groups, rates, strict=True):
            group["lr"] = factor * rate

    def _backward(self, batch: Sequence[Demonstration]) -> float:
        model = self._model
        self._adam.zero_grad()
        steps = list(
            model.policy.train().retraced([demonstration.trace for demonstration in batch])
        )
        imitation = demonstration_loss(batch, steps)
        torch.autograd.backward(sum(self._other_losses(batch, steps), imitation))
        for head in model.heads:  # FedCP's shared head learns only through the average
            head.weight.grad = head.bias.grad = None
        norm = nn.utils.clip_grad_norm_(self._trained.values(), _MAX_GRADIENT_NORM, foreach=True)
        if not norm.isfinite():
            raise InputError("The gradient is not finite. Lower the fleet's learning_rate.")
        return imitation.item()

    def _other_losses(
        self, batch: Sequence[Demonstration], steps: list[Retraced]
    ) -> Iterator[Tensor]:
        model = self._model
        if self._plan.smoothness and steps[0].scores.gates is not None:
            yield self._plan.smoothness * gate_changes(steps)
        if self._received is not None:
            with torch.no_grad():
                theirs = _step_features(list(self._received.retraced([b.trace for b in batch])))
            yield discrepancy(_step_features(steps), theirs)
        if model.critic is not None and self._environment is not None:
            tasks = [demonstration.task for demonstration in batch if demonstration.task]
            yield actor_critic_loss(model.policy, model.critic, self._environment, tasks)


def gate_changes(steps: Sequence[Retraced]) -> Tensor:
    """The mean squared change from each step's gates to the next's. The earlier are held fixed."""
    gates = torch.cat([each.scores.gates for each in steps if each.scores.gates is not None])
    owners, order = torch.tensor([o for each in steps for o in each.owners]).sort(stable=True)
    gates, follows = gates[order], owners[1:] == owners[:-1]
    changes = (gates[1:] - gates[:-1].detach())[follows].square().mean(1)
    return changes.sum() / max(len(changes), 1)


def discrepancy(own: Tensor, theirs: Tensor) -> Tensor:
    """The squared maximum mean discrepancy of two sets of rows, with Gaussian kernels."""

    def likeness(first: Tensor, second: Tensor) -> Tensor:
        squared = first.square().sum(1)[:, None] + second.square().sum(1) - 2 * first @ second.T
        # The floor spares the processor numbers too small to compute with quickly.
        kernels = [(-squared / (2 * width)).clamp(min=-30).exp().mean() for width in _BANDWIDTHS]
        return torch.stack(kernels).sum()

    return likeness(own, own) + likeness(theirs, theirs) - 2 * likeness(own, theirs)


def _step_features(steps: Sequence[Retraced]) -> Tensor:
    """For each step, the mean of its actions' inputs to the head."""
    pairs = ((each.scores.features, each.scores.logits.isfinite()) for each in steps)
    return torch.cat(
        [masked_mean(features[:, : valid.shape[1]], valid) for features, valid in pairs]
    )
