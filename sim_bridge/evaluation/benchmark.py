"""A benchmark run: its stream of episodes, and the files that it leaves."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from sim_bridge.datasets.loading import load_dataset, load_stream
from sim_bridge.datasets.selection import RunMode, Selection
from sim_bridge.evaluation import metrics
from sim_bridge.evaluation.batched import run_together
from sim_bridge.evaluation.bodies import GraphBodies, RobotBodies
from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.confidence import confidence_scores
from sim_bridge.evaluation.episode_records import EPISODES_FILE, episode_records
from sim_bridge.evaluation.identity import model_checksums, uses_plug_in
from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.evaluation.quick_run import quick_run
from sim_bridge.evaluation.results import result_record
from sim_bridge.evaluation.resume_state import ResumeState, open_resume_state
from sim_bridge.floors.drivable import DrivableTasks
from sim_bridge.floors.robot_body import FloorRobot
from sim_bridge.house.splits import HouseCamera
from sim_bridge.progress import progress_bar
from sim_bridge.reports.house import write_report
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.shifts.names import parse_shifts
from sim_bridge.simulator.body import EpisodeLog, SimBody
from vln_tta_ros import __version__
from vln_tta_ros.adaptation.adaptive_model import methods_in_force
from vln_tta_ros.adaptation.memory_method import MemoryMethod
from vln_tta_ros.adaptation.method_chain import overrides
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.protocols import Attempt, Task
from vln_tta_ros.inference.device import prepare_device
from vln_tta_ros.policies.calibration import read_calibration
from vln_tta_ros.policies.config import (
    ARCHITECTURES,
    LABELS,
    VOCABULARY_FILE,
    PolicyConfig,
    policy_folder,
    read_config,
)
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.instruction_checker import InstructionChecker
from vln_tta_ros.policies.tokenizer import read_tokenizer
from vln_tta_ros.storage import files

_REPORTED_EPISODES, _BATCH, _LARGE_POLICY_BATCH = 24, 128, 8
_OPERATOR_NOTE = "A simulated operator said after each episode whether it was a success."
_MEMORY_NOTE = (
    "The robot remembered the places of earlier episodes, so these scores are not comparable "
    "with single-episode leaderboards."
)
_TOUR_NOTE = (
    "The robot toured each building first, so these scores are not comparable with leaderboards."
)
_TOUR_COST = "The tours took {tour_m:.0f} m, and the study {study_s:.0f} s of CPU time."
_ROBOT_NOTE = (
    "A simulated robot drove the drivable routes, and saw the nearest viewpoint's views. Success "
    "is to end within 3 m of the goal along the floor. These are not leaderboard scores."
)
_UNREAD = {
    "truncated": "Instructions that were cut to the limit of tokens: {}.",
    "mostly_unknown": "Instructions whose words the policy mostly does not know: {}.",
}
_log = logging.getLogger(__name__)


class Benchmark:
    """Runs a stream of episodes, scores them, and writes the result files."""

    def __init__(
        self,
        selection: Selection,
        settings: Mapping[str, object],
        out: Path,
        mode: RunMode | None = None,
    ) -> None:
        """`settings` are the navigator's and the adapter's: they name the policy."""
        self._selection, self._settings, self._out = selection, dict(settings), out
        policy = policy_folder(str(settings["policy"]))
        config = read_config(policy)
        self._architecture = config.architecture
        self._mode = mode = mode or RunMode()
        self._load(config)
        methods = methods_in_force(settings).values()
        remembers = any(issubclass(kind, MemoryMethod) for kind in methods)
        self._has_operator = any(overrides(kind, "after_feedback") for kind in methods)
        sees_pictures = selection.dataset == "house" or bool(selection.panoramas)
        inputs = model_checksums(settings, remembers, sees_pictures) | self._dataset.checksums()
        self._is_reusable = not uses_plug_in(settings, config, sees_pictures)
        self._record = {
            "version": __version__,
            **asdict(selection),
            **asdict(mode),
            "settings": dict(settings),
            "inputs": inputs,
        }
        applies = {
            metrics.LABELS_NOTE: selection.dataset == "reverie" and config.object_input == LABELS,
            _OPERATOR_NOTE: self._has_operator,
            _MEMORY_NOTE: remembers and not mode.tour,
            _TOUR_NOTE: mode.tour,
            _ROBOT_NOTE: mode.body == "robot",
        }
        self._notes = [note for note in applies if applies[note]]
        if self._notes:
            self._record["note"] = " ".join(self._notes)
        if self._has_operator and not self._dataset.references:
            raise InputError("This split has no goals for an operator to know. Leave out feedback.")
        out.mkdir(parents=True, exist_ok=True)
        self._done: list[EpisodeLog] = []
        self._resume_state: ResumeState | None = None
        self._resumed: dict[str, int] = {}
        self._tours = {"tour_m": 0.0, "study_s": 0.0} if mode.tour else {}
        tokenizer = read_tokenizer(config.tokenizer, policy / VOCABULARY_FILE)
        self._checker = InstructionChecker(config, tokenizer)

    def _load(self, config: PolicyConfig) -> None:
        selection = self._selection
        self._bodies: GraphBodies | RobotBodies
        if self._mode.body == "graph":
            self._dataset, self._world = load_stream(selection, config)
            self._bodies = GraphBodies(self._dataset, self._world, selection.spl)
            return
        drivable = DrivableTasks(selection, load_dataset(selection))
        self._dataset, self._world = load_stream(selection, config, drivable.dataset)
        spec = RobotSpec(has_map=not self._mode.no_map, seed=selection.seed)
        self._bodies = RobotBodies(drivable, self._world, spec)
        if selection.order == "by-building":
            self._dataset = replace(self._dataset, tasks=self._bodies.by_floor(self._dataset.tasks))

    def is_finished(self) -> bool:
        """Whether the folder holds the results of this very run, with the same code and files."""
        path = self._out / "metrics.json"
        if not self._is_reusable or self._settings["state_dir"] or not path.exists():
            return False
        earlier = files.read_json(path)["run"]
        return all(earlier.get(key) == value for key, value in self._record.items())

    @contextmanager
    def resumable(self, scratch: Path) -> Iterator[Path]:
        """Provide the run's state folder, and resume a run that was interrupted in `out`."""
        with files.only_run_in(self._out), self._resumed_state(scratch) as state:
            yield state

    @contextmanager
    def _resumed_state(self, scratch: Path) -> Iterator[Path]:
        # A log of decisions cannot restore a drive or a tour.
        if self._mode != RunMode() or not self._is_reusable:
            yield scratch / "state"
            return
        with open_resume_state(self._out, self._record, self._settings) as self._resume_state:
            if self._resume_state is None:
                yield scratch / "state"
                return
            self._done = self._resume_state.recover(self._world, self._dataset.tasks)
            calibration = read_calibration(policy_folder(str(self._settings["policy"])))
            for each in (log for log in self._done if not log.confidence):  # lost in the crash
                each.confidence.append(calibration.of_policy([w for _, w in each.decisions]))
            if self._done:
                self._resumed = {"resumed_after": len(self._done)}
                verdict = self._is_success(self._done[-1]) if self._has_operator else None
                self._resume_state.catch_up(verdict)
            yield self._resume_state.state

    @property
    def can_batch(self) -> bool:
        """Whether no episode depends on another, and nothing but the results is wanted."""
        own, selection = self._settings, self._selection
        is_frozen = own["adapt"] == "none" and own["policy_precision"] == "float32"
        has_features = selection.dataset != "house" and not selection.panoramas
        is_ours = self._architecture in ARCHITECTURES  # another package's may need a batch of one
        is_plain = self._mode == RunMode() and not own["state_dir"]
        return is_frozen and has_features and is_ours and is_plain

    def run_batched(self) -> str:
        """Run the frozen policy on many episodes at once, and return a summary."""
        folder, tasks = policy_folder(str(self._settings["policy"])), self._dataset.tasks
        device = prepare_device(str(self._settings["device"]), int(str(self._settings["threads"])))
        policy, calibration = load_policy(folder).to(device), read_calibration(folder)
        size = _BATCH if self._architecture.startswith("compact") else _LARGE_POLICY_BATCH
        with self._keeping_partial_results() as bar:
            while bodies := [SimBody(self._world, t) for t in tasks[len(self._done) :][:size]]:
                run_together(policy, bodies)
                for body in bodies:
                    log = body.episode_log
                    log.confidence.append(calibration.of_policy([w for _, w in log.decisions]))
                    self._note(body)
                bar.update(len(bodies))
        return self._conclude()

    def run_in_process(self, both: Lockstep) -> str:
        """Run the episodes and any tours, and return a summary."""
        state, toured = str(both.agent.model.state_folder), set()

        def start(task: Task) -> SimBody | FloorRobot:
            if self._mode.tour and (area := self._bodies.area(task)) not in toured:
                toured.add(area)
                # The tour gets the robot's position, and nothing else of the task.
                body = self._bodies.start(replace(task, instruction=Instruction("")), state)
                both.tour(body)
                began = time.process_time()
                both.study()
                both.take_losses()  # they belong to no episode
                self._tours["study_s"] += time.process_time() - began
                self._tours["tour_m"] += self._bodies.metres(body.episode_log)
            return self._bodies.start(task, state)

        def follow(instruction: Instruction, body: SimBody | FloorRobot) -> None:
            (both.follow if self._mode.body == "graph" else both.attempt)(instruction, body)
            body.episode_log.confidence.append(both.agent.last_result.confidence)

        return self._run(start, follow, both.give_feedback, both.take_losses)

    def run(
        self,
        follow: Callable[[Instruction, SimBody], object],
        give_feedback: Callable[[bool], None],
    ) -> str:
        """Run the episodes on the graph, and return a summary. `follow` runs one of them."""
        return self._run(partial(SimBody, self._world), follow, give_feedback)

    def _run(
        self,
        start: Callable[[Task], Any],
        follow: Callable[[Instruction, Any], object],
        give_feedback: Callable[[bool], None],
        take_losses: Callable[[], Mapping[str, float]] = dict,
    ) -> str:
        with self._keeping_partial_results() as bar:
            for task in self._dataset.tasks[len(self._done) :]:
                body = start(task)
                try:
                    follow(task.instruction, body)
                except RunError as error:
                    raise RunError(f"Episode {task.id} failed. {error}") from error
                if self._has_operator:
                    give_feedback(self._is_success(body.episode_log))
                body.episode_log.losses.update(take_losses())
                self._note(body)
                bar.update()
        return self._conclude()

    def _note(self, body: SimBody) -> None:
        self._done.append(body.episode_log)
        if self._resume_state:
            self._resume_state.note(body)

    @contextmanager
    def _keeping_partial_results(self) -> Iterator[Any]:
        """Provide a progress bar, and write the finished episodes if the run fails."""
        bar = progress_bar(len(self._dataset.tasks) - len(self._done), "episode")
        try:
            yield bar
        except BaseException:
            if self._done:
                path = self._write_trajectories("trajectories.partial.json")
                _log.warning("The %d episodes that finished are in %s.", len(self._done), path)
            raise
        finally:
            bar.close()

    def _is_success(self, episode_log: EpisodeLog) -> bool:
        return bool(self._bodies.score(episode_log)["sr"])

    def _unread(self) -> dict[str, int]:
        texts, checker = [task.instruction for task in self._dataset.tasks], self._checker
        return {
            "truncated": sum(bool(checker.truncation(each)) for each in texts),
            "mostly_unknown": sum(bool(checker.unknown_words(each)) for each in texts),
        }

    def _write_trajectories(self, name: str) -> Path:
        results = [
            result_record(episode_log, self._selection.dataset) for episode_log in self._done
        ]
        files.write_json(self._out / name, results, indent=None)
        return self._out / name

    def _curve(self, attempts: Mapping[str, Attempt]) -> str:
        """Plot the gain over the frozen policy. Only the demo is short enough to run twice."""
        adapt = str(self._settings["adapt"])
        if self._selection.split != "demo" or adapt == "none":
            return ""
        from sim_bridge.evaluation.comparison.plots import plot_curves  # imports matplotlib

        frozen = quick_run({**self._settings, "adapt": "none"}, self._world, self._dataset.tasks)
        own, base = (
            gains.score_stream(self._dataset, each, "shortest") for each in (attempts, frozen)
        )
        return plot_curves({adapt: gains.curve([(own, base)])})

    def _conclude(self) -> str:
        # It is written last, and must never vouch for another run's files.
        (self._out / "metrics.json").unlink(missing_ok=True)
        self._write_trajectories("trajectories.json")
        (self._out / "trajectories.partial.json").unlink(missing_ok=True)
        attempts = {episode_log.task.id: episode_log.attempt for episode_log in self._done}
        scored = [each for each in self._done if each.task.id in self._dataset.references]
        each_score = list(map(self._bodies.score, scored))
        by_id = {log.task.id: own for log, own in zip(scored, each_score, strict=True)}
        files.write_json(self._out / EPISODES_FILE, episode_records(self._done, by_id), indent=None)
        scores = {"episodes": len(attempts), **metrics.means(each_score)}
        judged = [(e.confidence[0], bool(by_id[e.task.id]["sr"])) for e in scored if e.confidence]
        decisions = [waypoint for each in self._done for _, waypoint in each.decisions]
        adaptation = {
            "last_weights_version": decisions[-1].weights_version if decisions else 0,
            "auxiliary_used": 100
            * sum(each.auxiliary_used for each in decisions)
            / max(len(decisions), 1),
        }
        unread = self._unread()
        run = (
            self._record
            | adaptation
            | unread
            | self._resumed
            | self._tours
            | confidence_scores(judged)
        )
        files.write_json(self._out / "metrics.json", {**scores, "run": run})
        remarks = [_UNREAD[kind].format(count) for kind, count in unread.items() if count]
        if self._tours:
            remarks.append(_TOUR_COST.format(**self._tours))
        if parse_shifts(self._selection.shift):
            remarks.append(f"The shift was {self._selection.shift}.")
        lines = [metrics.as_table(scores), *self._notes, *remarks, f"Results: {self._out}"]
        if not self._dataset.references:
            lines.insert(1, "This split has no goals, so it has no scores.")
        if isinstance(camera := self._world.view_source, HouseCamera):
            report, shown = self._out / "report.html", self._done[:_REPORTED_EPISODES]
            write_report(report, self._dataset, camera, shown, scores, self._curve(attempts))
            lines.append(f"Report: {report.resolve()}")
        return "\n".join(lines)
