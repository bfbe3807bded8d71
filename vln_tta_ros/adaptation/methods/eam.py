"""EAM: a confident auxiliary branch joins the frozen one, and learns from replayed episodes."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.adaptation.replay import Sample, auxiliary_logits, chosen_steps, make_sample
from vln_tta_ros.adaptation.reservoir import Reservoir
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError, SettingError
from vln_tta_ros.core.options import option
from vln_tta_ros.inference.device import release_gpu_memory
from vln_tta_ros.policies.policy import as_table

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EamSettings:
    """The settings `eam.*`."""

    learning_rate: float = option(1e-5, "Adam's learning rate.", minimum=0)
    entropy_threshold: float = option(
        0.4, "The paper's a: a branch is confident below an entropy of a ln(actions).", minimum=0
    )
    buffer_size: int = option(32, "The paper's M: episodes in the reservoir.", minimum=1)
    batch_size: int = option(8, "The paper's K: episodes in an update.", minimum=1)
    robots: int = option(1, "New episodes in an update: one from each robot.", minimum=1)
    horizon: int = option(
        0, "The reservoir's mean age, in episodes. 0 weighs all ages alike.", minimum=0
    )
    frozen_branch: bool = option(True, "False acts and learns with the adapting branch alone.")
    actions: int = option(0, "The paper's C. 0 counts each step's valid actions.", minimum=0)
    store_first: bool = option(False, "Store new episodes before the draw, as Algorithm 3 does.")
    full_replay: bool = option(False, "Replay K - 1 episodes, however many robots add new ones.")
    soft_labels: bool = option(False, "Learn the combined probabilities, and not the best action.")
    summed_loss: bool = option(False, "Sum the steps' losses, in place of their mean.")
    micro_batch: int = option(
        0, "Episodes that are in memory at once, for the same gradient. 0 means all.", minimum=0
    )

    def __post_init__(self) -> None:
        if self.batch_size > self.buffer_size:
            raise SettingError(
                f"'eam.batch_size' is {self.batch_size}, which a buffer of {self.buffer_size} "
                "never fills. Lower it, or raise 'eam.buffer_size'.",
                "eam.batch_size",
                "eam.buffer_size",
            )
        if self.robots > self.batch_size:
            raise SettingError(
                f"'eam.robots' is {self.robots}, and a batch holds {self.batch_size} episodes. "
                "Lower it, or raise 'eam.batch_size'.",
                "eam.robots",
                "eam.batch_size",
            )


class Eam(Method):
    """EAM, as in its paper.

    It averages the branches' logits when the auxiliary branch is confident. It trains that branch
    on pseudo-labels, for the new episode and for episodes replayed from a reservoir.
    """

    Settings = EamSettings
    uses_auxiliary = True
    settings: EamSettings

    def __init__(self, branches: Branches, settings: EamSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self._micro_batch = settings.micro_batch or settings.batch_size
        self._clear_state()

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        if not self.settings.frozen_branch:
            return CombinedLogits(auxiliary, True)
        if self.confident(auxiliary):
            return CombinedLogits((frozen + auxiliary) / 2, True)
        return CombinedLogits(frozen, False)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        sample = make_sample(self.branches, episode)
        self._load_samples(journal)
        new, updated = [*(self._samples[each] for each in self._waiting), sample], False
        complete = len(new) >= self.settings.robots
        if self.settings.store_first:
            self._store(sample, complete)
        if complete and len(self._reservoir.ids) >= (size := self.settings.batch_size):
            earlier = self._reservoir.draw(
                max(size - (1 if self.settings.full_replay else len(new)), 0)
            )
            updated = self.update([*new, *(self._samples[each] for each in earlier)])
        if not self.settings.store_first:
            self._store(sample, complete)
        return updated

    def _store(self, sample: Sample, is_last_robots: bool) -> None:
        self._samples[sample.episode.id] = sample
        self._waiting.append(sample.episode.id)
        while is_last_robots and self._waiting:
            self._reservoir.offer(self._waiting.pop(0))

    def kept_episodes(self) -> Sequence[str]:
        return (*self._reservoir.ids, *self._waiting)

    def state(self) -> MethodState:
        values = {"reservoir": self._reservoir.state(), "waiting": list(self._waiting)}
        return MethodState(values, self.optimiser.tensors())

    def restore(self, state: MethodState) -> None:
        self._clear_state()
        self._reservoir.restore(state.values["reservoir"])
        self._waiting += state.values.get("waiting", ())
        self.optimiser.restore(state.tensors)

    def reset(self) -> None:
        super().reset()
        self._clear_state()

    def _clear_state(self) -> None:
        settings = self.settings
        self._reservoir = Reservoir(settings.buffer_size, self.seed, settings.horizon)
        self._waiting: list[str] = []  # for the other robots' episodes
        self._samples: dict[str, Sample] = {}
        self.optimiser = Optimiser(
            self.branches.adaptable, settings.learning_rate, "eam.learning_rate"
        )

    def confident(self, logits: Tensor) -> Tensor:
        """Return whether the entropy is below the threshold, for each row of [..., actions]."""
        valid = (logits != -math.inf).sum(-1).clamp(min=1)
        valid = torch.full_like(valid, self.settings.actions) if self.settings.actions else valid
        entropy: Tensor = torch.special.entr(logits.softmax(-1)).sum(-1)
        return entropy < self.settings.entropy_threshold * valid.double().log()

    def _load_samples(self, journal: Mapping[str, Episode]) -> None:
        samples = {}
        for episode_id in self.kept_episodes():
            if episode_id in journal:
                try:
                    known = self._samples.get(episode_id)
                    samples[episode_id] = known or make_sample(self.branches, journal[episode_id])
                except InputError as error:
                    _log.warning("Episode %s leaves the reservoir. %s", episode_id, error)
        self._reservoir.ids = [each for each in self._reservoir.ids if each in samples]
        self._waiting, self._samples = [each for each in self._waiting if each in samples], samples

    def update(self, batch: Sequence[Sample]) -> bool:
        """Take one optimiser step, in smaller micro-batches if the GPU runs out of memory."""
        while True:
            parts = [
                batch[i : i + self._micro_batch] for i in range(0, len(batch), self._micro_batch)
            ]
            try:
                return self._descend(parts)
            except torch.OutOfMemoryError:
                pass  # leaving this clause frees the failed attempt's tensors
            release_gpu_memory()
            if len(parts[0]) == 1:
                raise InputError(
                    "The GPU's memory does not hold the update of one episode. Turn 'light' on."
                )
            self._micro_batch = len(parts[0]) // 2
            _log.warning(
                "The GPU's memory is short, so eam.micro_batch is now %d.", self._micro_batch
            )

    def _descend(self, parts: Sequence[Sequence[Sample]]) -> bool:
        passing = list(map(self.passing_steps, parts))
        counts = [sum(map(sum, each)) for each in passing]
        total = 1 if self.settings.summed_loss else sum(counts)
        if any(counts):
            loss = self.optimiser.descend_in_parts(
                self._loss(part, wanted) * (count / total)
                for part, wanted, count in zip(parts, passing, counts, strict=True)
                if count
            )
            self.note_loss(loss)
        return any(counts)

    @torch.no_grad()
    def passing_steps(self, samples: Sequence[Sample]) -> list[list[bool]]:
        """Return, for each step of each episode, whether it passes the entropy gate."""
        if self.settings.frozen_branch:
            judged = as_table([each.frozen_logits for each in samples])
        else:
            judged = auxiliary_logits(self.branches, samples)
        rows = self.confident(judged).cpu().split([len(each.steps) for each in samples])
        return [row.tolist() for row in rows]

    def _loss(self, samples: Sequence[Sample], passing: Sequence[Sequence[bool]]) -> Tensor:
        auxiliary = auxiliary_logits(self.branches, samples, passing)
        combined = own = auxiliary.detach()
        if self.settings.frozen_branch:
            frozen = as_table([chosen_steps([each.frozen_logits for each in samples], passing)])
            combined = torch.where(self.confident(own)[:, None], (frozen + own) / 2, frozen)
        if self.settings.soft_labels:
            logs = auxiliary.log_softmax(1).masked_fill(auxiliary == -math.inf, 0)
            return -(combined.softmax(1) * logs).sum(1).mean()
        return functional.cross_entropy(auxiliary, combined.argmax(1))
