"""A benchmark run: its stream of episodes, and the files that it leaves."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from sim_bridge import metrics
from sim_bridge.body import Journey, SimBody
from sim_bridge.house.report import write_report
from sim_bridge.house.splits import HouseCamera
from sim_bridge.loading import load_stream
from sim_bridge.progress import progress_bar
from sim_bridge.results import result_record
from sim_bridge.selection import Selection
from vln_tta_ros import __version__
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.policies.config import LABELS, policy_checksum, policy_folder, read_config
from vln_tta_ros.storage import files

_REPORTED_EPISODES = 24
_LABELS_NOTE = "The policy was given the ground-truth names of the objects at each viewpoint."
_log = logging.getLogger(__name__)


class Benchmark:
    def __init__(self, selection: Selection, settings: Mapping[str, object], out: Path) -> None:
        """`settings` are the navigator's and the adapter's: they name the policy."""
        self._selection, self._out = selection, out
        policy = policy_folder(str(settings["policy"]))
        config = read_config(policy)
        self._dataset, self._world = load_stream(selection, config)
        self._record = {
            "version": __version__,
            **asdict(selection),
            "settings": dict(settings),
            "inputs": {"policy": policy_checksum(policy)} | self._dataset.checksums(),
        }
        if selection.dataset == "reverie" and config.object_input == LABELS:
            self._record["note"] = _LABELS_NOTE
        out.mkdir(parents=True, exist_ok=True)
        self._done: list[Journey] = []

    def run(self, follow: Callable[[Instruction, SimBody], object]) -> str:
        """`follow` takes one body through its task. Returns a summary, for people."""
        bar = progress_bar(len(self._dataset.tasks), "episode")
        try:
            for task in self._dataset.tasks:
                body = SimBody(self._world, task)
                try:
                    follow(task.instruction, body)
                except RunError as error:
                    raise RunError(f"Episode {task.id} failed. {error}") from error
                self._done.append(body.journey)
                bar.update()
        except BaseException:
            if self._done:
                path = self._write_trajectories("trajectories.partial.json")
                _log.warning("The %d episodes that finished are in %s.", len(self._done), path)
            raise
        finally:
            bar.close()
        return self._conclude()

    def _write_trajectories(self, name: str) -> Path:
        results = [result_record(journey, self._selection.dataset) for journey in self._done]
        files.write_json(self._out / name, results, indent=None)
        return self._out / name

    def _conclude(self) -> str:
        self._write_trajectories("trajectories.json")
        (self._out / "trajectories.partial.json").unlink(missing_ok=True)
        attempts = {journey.task.id: journey.attempt for journey in self._done}
        scores = metrics.score_attempts(self._dataset, attempts, self._selection.spl)
        decisions = [waypoint for each in self._done for _, waypoint in each.decisions]
        adaptation = {
            "last_weights_version": decisions[-1].weights_version,
            "auxiliary_used": 100 * sum(each.auxiliary_used for each in decisions) / len(decisions),
        }
        files.write_json(self._out / "metrics.json", {**scores, "run": self._record | adaptation})
        lines = [metrics.as_table(scores), f"Results: {self._out}"]
        if "note" in self._record:
            lines.insert(1, _LABELS_NOTE)
        if not self._dataset.references:
            lines.insert(1, "This split has no goals, so it has no scores.")
        if isinstance(camera := self._world.scenery, HouseCamera):
            report, shown = self._out / "report.html", self._done[:_REPORTED_EPISODES]
            write_report(report, self._dataset, camera, shown, scores)
            lines.append(f"Report: {report.resolve()}")
        return "\n".join(lines)
