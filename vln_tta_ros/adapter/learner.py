"""The adapter's logic: training on the journal, and publishing weights."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.adaptation.method import MethodState
from vln_tta_ros.adapter.resume import resume
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.learning import Acknowledgement, Verdict, Weights
from vln_tta_ros.inference.device import limit_gpu_memory, release_gpu_memory
from vln_tta_ros.policies.tensors import to_arrays, to_tensors
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Entry, Journal
from vln_tta_ros.storage.node_stats import NodeStats
from vln_tta_ros.storage.weights import Arrays, Manifest

_UNDONE = "The update left weights that are not finite, and was undone."
_ROUNDS_BETWEEN_COMMITS = 20
_CACHED_ENTRIES = 1000
_log = logging.getLogger(__name__)


class _EpisodesById(Mapping[str, Episode]):
    """One encoder's episodes in the journal. A bag is read only when its episode is asked for."""

    def __init__(self, journal: Journal, encoder: str) -> None:
        self._journal = journal
        self._encoder = encoder
        self._found: dict[str, Entry] = {}  # a reservoir asks for the same ones every time

    def __getitem__(self, episode_id: str) -> Episode:
        if episode_id not in self:
            raise KeyError(episode_id)
        return _checked(self._found[episode_id].read())

    def __contains__(self, episode_id: object) -> bool:
        name = str(episode_id)
        if name in self._found and self._found[name].path.exists():
            return True
        if len(self._found) > _CACHED_ENTRIES:
            self._found.clear()
        own = [each for each in self._journal.with_id(name) if each.encoder == self._encoder]
        if own:
            self._found[name] = own[-1]
        return bool(own)

    def __iter__(self) -> Iterator[str]:
        return iter({each.episode_id: None for each in self._journal.after(0, self._encoder)})

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Learner:
    """Trains the auxiliary branch on each new episode and verdict, and commits the result.

    It holds its folder's lock until `close`. It is not thread-safe.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        self.settings = options.build(AdapterSettings, values)
        self.model = AdaptiveModel(self.settings, values)
        limit_gpu_memory(self.model.branches.frozen.device, self.settings.gpu_share)
        self.journal = Journal(self.model.state_folder)
        self.episodes = _EpisodesById(self.journal, self.model.encoder)
        self.stats = NodeStats(self.model.state_folder, f"adapter {self.model.encoder}")
        self._cursor = 0  # the number of the last episode that was learnt from
        self._labels = 0  # how many verdicts were learnt from
        self._last_label = 0
        self._uncommitted = 0
        self._committed_version = 0
        self._idle: dict[str, MethodState] = {}  # of methods that are not in use in this run
        self._idle_episodes: list[str] = []
        self._unpublished = 0.0  # updates that no navigator has; infinite if they cannot wait
        self._verdicts: deque[tuple[str, Verdict, str]] = deque()  # until their weights are out
        self._mid_update = False
        self._study_error = ""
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
        labels = self._read_labels()  # first, so that their episodes are among the entries
        waiting = self.journal.after(self._cursor, self.model.encoder)
        while waiting and not stopping():
            count = max(self.settings.commit_every - self._uncommitted, 1)
            batch = waiting[:count]
            waiting = waiting[count:]
            for entry in batch:
                if not stopping():
                    self._verdicts.append((entry.episode_id, *self._learn(entry)))
            release_gpu_memory()
            yield from self._publish_and_acknowledge()
        # Without a method that learns from them, the verdicts wait for one.
        chain = self.model.method_chain
        while self._labels < len(labels) and chain.takes_feedback and not stopping():
            self._learn_from_feedback(labels[self._labels])
        self._publish(self.settings.publish_every)

    def study(self) -> bool:
        """Run a round of study, if one is due and the robot is idle. Return whether it did."""
        chain = self.model.method_chain
        try:
            done, due = chain.idle_progress()
            is_due = done < due and self.settings.study_share > 0
            is_due = is_due and not activity.is_busy(self.model.state_folder)
            if is_due:
                self._mid_update = True
                done += 1
                self._keep_or_revert(chain.on_idle())
        except InputError as error:
            if self._study_error != str(error):
                _log.warning("The study waits. %s", error)
            self._study_error = str(error)
            self._mid_update = False
            self._keep_or_revert(False)
            return False
        self._mid_update = False
        self._uncommitted += is_due
        self.stats.set(study_done=done, study_due=due)
        if is_due and (done == due or done % _ROUNDS_BETWEEN_COMMITS == 0):
            self._commit()
        return is_due

    def reset(self) -> list[Acknowledgement]:
        """Publish the policy's own weights as a new version. No earlier episode trains again."""
        self.model.method_chain.reset()
        self._idle = {}
        self._idle_episodes = []
        self._unpublished = math.inf
        waiting = self.journal.after(self._cursor, self.model.encoder)
        self._cursor = max((entry.number for entry in waiting), default=self._cursor)
        labels = self.journal.labels()
        self._labels = len(labels)
        self._last_label = labels[-1] if labels else 0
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

    def _learn(self, entry: Entry) -> tuple[Verdict, str]:
        self._mid_update = True
        try:
            episode = _checked(entry.read(self.weights.policy_checksum))
            if not episode.ending.complete:
                verdict = Verdict.SKIPPED, f"It ended as {episode.ending.name}."
            elif not episode.has_views:
                verdict = Verdict.SKIPPED, "No policy took part in it."
            elif self.model.method_chain.after_episode(episode, self.episodes):
                verdict = Verdict.UPDATED, ""
            else:
                verdict = Verdict.SKIPPED, "The method made no update."
        except InputError as error:
            _log.warning("Episode %s is rejected. %s", entry.episode_id, error)
            verdict = Verdict.REJECTED, str(error)
        if not self._keep_or_revert(verdict[0] is Verdict.UPDATED):
            verdict = Verdict.REJECTED, _UNDONE
        self._cursor = entry.number
        self._uncommitted += 1
        self._mid_update = False
        return verdict

    def _read_labels(self) -> list[int]:
        """Return the verdicts' episodes. If the journal has begun anew, so does the count."""
        labels = self.journal.labels()
        if self._last_label and labels[self._labels - 1 : self._labels] != [self._last_label]:
            self._labels = self._last_label = 0
        return labels

    def _learn_from_feedback(self, number: int) -> None:
        """Train on one verdict, unless its episode is gone, or of another kind of features."""
        self._mid_update = True
        chain = self.model.method_chain
        for entry in self.journal.with_number(number):
            if entry.encoder != self.model.encoder:
                continue
            changed = False
            try:
                episode = _checked(entry.read())
                if episode.ending.complete and episode.has_views:
                    changed = chain.after_feedback(episode, entry.success(), self.episodes)
            except InputError as error:
                _log.warning("The feedback on %s is not used. %s", entry.episode_id, error)
            if self._keep_or_revert(changed) and changed:
                self._unpublished = math.inf  # an operator expects it to count at once
        if chain.takes_feedback:  # and else the verdict waits for the failed method's repair
            self._labels += 1
            self._last_label = number
        self._uncommitted += 1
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
            model = self.model
            after = max(self.weights.version, self._committed_version)
            arrays = to_arrays(model.branches.adaptable)
            model.weights = model.store.write_weights(arrays, self.weights.policy_checksum, after)
            self._unpublished = 0

    def _commit(self) -> None:
        self._publish()
        own, kept = self.model.method_chain.states()
        self._keep_states_of_failed_methods()
        states = self._idle | own
        manifest = Manifest(
            self.weights,
            self._cursor,
            list(dict.fromkeys(kept + self._idle_episodes)),
            {name: state.values for name, state in states.items() if state.values or state.tensors},
            labels=self._labels,
            last_label=self._last_label,
        )
        tensors = {
            f"{n}/{key}": t for n, state in states.items() for key, t in state.tensors.items()
        }
        self.model.store.commit(manifest, to_arrays(tensors))
        self._uncommitted = 0
        self._committed_version = self.weights.version

    def _keep_states_of_failed_methods(self) -> None:
        """Carry their last committed states on, for when they have been repaired."""
        failed = self.model.method_chain.failures.keys() - self._idle.keys()
        store = self.model.store
        with suppress(InputError):
            if failed and (manifest := store.manifest()) and self.model.fits(manifest.weights):
                stored = _method_states(manifest, store.read_tensors(manifest))
                self._idle |= {name: stored.get(name, MethodState()) for name in failed}
                self._idle_episodes = list(manifest.kept_episodes)

    def _resume(self) -> None:
        model = self.model
        model.method_chain.on_rollback = self.stats.note_rollback
        manifest, arrays, damage = resume(model)
        self._idle = {}
        for name, state in _method_states(manifest, arrays).items():
            if not model.method_chain.restore(name, state):
                self._idle[name] = state
                self._idle_episodes = list(manifest.kept_episodes)
        self._labels = manifest.labels
        self._last_label = manifest.last_label
        if not self._last_label:  # as in an earlier release's manifest
            self._labels = min(self._labels, len(self.journal.labels()))
        self._cursor = manifest.cursor
        self._committed_version = manifest.weights.version
        # Navigators may hold a later version, from before a crash or of another policy.
        self._unpublished = math.inf if model.store.newest_version() > self.weights.version else 0
        if damage:
            _log.warning(damage)
            self.stats.note_rollback(damage)
            self._unpublished = math.inf
            self._commit()


def _method_states(manifest: Manifest, arrays: Arrays) -> dict[str, MethodState]:
    stored = MethodState({}, to_tensors(arrays))
    return {
        n: MethodState(own, stored.tensors_under(f"{n}/")) for n, own in manifest.methods.items()
    }


def _checked(episode: Episode) -> Episode:
    """Refuse an episode with NaN, which would spoil every batch that replays it."""
    for step in episode.steps:
        step.observation.check()
        if step.observation.views is not None:
            step.observation.views.check()
    return episode
