"""A federated client's data on a robot: its state folder."""

import hashlib
import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.federated.exam import examine
from vln_tta_ros.policies.config import copy_speaker, policy_checksum
from vln_tta_ros.policies.folder import load_policy, save_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Entry, Journal
from vln_tta_ros.storage.fleet.policy_store import PolicyStore, fleet_folder
from vln_tta_ros.storage.fleet.route_split import MOST_HELD_BACK, hold_back
from vln_tta_ros.training.actor_critic import Environment
from vln_tta_ros.training.demonstrations import Demonstration, recorded_demonstration

_POLL = 0.5
_log = logging.getLogger(__name__)


class RobotData:
    """Provides the episodes that an operator taught or confirmed, and stores new policies.

    Some routes are held back from training. A new policy must do no worse on them.
    """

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
        return self._divide(policy)[0]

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

        if reason := self._objection(policy):
            _log.warning("The policy of round %d is not installed. %s", done, reason)
        elif folder := self._policy_store.add(write):
            _log.info("The policy of round %d is in %s, for the next episode.", done, folder)

    def _objection(self, policy: Policy) -> str:
        """Return why this policy may not replace the one in force, or ''."""
        held_back = self._divide(policy)[1][-MOST_HELD_BACK:]
        if not held_back:
            return "This robot has no held-back route to try it on. Teach it more routes."
        new = examine(policy, held_back)
        old = examine(self._policy_in_force().to(policy.device), held_back)
        if new.is_no_worse_than(old):
            return ""
        return f"On this robot's held-back routes it has {new}. The one in force has {old}."

    def _policy_in_force(self) -> Policy:
        try:
            return load_policy(self._policy_store.in_force() or self._base)
        except InputError:  # the navigator does not use a damaged one either
            return load_policy(self._base)

    def _divide(self, policy: Policy) -> tuple[list[Demonstration], list[Demonstration]]:
        """Return the episodes to train on, and those that are held back, oldest first."""
        entries = filter(_is_success, self._journal.entries(policy.config.view_encoder))
        known = self._demonstrations
        self._demonstrations = {
            e: known[e] if e in known else _demonstration(policy, e) for e in entries
        }
        routes = [(_route_key(each), each) for each in self._demonstrations.values() if each]
        held = hold_back(self.folder, (key for key, _ in routes))
        trained = [each for key, each in routes if key not in held]
        return trained, [each for key, each in routes if key in held]


def _route_key(demonstration: Demonstration) -> str:
    """Return a key that all drives between the same two places share, whatever their words."""
    situations = demonstration.trace.situations
    first, last = situations[0].observation, situations[-1].observation
    return hashlib.sha256(f"{first.building}/{first.place}/{last.place}".encode()).hexdigest()[:16]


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
