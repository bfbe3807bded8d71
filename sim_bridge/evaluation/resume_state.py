"""`unfinished/` in a benchmark's folder: what it needs to carry on after a crash."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sim_bridge.simulator.body import EpisodeLog, SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.adaptation.adaptive_model import methods_in_force
from vln_tta_ros.adaptation.method_chain import overrides
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.decision import BodyRequest, Decision, Waypoint
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.observation import Candidate, Pose
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage import files
from vln_tta_ros.storage.episodes.journal import Journal

FOLDER, LOG = "unfinished", "episodes.jsonl"
_FORMAT_VERSION = 2
_log = logging.getLogger(__name__)

Walked = tuple[str, list[Waypoint], list[float], dict[str, float]]
"""An episode's id, its decisions, and its confidence and losses if they were logged."""


class ResumeState:
    """The nodes' state folder, and a log of the decisions, as the journal drops old ones."""

    def __init__(self, folder: Path, settings: Mapping[str, object]) -> None:
        self.state, self.log = folder / "state", folder / LOG
        self._settings = {**settings, "state_dir": str(self.state)}

    def note(self, body: SimBody) -> None:
        with self.log.open("a") as log:
            log.write(_line(body))

    def recover(self, world: GraphWorld, tasks: Sequence[Task]) -> list[EpisodeLog]:
        bodies = []
        for task, (episode_id, waypoints, confidence, losses) in zip(
            tasks, self._walked(tasks), strict=False
        ):
            bodies.append(body := SimBody(world, task))
            body.episode_log.confidence.extend(confidence)
            body.episode_log.losses.update(losses)
            for sequence, waypoint in enumerate(waypoints, 1):
                body.answer(BodyRequest(episode_id, sequence, waypoint))
        files.write_atomically(self.log, "".join(map(_line, bodies)).encode())
        if bodies:
            folder = self.log.parent
            _log.warning("Carrying on after %d episodes. Remove %s not to.", len(bodies), folder)
        else:
            shutil.rmtree(self.state, ignore_errors=True)
        return [body.episode_log for body in bodies]

    def catch_up(self, last_verdict: bool | None) -> None:
        """Let the adapter learn all that an unbroken run would have learnt by now."""
        with closing(Learner(self._settings)) as learner:
            if last_verdict is not None:
                entries = reversed(learner.journal.entries())
                last = next(each for each in entries if each.read().ending.complete)
                if not last.labelled:
                    learner.journal.label(last.episode_id, last_verdict)
            list(learner.catch_up())

    def _walked(self, tasks: Sequence[Task]) -> list[Walked]:
        """Return the finished episodes: those in the log, then those only in the journal."""
        walked: list[Walked] = []
        with suppress(FileNotFoundError, ValueError), self.log.open() as log:  # a torn last line
            for episode_id, waypoints, confidence, losses in map(json.loads, log):
                decisions = list(map(_read_waypoint, waypoints))
                walked.append((episode_id, decisions, confidence, losses))
        entries, logged = Journal(self.state).entries(), {each[0] for each in walked}
        last = max((each.number for each in entries if each.episode_id in logged), default=0)
        for episode in (each.read() for each in entries if each.number > last):
            if episode.ending.complete:
                if [episode.instruction] != [each.instruction for each in tasks[len(walked) :][:1]]:
                    raise InputError(f"{self.log.parent}: has a gap. Remove it to start afresh.")
                walked.append((episode.id, [step.proposed for step in episode.steps], [], {}))
        return walked


@contextmanager
def open_resume_state(
    out: Path, record: Mapping[str, object], settings: Mapping[str, object]
) -> Iterator[ResumeState | None]:
    """Provide the resume state, or None if this run cannot resume. It is removed at the end."""
    folder, identity = out / FOLDER, {"format_version": _FORMAT_VERSION, **record}
    marker, run = folder / "run.json", ResumeState(folder, settings)
    is_foreign = not marker.exists() and any(folder.glob("[!.]*"))
    with ExitStack() as stack:
        if is_foreign or not _can_resume(settings) or not _lock(folder, stack):
            yield None
            return
        if not marker.exists() or files.read_json(marker) != identity:
            shutil.rmtree(run.state, ignore_errors=True)
            run.log.unlink(missing_ok=True)
            files.write_json(marker, identity)
        try:
            yield run
        except BaseException:
            if run.log.exists() and run.log.stat().st_size:
                _log.warning("The same command carries on from %s.", folder)
            else:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder)


def _can_resume(settings: Mapping[str, object]) -> bool:
    """Return False if the state folder is the user's, or the navigator learns in memory."""
    methods = methods_in_force(settings).values()
    return not settings["state_dir"] and not any(overrides(kind, "after_step") for kind in methods)


def _lock(folder: Path, stack: ExitStack) -> bool:
    try:
        stack.enter_context(files.exclusively(folder, "another run is using it."))
    except RunError:
        return False
    return True


def _line(body: SimBody) -> str:
    decisions = [waypoint for _, waypoint in body.episode_log.decisions]
    record = [body.episode_id, decisions, body.episode_log.confidence, body.episode_log.losses]
    return json.dumps(record, default=vars) + "\n"


def _read_waypoint(stored: dict[str, Any]) -> Waypoint:
    decision, pose = stored["decision"], stored["pose"]
    route = tuple(Candidate(each["place"], tuple(each["position"])) for each in decision["route"])
    parts: dict[str, Any] = {key: tuple(stored[key]) for key in ("actions", "probabilities")}
    parts["decision"] = Decision(**decision | {"route": route})
    parts["pose"] = Pose(**pose | {"position": tuple(pose["position"])})
    return Waypoint(**stored | parts)
