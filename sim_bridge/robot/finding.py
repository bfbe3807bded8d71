"""`bench find`: a tour of a textured world, and then its requests, in closed loop."""

import random
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from sim_bridge.progress import progress_bar
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from sim_bridge.scenes.world import PlanarPose, Request, World
from vln_tta_ros.core import options
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.core.transforms import yaw_of
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.memory.roadmap.free_space import length_of
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.dialogue import parse_with_names
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.navigator.tour_progress import TourProgress
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage import files

_OUTCOMES = {
    Code.NONE: "arrived",
    Code.UNCONFIRMED: "asked",
    Code.UNSURE: "asked",
    Code.NEEDS_CONFIRMATION: "asked",
    Code.NOT_FOUND: "not_found",
    Code.UNKNOWN_PLACE: "not_found",
}
_BINS = 10
# Nobody is there to approve a waypoint.
_PILOT_KEYS = options.describe(PilotSettings).keys() - {
    *options.describe(NavigatorSettings),
    "approval",
}


@dataclass(frozen=True)
class Answer:
    """How one request ended."""

    text: str
    outcome: str
    pose: PlanarPose
    """The true one."""
    confidence: float
    metres: float
    message: str
    tried: Sequence[Point] = ()
    """The spots that the robot set off for."""


class RobotInWorld:
    """The real parser, navigator and pilot on the simulated robot, in one process."""

    def __init__(self, world: World, spec: RobotSpec, values: Mapping[str, object]) -> None:
        """`values` has the navigator's settings, with its `state_dir`."""
        self.trial = Trial(replace(spec, has_map=True))
        self.trial.put_in_world(world)
        base = self.trial.base
        own = {"state_dir": values["state_dir"], "building": world.name}
        own |= {key: values[key] for key in _PILOT_KEYS & values.keys()}
        pilot = spec.pilot_settings(is_textured=True) | own
        self.body = PilotBody(OfflineRobot(base, self.trial.rig), pilot)
        self.agent = Agent({**values, "benchmark": False}, lambda: round(base.time * 1e9))
        self.agent.prepare()
        self.body.stream_to(self.agent.remember)

    @property
    def pose(self) -> PlanarPose:
        """Where the robot truly is."""
        pose = self.trial.base.pose
        return float(pose[0, 3]), float(pose[1, 3]), yaw_of(pose)

    def tour(self) -> dict[str, float]:
        """Tour the world, and return the tour's figures."""
        base = self.trial.base
        began, base.track = base.time, base.track[-1:]
        with progress_bar(1, "place") as bar:

            def report(progress: TourProgress) -> None:
                bar.total = progress.visited + progress.left
                bar.update(progress.visited - bar.n)

            result, progress = self.agent.tour(self.body, report=report)
        if result.code is not Code.NONE:
            raise RunError(f"The tour has failed. {result.message}")
        metres = length_of(np.array(base.track))
        return {
            "stops": progress.visited,
            "seen": progress.seen,
            "metres": metres,
            "seconds": base.time - began,
        }

    def say(self, text: str) -> Result:
        """Carry out a request. Nobody answers a question."""
        plan = parse_with_names(text, self.agent.model.state_folder, self.body.pilot.building)
        if plan.intent is Intent.RUN:
            return self.agent.run(plan, self.body)
        is_question = plan.intent is Intent.CONFIRM
        return Result(Code.NEEDS_CONFIRMATION if is_question else Code.REFUSED, plan.message)

    def answer(self, text: str) -> Answer:
        """Carry out a request, and return how it truly ended."""
        base = self.trial.base
        base.track = base.track[-1:]
        result = self.say(text)
        outcome = _OUTCOMES.get(result.code, "failed")
        metres = length_of(np.array(base.track))
        return Answer(
            text, outcome, self.pose, result.confidence, metres, result.message, result.tried
        )

    def answer_all(self, texts: Sequence[str]) -> list[Answer]:
        """Carry out requests in turn, with a progress bar."""
        answers = []
        with progress_bar(len(texts), "request") as bar:
            for text in texts:
                answers.append(self.answer(text))
                bar.update()
        return answers


def run_finding(
    world: World,
    spec: RobotSpec,
    values: Mapping[str, object],
    out: Path,
    limit: int | None = None,
    practice: int = 0,
) -> dict[str, object]:
    """Tour with no memory, send each request, and write `answers.json` and `metrics.json`.

    After `practice` errands, the requests are also sent to a copy that does not adapt.
    """
    robot = RobotInWorld(world, spec, values)
    figures: dict[str, object] = {"world": world.name, "tour": robot.tour()}
    requests = world.requests[:limit]

    def scored(asked: RobotInWorld, name: str) -> dict[str, object]:
        answers = asked.answer_all([each.text for each in requests])
        files.write_json(out / name, list(map(asdict, answers)))
        return score_answers(requests, answers)

    if practice:
        robot.answer_all(_practice_texts(world, practice, spec.seed))
        with tempfile.TemporaryDirectory(prefix="vln-tta-") as copy:
            shutil.copytree(robot.agent.model.state_folder, copy, dirs_exist_ok=True)
            frozen = RobotInWorld(world, spec, {**values, "state_dir": copy, "adapt": "none"})
            figures["frozen"] = scored(frozen, "frozen_answers.json")
        robot = RobotInWorld(world, spec, values)  # so that both begin at the world's start
    figures |= scored(robot, "answers.json")
    files.write_json(out / "metrics.json", figures)
    return figures


def _practice_texts(world: World, count: int, seed: int) -> list[str]:
    """Return the world's requests in other words and in a random order, as often as is needed."""
    texts = [each.practice or each.text for each in world.requests]
    random.Random(seed).shuffle(texts)
    return list(islice(cycle(texts), count))


def score_answers(requests: Sequence[Request], answers: Sequence[Answer]) -> dict[str, object]:
    """Return the counts and the calibration error, over the requests that have ground truth."""
    pairs = [(asked, got) for asked, got in zip(requests, answers, strict=True) if asked.kind]
    figures: dict[str, object] = {"requests": len(requests), "scored": len(pairs)}
    if not pairs:
        return figures
    is_absent = np.array([asked.kind == "absent" for asked, _ in pairs])
    has_arrived = np.array([got.outcome == "arrived" for _, got in pairs])
    is_there = np.array([asked.is_found_at(got.pose) for asked, got in pairs])
    confidences = np.array([got.confidence for _, got in pairs])
    counts = {
        "present": ~is_absent,
        "found": has_arrived & is_there,
        "false_arrivals": has_arrived & ~is_there,
        "absent": is_absent,
        "absent_arrivals": has_arrived & is_absent,
        "asked": np.array([got.outcome == "asked" for _, got in pairs]),
        "wrong_drives": np.array(
            [not asked.lies_at(at) for asked, got in pairs for at in got.tried]
        ),
    }
    bins = (confidences * _BINS).astype(int).clip(0, _BINS - 1)
    gaps = np.bincount(bins, confidences - (has_arrived & is_there))
    figures |= {name: int(flags.sum()) for name, flags in counts.items()}
    return figures | {"calibration_error": float(np.abs(gaps).sum() / len(pairs))}
