"""A benchmark run: its stream of episodes, and the files that it leaves."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from sim_bridge.datasets.loading import load_stream
from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation import metrics
from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.quick_run import quick_run
from sim_bridge.evaluation.results import result_record
from sim_bridge.evaluation.resume_state import ResumeState, open_resume_state
from sim_bridge.house.splits import HouseCamera
from sim_bridge.progress import progress_bar
from sim_bridge.reports.house import write_report
from sim_bridge.simulator.body import EpisodeLog, SimBody
from vln_tta_ros import __version__
from vln_tta_ros.adaptation.memory_method import MemoryMethod
from vln_tta_ros.adaptation.method_chain import overrides
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.protocols import Attempt
from vln_tta_ros.policies.config import (
    LABELS,
    SPEAKER_FOLDER,
    VOCABULARY_FILE,
    has_speaker,
    policy_checksum,
    policy_folder,
    read_config,
)
from vln_tta_ros.policies.instruction_checker import InstructionChecker
from vln_tta_ros.policies.tokenizer import read_tokenizer
from vln_tta_ros.runtime.settings import methods_in_force
from vln_tta_ros.storage import files

_REPORTED_EPISODES = 24
_OPERATOR_NOTE = "A simulated operator said after each episode whether it was a success."
_MEMORY_NOTE = (
    "The robot remembered the places of earlier episodes, so these scores are not comparable "
    "with single-episode leaderboards."
)
_UNREAD = {
    "truncated": "Instructions that were cut to the limit of tokens: {}.",
    "mostly_unknown": "Instructions whose words the policy mostly does not know: {}.",
}
_log = logging.getLogger(__name__)


class Benchmark:
    """Runs a stream of episodes, scores them, and writes the result files."""

    def __init__(self, selection: Selection, settings: Mapping[str, object], out: Path) -> None:
        """`settings` are the navigator's and the adapter's: they name the policy."""
        self._selection, self._settings, self._out = selection, dict(settings), out
        policy = policy_folder(str(settings["policy"]))
        config = read_config(policy)
        self._dataset, self._world = load_stream(selection, config)
        methods = methods_in_force(settings).values()
        remembers = any(issubclass(kind, MemoryMethod) for kind in methods)
        self._has_operator = any(overrides(kind, "after_feedback") for kind in methods)
        inputs = {"policy": policy_checksum(policy)} | self._dataset.checksums()
        if remembers and has_speaker(policy):
            inputs["speaker"] = policy_checksum(policy / SPEAKER_FOLDER)
        self._record = {
            "version": __version__,
            **asdict(selection),
            "settings": dict(settings),
            "inputs": inputs,
        }
        applies = {
            metrics.LABELS_NOTE: selection.dataset == "reverie" and config.object_input == LABELS,
            _OPERATOR_NOTE: self._has_operator,
            _MEMORY_NOTE: remembers,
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
        tokenizer = read_tokenizer(config.tokenizer, policy / VOCABULARY_FILE)
        self._checker = InstructionChecker(config, tokenizer)

    def is_finished(self) -> bool:
        """Whether the folder holds the results of this very run."""
        path = self._out / "metrics.json"
        earlier = files.read_json(path)["run"] if path.exists() else {}
        return all(earlier.get(key) == value for key, value in self._record.items())

    @contextmanager
    def resumable(self, scratch: Path) -> Iterator[Path]:
        """Provide the run's state folder, and resume a run that was interrupted in `out`."""
        with open_resume_state(self._out, self._record, self._settings) as self._resume_state:
            if self._resume_state is None:
                yield scratch / "state"
                return
            self._done = self._resume_state.recover(self._world, self._dataset.tasks)
            if self._done:
                self._resumed = {"resumed_after": len(self._done)}
                verdict = self._is_success(self._done[-1]) if self._has_operator else None
                self._resume_state.catch_up(verdict)
            yield self._resume_state.state

    def run(
        self,
        follow: Callable[[Instruction, SimBody], object],
        give_feedback: Callable[[bool], None],
    ) -> str:
        """Run the episodes, and return a summary. `follow` takes one body through its task."""
        remaining = self._dataset.tasks[len(self._done) :]
        bar = progress_bar(len(remaining), "episode")
        try:
            for task in remaining:
                body = SimBody(self._world, task)
                try:
                    follow(task.instruction, body)
                except RunError as error:
                    raise RunError(f"Episode {task.id} failed. {error}") from error
                self._done.append(body.episode_log)
                if self._resume_state:
                    self._resume_state.note(body)
                if self._has_operator:
                    give_feedback(self._is_success(body.episode_log))
                bar.update()
        except BaseException:
            if self._done:
                path = self._write_trajectories("trajectories.partial.json")
                _log.warning("The %d episodes that finished are in %s.", len(self._done), path)
            raise
        finally:
            bar.close()
        return self._conclude()

    def _is_success(self, episode_log: EpisodeLog) -> bool:
        only = replace(self._dataset, tasks=[episode_log.task])
        return bool(metrics.score_attempts(only, {episode_log.task.id: episode_log.attempt})["sr"])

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
        self._write_trajectories("trajectories.json")
        (self._out / "trajectories.partial.json").unlink(missing_ok=True)
        attempts = {episode_log.task.id: episode_log.attempt for episode_log in self._done}
        scores = metrics.score_attempts(self._dataset, attempts, self._selection.spl)
        decisions = [waypoint for each in self._done for _, waypoint in each.decisions]
        adaptation = {
            "last_weights_version": decisions[-1].weights_version,
            "auxiliary_used": 100 * sum(each.auxiliary_used for each in decisions) / len(decisions),
        }
        unread = self._unread()
        run = self._record | adaptation | unread | self._resumed
        files.write_json(self._out / "metrics.json", {**scores, "run": run})
        remarks = [_UNREAD[kind].format(count) for kind, count in unread.items() if count]
        lines = [metrics.as_table(scores), *self._notes, *remarks, f"Results: {self._out}"]
        if not self._dataset.references:
            lines.insert(1, "This split has no goals, so it has no scores.")
        if isinstance(camera := self._world.view_source, HouseCamera):
            report, shown = self._out / "report.html", self._done[:_REPORTED_EPISODES]
            write_report(report, self._dataset, camera, shown, scores, self._curve(attempts))
            lines.append(f"Report: {report.resolve()}")
        return "\n".join(lines)
