"""What a task is given, and finding the task for a step."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.core.episode import Activations, Instruction
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.language.plan import Step
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.roadmap.observed import with_observations
from vln_tta_ros.navigator.errand import Errand
from vln_tta_ros.navigator.finder import Finder
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.session import BodySession
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.storage.node_stats import NodeStats


@dataclass
class TaskContext:
    """All that a task may use to carry out its step."""

    step: Step
    instruction: Instruction
    """The step's text, as a policy reads it and the journal records it."""
    errand: Errand
    session: BodySession
    model: AdaptiveModel
    finder: Finder
    settings: NavigatorSettings
    stats: NodeStats
    activations: Activations = field(default_factory=dict)
    """What the frozen branch has computed, which a task may leave here for the adapter."""

    @property
    def building(self) -> Building:
        """The building in which the body is. It is known after the first look."""
        return self.model.buildings[self.session.here.building]

    def known_ways(self) -> Roadmap:
        """Return the body's roadmap, or else the ways that are remembered."""
        roadmap = self.session.body.roadmap()
        return roadmap or with_observations(Roadmap({}, []), self.building.observations())

    def seen_share(self) -> float:
        """Return the share that the camera has seen, of the building that the robot can reach."""
        sight, here = self.finder.sight, self.session.here
        known = self.known_ways()
        paths = with_observations(known, [here]).paths_from(here.place)
        places = {
            name: known.places[name] for name in paths if name in known.places
        } or known.places
        if sight is not None and self.session.body.roadmap():
            with sight.reading(here.building, self.session.floor) as sightings:
                if sightings.coverage:
                    return sightings.coverage.share(places, sightings.index.shots.values())
        return len(places.keys() & self.building.visited()) / max(len(places), 1)


Task = Callable[[TaskContext], Result]
"""Carries out one step. Any exception ends the step, with the body halted."""


def task_for(step: Step) -> Task:
    """Return the function `run` of the file `tasks/<step.task>.py`."""
    task: Task = importlib.import_module(f"vln_tta_ros.navigator.tasks.{step.task}").run
    return task
