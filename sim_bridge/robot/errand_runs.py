"""Goals and named places for the simulated robot, in unseen houses that it has toured."""

import math
import random
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import fmean, median

from sim_bridge.house.goals import house_goals
from sim_bridge.house.layout import House
from sim_bridge.house.splits import generate_split
from sim_bridge.progress import progress_bar
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.transforms import yaw_of
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.dialogue import parse_with_names
from vln_tta_ros.pilot.robot import Picture, Progress

_IN_A_HOUSE = 10  # errands of each kind
_LOOK_SECONDS, _TICK = 2.0, 0.2
_AT_A_NAME = 0.5


class _TimedRobot(OfflineRobot):
    """Counts its looks."""

    looks = 0

    def pictures(self, after: float) -> list[Picture]:
        self.looks += 1
        return self.rig.pictures()


def run_errands(spec: RobotSpec, settings: Mapping[str, object], count: int) -> dict[str, float]:
    """Ask for `count` rooms, as many pieces of furniture, and as many named places.

    An errand's time is the simulated driving, and two seconds for each look. It is set against
    one Nav2 goal from the same start to the same end.
    """
    dataset, houses = generate_split("val_unseen")
    starts = {each.house.name: each for each in assignments(dataset, houses.values())}
    rows: list[tuple[str, bool, float, float]] = []
    with progress_bar(3 * count, "errand") as bar:
        for number, start in zip(range(0, count, _IN_A_HOUSE), starts.values(), strict=False):
            trial = Trial(replace(spec, has_map=True))
            trial.put(start)
            with tempfile.TemporaryDirectory(prefix="vln-tta-") as state:
                own = {**settings, "state_dir": state}
                for row in _errands(
                    trial, spec, start.house, own, min(_IN_A_HOUSE, count - number)
                ):
                    rows.append(row)
                    bar.update()
    timed = [(own, alone) for _, _, own, alone in rows if alone]
    rates = {
        f"{k}_sr": 100 * fmean(ok for kind, ok, *_ in rows if kind == k)
        for k in ("room", "furniture", "name")
    }
    return rates | {
        "errands": len(rows),
        "time_ratio": sum(own for own, _ in timed) / sum(alone for _, alone in timed),
        "median_time_ratio": median(own / alone for own, alone in timed),
        "nav2_seconds": fmean(alone for _, alone in timed),
    }


def _errands(
    trial: Trial, spec: RobotSpec, house: House, settings: Mapping[str, object], count: int
) -> Iterator[tuple[str, bool, float, float]]:
    """Yield each errand's kind, its success, its seconds, and those of Nav2 alone."""
    base, robot, agent = trial.base, _TimedRobot(trial.base, trial.rig), Agent(settings)
    state, rng = agent.model.state_folder, random.Random(f"{house.name}/{spec.seed}")
    body = PilotBody(
        robot, spec.pilot_settings() | {"state_dir": str(state), "building": house.name}
    )
    agent.tour(body)

    def ask(text: str) -> tuple[float, float]:
        start, began, robot.looks = base.pose, base.time, 0
        plan = parse_with_names(text, state, house.name)
        if plan.intent is Intent.RUN:
            agent.run(plan, body)
        end, seconds = base.pose, base.time - began + _LOOK_SECONDS * robot.looks
        if math.dist(start[:2, 3], end[:2, 3]) < _AT_A_NAME:
            return seconds, 0.0
        base.put(base.floor, start[0, 3], start[1, 3], yaw_of(start))
        began, goal = base.time, base.drive(end)
        while goal.progress is Progress.RUNNING:
            base.step(_TICK)
        alone = base.time - began
        base.put(base.floor, end[0, 3], end[1, 3], yaw_of(end))
        return seconds, alone

    for kind in ("room", "furniture"):
        goals = [each for each in house_goals(house) if each.is_room == (kind == "room")]
        for goal in rng.choices(goals, k=count):
            times = ask(f"go to the {goal.words}")
            yield kind, goal.is_reached(base.pose[:2, 3].tolist()), *times
    spots = [each.position[:2] for each in house.places.values()]
    for number, (x, y) in enumerate(rng.sample(spots, count)):
        with agent.model.buildings[house.name].edit() as edit:
            edit.names.give({f"Station {number}": PlaceMatch("", x, y, rng.uniform(-3, 3))})
        times = ask(f"go to station {number}")
        yield "name", math.dist(base.pose[:2, 3], (x, y)) <= _AT_A_NAME, *times
