"""Running a plan: one task, one session with the body and one record for each step."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.core import options
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.episode import MOVING_KINDS, EndReason, Episode, Instruction, ending_of
from vln_tta_ros.core.errors import InputError, VlnTtaError, describe_error
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.core.matches import Location
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.protocols import Body, Cancelled, code_of
from vln_tta_ros.language.plan import DOCK, Intent, Plan, Step
from vln_tta_ros.language.routes import benchmark_step, route_step
from vln_tta_ros.navigator import encoder_loading
from vln_tta_ros.navigator.errand import Errand
from vln_tta_ros.navigator.finder import Finder
from vln_tta_ros.navigator.recorder import Recorder
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.session import BodySession
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.navigator.sight import Sight
from vln_tta_ros.navigator.step_learning import restore_step_learning
from vln_tta_ros.navigator.task import Task, TaskContext, task_for
from vln_tta_ros.navigator.tasks import tour
from vln_tta_ros.navigator.tour_progress import Renewal, TourProgress
from vln_tta_ros.navigator.views import Views
from vln_tta_ros.policies.config import policy_folder
from vln_tta_ros.policies.folder import load_goal_scorer
from vln_tta_ros.storage import activity, files
from vln_tta_ros.storage.node_stats import NodeStats

_REMEMBERED_WARNINGS = 1000
_ID_BYTES = 200  # of a robot's name in a bag's, which has more around it
_TOUR = Step("tour", text="", summary="a tour")
_DOCK = Step(DOCK, text="", summary="dock", subject=DOCK)
_NOWHERE_TO_PATROL = "The stops of the patrol are all at this spot, so it has ended."
_NO_POLICY = (
    "The robot has no policy, so it cannot follow a described route. Name the thing or the place "
    "instead, or set policy to indoor-v2."
)
_log = logging.getLogger(__name__)


class Agent:
    """The navigator without ROS. The node, `eval` and the benches all run this."""

    def __init__(
        self, values: Mapping[str, object], clock: Callable[[], int] = time.time_ns
    ) -> None:
        self.settings = options.build(NavigatorSettings, values)
        self.model = AdaptiveModel(self.settings, values, self.settings.robot_name)
        self._clock = clock
        self._warned: set[str] = set()
        self.location: Location | None = None
        """Where the last step ended."""
        self.last_result = Result(Code.NONE)
        self.views = Views(self.settings, self.model.encoder, self.warn_once)
        state = self.model.state_folder
        folder = policy_folder(self.settings.policy)
        scorer = load_goal_scorer(folder) if self.settings.has_policy else None
        if scorer:
            scorer.to(self.model.branches.frozen.device)
        eyes = encoder_loading.sight_options(self.settings, self.model.encoder)
        adapts = self.settings.adapt.strip() != "none"
        sight = Sight(state, eyes, self.settings.pictures_mb, adapts) if eyes else None
        self.finder = Finder(state, self.model.encoder, scorer, sight)
        self.stats = NodeStats(state, f"navigator {self.settings.robot_name}")
        self._recorder = Recorder(self.model, self.settings, self.stats, self.warn_once)
        self._resume()

    def prepare(self, words: bool = True) -> None:
        """Load and warm the image models now, so that the first request need not.

        Without `words`, the text tower is left for `Finder.prepare`, once there is a memory.
        """
        self.views.prepare()
        if self.finder.sight and encoder_loading.sees_with_siglip(
            self.settings, self.model.encoder
        ):
            self.finder.sight.prepare(words)

    def run(
        self,
        plan: Plan,
        body: Body,
        errand: Errand | None = None,
        on_step: Callable[[int], None] = lambda index: None,
    ) -> Result:
        """Carry out a plan's steps in turn, until one of them fails. Return the last result."""
        errand = errand or Errand()
        if not self.settings.has_policy and any(step.task == "route" for step in plan.steps):
            return Result(Code.REFUSED, _NO_POLICY)
        if len(plan.steps) > 1:  # neither limits nor a choice can be meant for all of them
            errand = replace(errand, may_ask=False, instruction=None)
        errand.spares_battery = plan.repeats
        while True:
            departures = errand.departures
            result = self._run_once(plan, body, errand, on_step)
            if result.code is Code.LOW_BATTERY:
                return self._recharge(body, "patrol")
            if not plan.repeats or result.code is not Code.NONE:
                return result
            if errand.departures == departures:
                return replace(result, message=_NOWHERE_TO_PATROL)

    def benchmark_plan(self, text: str) -> Plan:
        """Return the plan for a benchmark's text, which is one step and is never refused.

        A goal is searched only beside recall, so that the other methods measure the policy alone.
        """
        searches = self.settings.sort_requests and "recall" in self.model.method_chain.methods
        step = benchmark_step(text) if searches else route_step(text)
        return Plan(text, Intent.RUN, (step,))

    def follow(self, instruction: Instruction, body: Body) -> Episode:
        """Run one episode of a benchmark, and return its record."""
        errand = Errand(instruction=instruction, is_benchmark=True)
        result = self.run(self.benchmark_plan(instruction.text), body, errand)
        assert result.episode is not None, "every step leaves a record"
        return result.episode

    def tour(
        self,
        body: Body,
        renewal: Renewal | None = None,
        report: Callable[[TourProgress], None] = lambda progress: None,
    ) -> tuple[Result, TourProgress]:
        """Visit the places that are not remembered yet."""
        progress = TourProgress()
        task = partial(tour.run, progress=progress, renewal=renewal, report=report)
        result = self._run_step(_TOUR, task, body, Errand(spares_battery=True), part=0)
        if result.code is Code.LOW_BATTERY:
            result = self._recharge(body, "tour")
        return result, progress

    def adopt(self, weights: Weights) -> None:
        """Swap the auxiliary branch's weights. Call it only between requests."""
        self._take_fleet_policy()
        if self.model.method_chain.uses_auxiliary and not self.model.is_out_of_step(weights):
            self.model.adopt(weights)

    def remember(self, frame: KeyFrame, heading: float | None = None) -> None:
        """Store what a key frame shows. Any thread may call it, and a failure is only logged."""
        try:
            if self.finder.sight:
                self.finder.sight.remember(frame, heading)
        except (InputError, OSError) as error:
            self.warn_once(f"What the camera sees is not remembered. {describe_error(error)}")

    def warn_once(self, message: str) -> None:
        """Log a warning, unless it has been logged before."""
        if len(self._warned) > _REMEMBERED_WARNINGS:  # some name a version or an episode
            self._warned.clear()
        if message not in self._warned:
            self._warned.add(message)
            _log.warning(message)

    def _run_once(
        self, plan: Plan, body: Body, errand: Errand, on_step: Callable[[int], None]
    ) -> Result:
        confidence = 1.0
        messages = []
        for part, step in enumerate(plan.steps):
            on_step(part)
            result = self._run_step(step, task_for(step), body, errand, part)
            confidence *= result.confidence
            messages.append(result.message)
            errand.has_been_sent |= step.kind in MOVING_KINDS
            if result.code is not Code.NONE:
                break
        message = " ".join(filter(None, messages))
        self.last_result = replace(result, confidence=confidence, message=message)
        return self.last_result

    def _recharge(self, body: Body, ended: str) -> Result:
        """Dock, after a low battery has ended a tour or a patrol. Nothing resumes by itself."""
        docking = self._run_step(_DOCK, task_for(_DOCK), body, Errand(), part=0)
        reason = f"The battery is low, so the {ended} has ended"
        if docking.code is Code.NONE:
            code = Code.LOW_BATTERY
            message = f"{reason}, and the robot is at its dock. Ask again when it has charged."
        else:
            code = docking.code
            message = f"{reason}, and the docking has failed. {docking.message}"
        self.last_result = replace(docking, code=code, message=message, confidence=0.0)
        return self.last_result

    def _run_step(self, step: Step, task: Task, body: Body, errand: Errand, part: int) -> Result:
        """Run a task. However it ends, it is in the journal before the body is told."""
        uses_memory = self.model.uses_memory or not errand.is_benchmark
        with activity.busy(self.model.state_folder):
            self._take_fleet_policy()
            if uses_memory:
                self._recorder.check_memory()
            context = self._context(step, body, errand)
            started_ns = self._clock()
            try:
                result = task(context)
            except Exception as error:  # whatever went wrong, a moving body must hear of the end
                result = _failure(error, context.session.episode_id)
            episode = self._episode(context, result, started_ns, part)
            if uses_memory:
                self._recorder.remember(episode)  # first, as the adapter may use its places at once
            episode = self._recorder.write(episode)
            body.end(episode)
            self._note_location(context.session)
            self._recorder.tidy_up(episode)
        is_somewhere = episode.ending.complete or episode.code is Code.UNCONFIRMED
        confidence = result.confidence if is_somewhere else 0.0
        return replace(
            result,
            code=episode.code,
            message=episode.message,
            confidence=confidence,
            episode=episode,
        )

    def _context(self, step: Step, body: Body, errand: Errand) -> TaskContext:
        robot = files.shortened(self.settings.robot_name or "robot", _ID_BYTES)
        remember = self._remember_look if not errand.is_benchmark else lambda seen: None
        session = BodySession(body, robot, self.views.encode, self._clock, remember)
        session.spares_battery = errand.spares_battery
        instruction = replace(errand.instruction or Instruction(""), text=step.text)

        def note_move(waypoint: Waypoint) -> None:
            building = self.model.buildings[session.here.building]
            errand.note_move(building, session.here, waypoint)

        if step is not _TOUR:  # 'go back' after a tour means the errand before it
            session.before_move = note_move
        return TaskContext(
            step, instruction, errand, session, self.model, self.finder, self.settings, self.stats
        )

    def _remember_look(self, seen: Observation) -> None:
        for frame in seen.key_frames:
            self.remember(frame, seen.pose.heading if frame.pixels is seen.panorama else None)

    def _episode(self, context: TaskContext, result: Result, started_ns: int, part: int) -> Episode:
        session = context.session
        is_unchecked = result.code is Code.NONE and not session.body.drives
        return Episode(
            session.episode_id,
            context.instruction,
            () if context.step is _TOUR else tuple(session.steps),  # the building has its views
            EndReason.UNCHECKED if is_unchecked else ending_of(result.code),
            result.message,
            self.model.encoder,
            self.model.weights.policy_checksum,
            started_ns,
            context.activations,
            code=result.code,
            kind=context.step.kind,
            building=session.start.building if session.start else "",
            part=part,
        )

    def _note_location(self, session: BodySession) -> None:
        # On its dock, a body may not be localised.
        if session.start is not None and not session.has_stayed_docked:
            here = session.here
            self.location = Location(here.building, *here.pose.position[:2], here.pose.yaw)

    def _take_fleet_policy(self) -> None:
        offered = self.model.next_policy()
        if offered:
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


def _failure(error: Exception, episode_id: str) -> Result:
    if isinstance(error, (Cancelled, VlnTtaError, OSError)):
        return Result(code_of(error), describe_error(error))
    _log.error("Episode %s failed.", episode_id, exc_info=error)
    return Result(Code.FAULT, f"{type(error).__name__}: {error}")
