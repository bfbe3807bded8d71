"""A robot's state folder, as its client sees it."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

from vln_tta_ros.core.episode import Ending
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.policies.config import copy_speaker, policy_checksum
from vln_tta_ros.policies.folder import save_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.journal import Entry, Journal
from vln_tta_ros.storage.policy_shelf import PolicyShelf, fleet_folder
from vln_tta_ros.training.actor_critic import Practice
from vln_tta_ros.training.lessons import Lesson, recorded_lesson

_POLL = 0.5
_log = logging.getLogger(__name__)


class RobotHome:
    """Its lessons are the episodes that an operator taught, or confirmed as a success."""

    practice: Practice | None = None

    def __init__(self, state: Path, base: Path) -> None:
        self.folder, self._state, self._base = fleet_folder(state), state, base
        self._journal, self._shelf = Journal(state), PolicyShelf(state, policy_checksum(base))
        self._lessons: dict[Entry, Lesson | None] = {}
        self._deadline = math.inf

    def within(self, seconds: float) -> "RobotHome":
        """For a request that is of no use after that time."""
        self._deadline = time.monotonic() + seconds
        return self

    def lessons(self, policy: Policy) -> Sequence[Lesson]:
        entries = filter(_is_success, self._journal.entries(policy.config.view_encoder))
        known = self._lessons
        self._lessons = {e: known[e] if e in known else _lesson(policy, e) for e in entries}
        return list(filter(None, self._lessons.values()))

    def pause(self) -> None:
        if activity.is_busy(self._state):
            _log.info("Training waits until the robot is idle.")
        while time.monotonic() < self._deadline:
            if not activity.is_busy(self._state):
                return
            time.sleep(_POLL)
        raise RunError("Its deadline has passed, as the robot was busy or training was slow.")

    def use(self, policy: Policy, done: int) -> None:
        def write(folder: Path) -> str:
            save_policy(policy, folder)
            copy_speaker(self._base, folder)
            return policy_checksum(folder)

        if folder := self._shelf.add(write):
            _log.info("The policy of round %d is in %s, for the next episode.", done, folder)


def _is_success(entry: Entry) -> bool:
    try:
        return entry.labelled and entry.success()
    except InputError as error:
        _log.warning("Episode %s is no lesson. %s", entry.episode_id, error)
        return False


def _lesson(policy: Policy, entry: Entry) -> Lesson | None:
    try:
        episode = entry.read()
        if episode.ending is not Ending.STOPPED or not episode.steps:
            return None
        for step in episode.steps:
            policy.view_features(step.observation)
        return recorded_lesson(policy, episode)
    except InputError as error:
        _log.warning("Episode %s is no lesson. %s", entry.episode_id, error)
        return None
