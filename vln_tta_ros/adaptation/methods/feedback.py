"""Learning from an operator: imitate a success, and make a failure's stop less likely."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.adaptation.reservoir import Reservoir
from vln_tta_ros.core.episode import EndReason, Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.training.demonstrations import UNLABELLED, Demonstration, recorded_demonstration

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeedbackSettings:
    """The settings `feedback.*`."""

    learning_rate: float = option(2e-5, "Adam's learning rate.", minimum=0)
    buffer_size: int = option(64, "Successes that are kept for replay.", minimum=1)
    batch_size: int = option(4, "Episodes in an update.", minimum=1)
    failure_weight: float = option(1.0, "Of a failure's stop, beside a success's step.", minimum=0)


class Feedback(Method):
    """Trains the auxiliary branch on an operator's verdicts, and replays earlier successes."""

    Settings = FeedbackSettings
    uses_auxiliary = has_teacher = True
    settings: FeedbackSettings

    def __init__(self, branches: Branches, settings: FeedbackSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self._clear_state()

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits((frozen + auxiliary) / 2, True)

    def after_feedback(
        self, episode: Episode, success: bool, journal: Mapping[str, Episode]
    ) -> bool:
        # An operator may think again about an episode.
        kept = self._successes
        kept.ids = [each for each in kept.ids if each in journal and each != episode.id]
        earlier = kept.draw(min(self.settings.batch_size - 1, len(kept.ids)))
        batch = [episode, *filter(None, (self._replayable(each, journal) for each in earlier))]
        policy = self.branches.auxiliary
        routes = [recorded_demonstration(policy, each) for each in batch]
        new, *replayed = policy.retrace([each.trace for each in routes])
        if success:
            losses = _imitation_losses(routes[0], new)
        elif episode.ending is EndReason.STOPPED:
            losses = self._wrong_stop_losses(routes[0], new)
        else:
            losses = []
        for route, logits in zip(routes[1:], replayed, strict=True):
            losses += _imitation_losses(route, logits)
        if losses:
            self.note_loss(self._optimiser.descend(torch.stack(losses).mean()))
        if success:
            kept.offer(episode.id)
        return bool(losses)

    def kept_episodes(self) -> Sequence[str]:
        return tuple(self._successes.ids)

    def state(self) -> MethodState:
        return MethodState({"reservoir": self._successes.state()}, self._optimiser.tensors())

    def restore(self, state: MethodState) -> None:
        self._clear_state()
        self._successes.restore(state.values["reservoir"])
        self._optimiser.restore(state.tensors)

    def reset(self) -> None:
        super().reset()
        self._clear_state()

    def _clear_state(self) -> None:
        self._successes = Reservoir(self.settings.buffer_size, self.seed)
        self._optimiser = Optimiser(
            self.branches.adaptable, self.settings.learning_rate, "feedback.learning_rate"
        )

    def _replayable(self, episode_id: str, journal: Mapping[str, Episode]) -> Episode | None:
        try:
            episode = journal[episode_id]
            self.branches.frozen.trace(episode)
        except InputError as error:
            _log.warning("Episode %s is not replayed any more. %s", episode_id, error)
            self._successes.ids.remove(episode_id)
            return None
        return episode

    def _wrong_stop_losses(self, route: Demonstration, logits: list[Tensor]) -> list[Tensor]:
        """Penalise a failed episode's stop, the only action that is known to be wrong."""
        stop = route.trace.moves[-1]
        assert stop is not None, "the last step always has a move"
        others = torch.cat([logits[-1][:stop], logits[-1][stop + 1 :]])
        if not others.isfinite().any():
            return []
        return [self.settings.failure_weight * (logits[-1].logsumexp(0) - others.logsumexp(0))]


def _imitation_losses(route: Demonstration, logits: list[Tensor]) -> list[Tensor]:
    steps = zip(logits, route.labels, strict=True)
    return [-row.log_softmax(0)[label] for row, label in steps if label != UNLABELLED]
