"""The navigator's logic: following an instruction with a body, and recording the episode."""

import logging
import math
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.errors import InputError, VlnTtaError, describe_error
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.core.matches import Assessment, Location
from vln_tta_ros.core.observation import PRECOMPUTED, Observation, Pose, ViewFeatures
from vln_tta_ros.core.protocols import Body, Cancelled, TouringBody, receive
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.navigator.encoder_loading import (
    DEMO_POLICY_WARNING,
    NO_ENCODER,
    expects_panoramas,
    load_policy_encoder,
    warm_up,
)
from vln_tta_ros.navigator.episode_runner import EpisodeRunner
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.navigator.step_learning import restore_step_learning, save_step_learning
from vln_tta_ros.navigator.tour import Renewal, Tour, TourProgress
from vln_tta_ros.perception.encoders.captioner import Captioner
from vln_tta_ros.perception.encoders.image_text import ImageTextEncoder
from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder
from vln_tta_ros.policies.config import DEMO_POLICY, policy_folder
from vln_tta_ros.storage import activity, files
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.node_stats import NodeStats
from vln_tta_ros.storage.weights import cursors, kept_episodes

_FAILED_MOVES = (Outcome.BLOCKED, Outcome.REJECTED)
_REMEMBERED_WARNINGS = 1000
_ID_BYTES = 200  # of a robot's name in a bag's, which has more around it
_log = logging.getLogger(__name__)


class Agent:
    """Runs episodes: it encodes each observation, decides, and sends waypoints to a body."""

    def __init__(
        self, values: Mapping[str, object], clock: Callable[[], int] = time.time_ns
    ) -> None:
        self.settings = options.build(NavigatorSettings, values)
        self.model = AdaptiveModel(self.settings, values)
        self._clock = clock
        self._warned: set[str] = set()
        self._encoder: ViewEncoder | None = None
        self.assessment = Assessment(0.0)
        """Of the last episode's end."""
        self.location: Location | None = None
        """Where the last episode ended."""
        self.on_captions: Callable[[ViewFeatures], None] = lambda views: None
        """Hears of the captions of each panorama that is encoded."""
        if self.model.goal_search:
            self.model.goal_search.embed_phrase = self.embed_phrase
        if self.settings.encoder_weights and self.settings.encoder != NO_ENCODER:
            self._view_encoder()
        self._journal = Journal(self.model.state_folder)
        self._journal.prepare()
        self.stats = NodeStats(self.model.state_folder, f"navigator {self.settings.robot_name}")
        self._resume()

    def prepare_encoder(self) -> None:
        """Load and warm the view encoder now, so that the first instruction need not."""
        if not expects_panoramas(self.settings, self.model.encoder):
            return
        try:
            encoder = self._view_encoder()
        except InputError as error:
            raise InputError(f"{error} If the body sends features, set encoder to none.") from error
        if policy_folder(self.settings.policy) == DEMO_POLICY:
            _log.warning(DEMO_POLICY_WARNING)
        if not isinstance(encoder, Captioner):  # which would take minutes
            _log.info("The view encoder is ready. Its first run took %.1f s.", warm_up(encoder))

    def adopt(self, weights: Weights) -> None:
        """Swap the auxiliary branch's weights. Call it only between episodes."""
        self._take_fleet_policy()
        if self.model.method_chain.uses_auxiliary and not self.model.is_out_of_step(weights):
            self.model.adopt(weights)

    def follow(
        self,
        instruction: Instruction,
        body: Body,
        confirm: Callable[[Assessment], None] = lambda assessment: None,
    ) -> Episode:
        """Run one episode. However it ends, it is in the journal before the body is told.

        If recall chooses the end at once, `confirm` may raise `Cancelled` before anything moves.
        """
        with activity.busy(self.model.state_folder):
            self._take_fleet_policy()
            self._check_memory()
            return self._follow(instruction, body, confirm)

    def tour(
        self,
        body: TouringBody,
        renewal: Renewal | None = None,
        report: Callable[[TourProgress], None] = lambda progress: None,
    ) -> tuple[Episode, TourProgress]:
        """Run a tour. Return its last episode, which has no steps and is not journalled."""
        tour = Tour(body, self.place_memory(), self._encode_observation, self._clock)
        with activity.busy(self.model.state_folder):
            self._check_memory()
            ending, message = EndReason.STOPPED, ""
            try:
                tour.run(renewal, report)
            except Exception as error:  # whatever went wrong, a moving body must hear of the end
                ending, message = ending_of(error, tour.episode_id)
            body.end(episode := Episode(tour.episode_id, Instruction(""), (), ending, message))
        return episode, tour.progress

    def note_location(self, building: str, pose: Pose) -> None:
        self.location = Location(building, *pose.position[:2], wrap(math.pi / 2 - pose.heading))

    def place_memory(self) -> PlaceMemory:
        """Return the memory of places, even if no method uses it."""
        model, robot = self.model, self.settings.robot_name
        return model.memory or PlaceMemory(model.state_folder, model.encoder, robot)

    def embed_phrase(self, text: str) -> NDArray[np.float32] | None:
        """Return a phrase's image-text vector, if the view encoder is loaded and makes them."""
        encoder = self._encoder
        return encoder.embed_phrase(text) if isinstance(encoder, ImageTextEncoder) else None

    def unknown_words(self, text: str, is_goal: bool) -> list[str]:
        if is_goal and self.model.goal_search:
            return self.model.goal_search.unknown_words(text)
        return self.model.instruction_checker.words_not_known(text)

    def _take_fleet_policy(self) -> None:
        if offered := self.model.next_policy():
            self.model.take(*offered)
            self._resume()

    def _resume(self) -> None:
        self.model.method_chain.on_rollback = self.stats.note_rollback
        try:
            manifest = self.model.store.manifest()
            if manifest and self.model.fits(manifest.weights):
                self.adopt(manifest.weights)
        except InputError as error:
            _log.warning("Starting from the policy's own weights. %s", error)
        if self.model.method_chain.learns_during_episodes:
            restore_step_learning(self.model, self.settings.robot_name)

    def _follow(
        self, instruction: Instruction, body: Body, confirm: Callable[[Assessment], None]
    ) -> Episode:
        robot = files.shortened(self.settings.robot_name or "robot", _ID_BYTES)
        episode = Episode(
            f"{robot}-{uuid.uuid4().hex[:12]}",
            instruction,
            (),
            EndReason.FAULT,
            encoder=self.model.encoder,
            policy_checksum=self.model.weights.policy_checksum,
            started_ns=self._clock(),
        )
        steps: list[Step] = []
        try:
            body.send(BodyRequest(episode.id, 0))
            answer, reduced = receive(body), self.settings.policy_precision == "auto"
            runner = EpisodeRunner(self.model, instruction, self.stats, reduced)
            ending, message = self._run_steps(episode.id, runner, answer, body, steps, confirm)
            if obstruction := _obstruction(steps):
                ending, message = EndReason.BLOCKED, obstruction
            if self.model.method_chain.needs_adapter:
                episode = replace(episode, activations=runner.branch_runner.activations())
            message = f"{message} {self.model.instruction_checker.remarks(instruction)}".strip()
        except Exception as error:  # whatever went wrong, a moving body must hear of the end
            ending, message = ending_of(error, episode.id)
        episode = replace(episode, steps=tuple(steps), ending=ending, message=message)
        self.assessment = self.model.method_chain.assessment() or Assessment(
            self.model.calibration.of_policy([step.proposed for step in steps])
        )
        if steps:
            self.note_location(steps[-1].observation.building, steps[-1].proposed.pose)
        self._remember(episode)  # first, as the adapter may use its places at once
        episode = self._write(episode)
        body.end(episode)
        self._after_episode(episode)
        return episode

    def _run_steps(
        self,
        episode_id: str,
        runner: EpisodeRunner,
        answer: BodyResponse,
        body: Body,
        steps: list[Step],
        confirm: Callable[[Assessment], None],
    ) -> tuple[EndReason, str]:
        while not runner.exhausted:
            observation = self._encode_observation(answer.observation)
            step_context = runner.decide(observation, unchecked=not body.drives)
            decision = step_context.waypoint.decision
            if not steps and (assessment := self.model.method_chain.assessment()):
                confirm(assessment)
            # The step stands as cancelled unless the body answers.
            steps.append(
                Step(observation, step_context.waypoint, "", Outcome.CANCELLED, "", self._clock())
            )
            body.send(BodyRequest(episode_id, len(steps), step_context.waypoint))
            self.model.method_chain.after_step(step_context)
            if not body.drives:
                return EndReason.UNCHECKED, "There is no body, so the one waypoint is unchecked."
            steps[-1] = replace(steps[-1], executed=decision.action)
            answer = receive(body)
            steps[-1] = replace(steps[-1], outcome=answer.outcome, reached=answer.observation.place)
            if answer.outcome is Outcome.REJECTED:
                steps[-1] = replace(steps[-1], executed="")
            if decision.stop:
                if runner.exhausted:
                    break
                return EndReason.STOPPED, ""
            runner.record(decision.action, answer.outcome)
        return EndReason.STEP_LIMIT, "The policy did not stop within its limit of steps."

    def _encode_observation(self, observation: Observation) -> Observation:
        observation.check()
        views, wanted = observation.views, self.model.encoder
        if views is None:
            if observation.panorama is None:
                raise InputError(
                    f"The observation at '{observation.place}' has neither a panorama nor view "
                    "features. Fill one of them."
                )
            views = self._view_encoder().encode(observation.panorama, observation.pose.heading)
            if views.captions:
                self.on_captions(views)
        views.check()
        if PRECOMPUTED in (views.encoder, wanted):
            self.warn_once("It cannot be checked that these are the features the policy expects.")
        return replace(observation, views=views, panorama=None)

    def _view_encoder(self) -> ViewEncoder:
        # A benchmark on precomputed features never needs it, and so downloads nothing.
        if self._encoder is None:
            self._encoder = load_policy_encoder(self.settings)
        return self._encoder

    def _check_memory(self) -> None:
        """Set a damaged place memory aside now, before it can fail an episode."""
        try:
            if self.model.memory:
                self.model.memory.refresh()
        except (OSError, InputError) as error:
            self.warn_once(describe_error(error))

    def _remember(self, episode: Episode) -> None:
        # A fault may come of what was seen, and a stand-in body has no places.
        if self.model.memory and episode.ending not in (EndReason.FAULT, EndReason.UNCHECKED):
            try:
                self.model.memory.remember(episode)
            except (OSError, InputError) as error:
                self.warn_once(f"The places cannot be remembered. {error}")

    def _write(self, episode: Episode) -> Episode:
        try:
            self._journal.append(episode)
        except Exception as error:  # the body must hear of the end all the same
            message = f"The episode cannot be written to the journal: {error}. Check the disk."
            return replace(episode, ending=EndReason.FAULT, message=message)
        return episode

    def _after_episode(self, episode: Episode) -> None:
        try:
            self.model.method_chain.end_episode(episode)
            if self.model.method_chain.learns_during_episodes:
                save_step_learning(self.model, self.settings.robot_name)
        except (InputError, OSError) as error:
            self.warn_once(describe_error(error))
        self.stats.add(episodes=1)
        self.stats.save()
        cap, state = int(self.settings.journal_cap_mb * 1e6), self.model.state_folder
        try:
            if not self._journal.trim(cap, lambda: kept_episodes(state), self._learnt_up_to):
                self.warn_once("The episodes that must be kept exceed journal_cap_mb. Raise it.")
        except (OSError, InputError) as error:
            self.warn_once(f"The journal cannot be trimmed to its cap. {error}")

    def _learnt_up_to(self) -> dict[str, int]:
        """Return the adapter's cursor, if episodes wait for one. In lockstep they never wait."""
        if self.settings.lockstep or not self.model.method_chain.needs_adapter:
            return {}
        return {
            self.model.encoder: cursors(self.model.state_folder).get(
                self.model.store.folder.name, 0
            )
        }

    def warn_once(self, message: str) -> None:
        if len(self._warned) > _REMEMBERED_WARNINGS:  # some name a version or an episode
            self._warned.clear()
        if message not in self._warned:
            self._warned.add(message)
            _log.warning(message)


def ending_of(error: Exception, episode_id: str) -> tuple[EndReason, str]:
    if isinstance(error, Cancelled):
        return error.ending, str(error)
    if isinstance(error, VlnTtaError):
        return EndReason.FAULT, str(error)
    _log.error("Episode %s failed.", episode_id, exc_info=error)
    return EndReason.FAULT, f"{type(error).__name__}: {error}"


def _obstruction(steps: Sequence[Step]) -> str:
    """Return what kept the body from going where the policy chose, or '' if nothing did."""
    moves = [step.outcome for step in steps if step.proposed.decision.route]
    if steps and steps[-1].proposed.decision.stop and steps[-1].outcome in _FAILED_MOVES:
        return "The robot did not reach the place where the policy chose to stop. Clear the way."
    # Such a stop is only the best of what was left.
    if Outcome.BLOCKED in takewhile(_FAILED_MOVES.__contains__, reversed(moves)):
        return "Every way that the robot tried from here is blocked. Clear one, and ask again."
    if set(moves) == {Outcome.REJECTED}:
        return "Every waypoint was refused, so the robot has not moved. Approve one next time."
    return ""
