"""Storing a route that a person has driven (teach-in)."""

import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.navigator.encoder_loading import load_policy_encoder
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.policies.config import policy_folder, read_config
from vln_tta_ros.storage.episodes.journal import Entry, Journal
from vln_tta_ros.storage.state import state_folder


class DemonstrationWriter:
    """Writes a demonstrated route to the journal as a labelled episode.

    It loads the encoder when it is built, so that nothing fails after the drive.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        self._settings = settings = options.build(NavigatorSettings, values)
        self._config = read_config(policy_folder(settings.policy))
        self._encoder = load_policy_encoder(replace(settings, approximate=False))
        self.state = state_folder(settings.state_dir)
        self._journal = Journal(self.state)
        self._journal.prepare()

    def write(self, text: str, route: Sequence[Observation]) -> Entry:
        if len(route) < 2:
            raise InputError("The robot has not left its place, so nothing is taught. Drive it.")
        route = list(map(self._encoded, route))
        started = time.time_ns()
        limit = len(route) if len(route) > self._config.max_steps else 0
        episode = Episode(
            f"{self._settings.robot_name or 'robot'}-taught-{uuid.uuid4().hex[:12]}",
            Instruction(text, max_steps=limit),
            tuple(_step(route, index, started) for index in range(len(route))),
            EndReason.STOPPED,
            "An operator drove this route, as teach-in.",
            self._config.view_encoder,
            started_ns=started,
        )
        self._journal.append(episode)
        entry = self._journal.label(episode.id, success=True)
        if not is_temporary(route[0].building):  # no pilot could find those places again
            buildings = Buildings(self.state, episode.encoder, self._settings.robot_name)
            buildings[episode.building].remember(episode)
        return entry

    def _encoded(self, seen: Observation) -> Observation:
        seen.check()
        if seen.panorama is None:
            return seen
        views = self._encoder.encode(seen.panorama, seen.pose.heading)
        views.check()
        return replace(seen, views=views, panorama=None)


def _step(route: Sequence[Observation], index: int, started_ns: int) -> Step:
    here, there = route[index], route[min(index + 1, len(route) - 1)]
    hops = tuple(each for each in here.candidates if each.place == there.place)
    decision = Decision(there.place, hops) if hops else Decision(STOP, stop=True)
    actions = (*(each.place for each in here.candidates), STOP)
    certain = tuple(float(each == decision.action) for each in actions)
    waypoint = Waypoint(decision, there.place, there.pose, here.frame, actions, certain, False, 0)
    return Step(here, waypoint, decision.action, Outcome.ARRIVED, there.place, started_ns + index)
