"""The adapter's logic: training on the journal, and publishing weights."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from vln_tta_ros.adaptation.method import MethodState
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.learning import Acknowledgement, Verdict, Weights
from vln_tta_ros.inference.device import limit_gpu_memory, release_gpu_memory
from vln_tta_ros.policies.tensors import to_arrays, to_tensors
from vln_tta_ros.runtime.adaptive_model import AdaptiveModel
from vln_tta_ros.runtime.resume import resume
from vln_tta_ros.runtime.settings import AdapterSettings
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Entry, Journal
from vln_tta_ros.storage.node_stats import NodeStats
from vln_tta_ros.storage.weights import Manifest

_UNDONE = "The update left weights that are not finite, and was undone."
_ROUNDS_BETWEEN_COMMITS = 20
_log = logging.getLogger(__name__)


class _EpisodesById(Mapping[str, Episode]):
    """Reads a bag only when its episode is asked for."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = {entry.episode_id: entry for entry in entries}

    def __getitem__(self, episode_id: str) -> Episode:
        return _checked(self._entries[episode_id].read())

    def __contains__(self, episode_id: object) -> bool:
        return episode_id in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


class Learner:
    """Trains the auxiliary branch on each new episode and verdict, and commits the result.

    It holds its folder's lock until `close`. It is not thread-safe.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        self.settings = options.build(AdapterSettings, values)
        self.model = AdaptiveModel(self.settings, values)
        limit_gpu_memory(self.model.branches.frozen.device, self.settings.gpu_share)
        self.journal = Journal(self.model.state_folder)
        self.stats = NodeStats(self.model.state_folder, f"adapter {self.model.encoder}")
        self._cursor = self._labels = self._uncommitted = self._committed_version = 0
        self._idle: dict[str, MethodState] = {}  # of methods that are not in use in this run
        self._idle_episodes: list[str] = []
        self._unpublished = 0.0  # updates that no navigator has; infinite if they cannot wait
        self._verdicts: deque[tuple[str, Verdict, str]] = deque()  # until their weights are out
        self._mid_update, self._study_error = False, ""
        self.model.store.lock()
        try:
            self._resume()
        except BaseException:
            self.model.store.unlock()
            raise

    @property
    def weights(self) -> Weights:
        return self.model.weights

    def catch_up(self, stopping: Callable[[], bool] = lambda: False) -> Iterator[Acknowledgement]:
        """Learn from all new episodes. With a backlog, weights go out only at each commit.

        After an `OSError`, call it again: it carries on with what could not be written.
        """
        if self._verdicts:
            yield from self._publish_and_acknowledge()
        if offered := self.model.next_policy():
            with suppress(OSError):  # as after a crash, the episodes since the last are redone
                self._commit()
            self.model.take(*offered)
            self._resume()
        labels = self.journal.labels()  # first, so that their episodes are among the entries
        entries = self.journal.entries(self.model.encoder)
        episodes, waiting = _EpisodesById(entries), [e for e in entries if e.number > self._cursor]
        while waiting and not stopping():
            count = max(self.settings.commit_every - self._uncommitted, 1)
            batch, waiting = waiting[:count], waiting[count:]
            for entry in batch:
                if not stopping():
                    self._verdicts.append((entry.episode_id, *self._learn(entry, episodes)))
            release_gpu_memory()
            yield from self._publish_and_acknowledge()
        while self._labels < len(labels) and not stopping():
            self._learn_from_feedback(
                [e for e in entries if e.number == labels[self._labels]], episodes
            )
        self._publish(self.settings.publish_every)

    def study(self) -> bool:
        """Run a round of study, if one is due and the robot is idle. Return whether it did."""
        chain = self.model.method_chain
        try:
            done, due = chain.study_progress()
            is_due = done < due and self.settings.study_share > 0
            if is_due := is_due and not activity.is_busy(self.model.state_folder):
                self._mid_update, done = True, done + 1
                self._keep_or_revert(chain.study())
        except InputError as error:
            if self._study_error != str(error):
                _log.warning("The study waits. %s", error)
            self._study_error, self._mid_update = str(error), False
            self._keep_or_revert(False)
            return False
        self._mid_update, self._uncommitted = False, self._uncommitted + is_due
        self.stats.set(study_done=done, study_due=due)
        if is_due and (done == due or done % _ROUNDS_BETWEEN_COMMITS == 0):
            self._commit()
        return is_due

    def reset(self) -> list[Acknowledgement]:
        """Publish the policy's own weights as a new version. No earlier episode trains again."""
        self.model.method_chain.reset()
        self._idle, self._idle_episodes, self._unpublished = {}, [], math.inf
        waiting = [e for e in self.journal.entries(self.model.encoder) if e.number > self._cursor]
        self._cursor = max((entry.number for entry in waiting), default=self._cursor)
        self._labels = len(self.journal.labels())
        self._commit()
        skipped = Verdict.SKIPPED, "It came before a reset.", self.weights
        return [Acknowledgement(entry.episode_id, *skipped) for entry in waiting]

    def close(self) -> None:
        try:
            # Half an update is never committed: the next start redoes it from the journal.
            changed = self._uncommitted or self.weights.version > self._committed_version
            if changed and not self._mid_update:
                self._commit()
        finally:
            self.model.store.unlock()

    def _learn(self, entry: Entry, episodes: Mapping[str, Episode]) -> tuple[Verdict, str]:
        self._mid_update = True
        try:
            episode = _checked(entry.read(self.weights.policy_checksum))
            if not episode.ending.complete:
                verdict = Verdict.SKIPPED, f"It ended as {episode.ending.name}."
            elif self.model.method_chain.after_episode(episode, episodes):
                verdict = Verdict.UPDATED, ""
            else:
                verdict = Verdict.SKIPPED, "The method made no update."
        except InputError as error:
            _log.warning("Episode %s is rejected. %s", entry.episode_id, error)
            verdict = Verdict.REJECTED, str(error)
        if not self._keep_or_revert(verdict[0] is Verdict.UPDATED):
            verdict = Verdict.REJECTED, _UNDONE
        self._cursor, self._uncommitted = entry.number, self._uncommitted + 1
        self._mid_update = False
        return verdict

    def _learn_from_feedback(self, labelled: list[Entry], episodes: Mapping[str, Episode]) -> None:
        """Train on one verdict. `labelled` is empty if the episode is gone, or of another kind."""
        self._mid_update = True
        for entry in labelled:
            changed = False
            try:
                episode, learn = _checked(entry.read()), self.model.method_chain.after_feedback
                changed = episode.ending.complete and learn(episode, entry.success(), episodes)
            except InputError as error:
                _log.warning("The feedback on %s is not used. %s", entry.episode_id, error)
            self._keep_or_revert(changed)
        self._labels, self._uncommitted = self._labels + 1, self._uncommitted + 1
        self._mid_update = False

    def _keep_or_revert(self, changed: bool) -> bool:
        """Undo non-finite weights, which even a failed method may leave. Return False if it did."""
        if not self.model.branches.is_finite():
            _log.warning(_UNDONE)
            self.model.revert()
            self.stats.note_rollback(_UNDONE)
            return False
        self._unpublished += changed
        self.stats.add(updates=changed)
        return True

    def _publish_and_acknowledge(self) -> Iterator[Acknowledgement]:
        self._publish(self.settings.publish_every)
        if self._uncommitted >= self.settings.commit_every:
            self._commit()
        while self._verdicts:
            yield Acknowledgement(*self._verdicts.popleft(), self.weights)

    def _publish(self, after_updates: int = 1) -> None:
        if self._unpublished >= after_updates:
            self.stats.save()
            model, after = self.model, max(self.weights.version, self._committed_version)
            arrays = to_arrays(model.branches.adaptable)
            model.weights = model.store.write_weights(arrays, self.weights.policy_checksum, after)
            self._unpublished = 0

    def _commit(self) -> None:
        self._publish()
        methods = self.model.method_chain.methods
        states = self._idle | {name: method.state() for name, method in methods.items()}
        kept = [each for method in methods.values() for each in method.kept_episodes()]
        manifest = Manifest(
            self.weights,
            self._cursor,
            list(dict.fromkeys(kept + self._idle_episodes)),
            {name: state.values for name, state in states.items() if state.values or state.tensors},
            labels=self._labels,
        )
        tensors = {
            f"{n}/{key}": t for n, state in states.items() for key, t in state.tensors.items()
        }
        self.model.store.commit(manifest, to_arrays(tensors))
        self._uncommitted, self._committed_version = 0, self.weights.version

    def _resume(self) -> None:
        model = self.model
        model.method_chain.on_rollback = self.stats.note_rollback
        manifest, arrays, damage = resume(model)
        tensors = to_tensors(arrays)
        for name, values in manifest.methods.items():
            start = f"{name}/"
            own = {k.removeprefix(start): t for k, t in tensors.items() if k.startswith(start)}
            if name in model.method_chain.methods:
                model.method_chain.methods[name].restore(MethodState(values, own))
            else:
                self._idle[name] = MethodState(values, own)
                self._idle_episodes = list(manifest.kept_episodes)
        self._labels = min(manifest.labels, len(self.journal.labels()))
        self._cursor, self._committed_version = manifest.cursor, manifest.weights.version
        # Navigators may hold a later version, from before a crash or of another policy.
        self._unpublished = math.inf if model.store.newest_version() > self.weights.version else 0
        if damage:
            _log.warning(damage)
            self.stats.note_rollback(damage)
            self._unpublished = math.inf
            self._commit()


def _checked(episode: Episode) -> Episode:
    """Refuse an episode with NaN, which would spoil every batch that replays it."""
    for step in episode.steps:
        step.observation.check()
        if step.observation.views is not None:
            step.observation.views.check()
    return episode
