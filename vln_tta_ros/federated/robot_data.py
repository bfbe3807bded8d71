"""A federated client's data on a robot: its state folder."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.policies.config import copy_speaker, policy_checksum
from vln_tta_ros.policies.folder import save_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Entry, Journal
from vln_tta_ros.storage.fleet.policy_store import PolicyStore, fleet_folder
from vln_tta_ros.training.actor_critic import Environment
from vln_tta_ros.training.demonstrations import Demonstration, recorded_demonstration

_POLL = 0.5
_log = logging.getLogger(__name__)


class RobotData:
    """Provides the episodes that an operator taught or confirmed, and stores new policies."""

    environment: Environment | None = None

    def __init__(self, state: Path, base: Path) -> None:
        self.folder, self._state, self._base = fleet_folder(state), state, base
        self._journal, self._policy_store = (
            Journal(state),
            PolicyStore(state, policy_checksum(base)),
        )
        self._demonstrations: dict[Entry, Demonstration | None] = {}
        self._deadline = math.inf

    def within(self, seconds: float) -> "RobotData":
        """Set the seconds after which the present request is useless."""
        self._deadline = time.monotonic() + seconds
        return self

    def demonstrations(self, policy: Policy) -> Sequence[Demonstration]:
        entries = filter(_is_success, self._journal.entries(policy.config.view_encoder))
        known = self._demonstrations
        self._demonstrations = {
            e: known[e] if e in known else _demonstration(policy, e) for e in entries
        }
        return list(filter(None, self._demonstrations.values()))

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

        if folder := self._policy_store.add(write):
            _log.info("The policy of round %d is in %s, for the next episode.", done, folder)


def _is_success(entry: Entry) -> bool:
    try:
        return entry.labelled and entry.success()
    except InputError as error:
        _log.warning("Episode %s is not trained on. %s", entry.episode_id, error)
        return False


def _demonstration(policy: Policy, entry: Entry) -> Demonstration | None:
    try:
        episode = entry.read()
        if episode.ending is not EndReason.STOPPED or not (episode.has_views and episode.steps):
            return None
        for step in episode.steps:
            policy.view_features(step.observation)
        return recorded_demonstration(policy, episode)
    except InputError as error:
        _log.warning("Episode %s is not trained on. %s", entry.episode_id, error)
        return None
