"""A run in the generated houses as one self-contained HTML page."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.evaluation import metrics
from sim_bridge.house.splits import HouseCamera
from sim_bridge.reports.pages import render
from sim_bridge.simulator.body import EpisodeLog, Visit
from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.geometry import bearing, wrap
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage import files


def write_report(
    path: Path,
    dataset: Dataset,
    camera: HouseCamera,
    episodes: Sequence[EpisodeLog],
    scores: Mapping[str, float],
    curve: str,
) -> None:
    """Write the page. `curve` is the gain over the frozen policy as SVG, or ''."""
    page = render(
        "house.html",
        scores=list(metrics.labelled(scores)),
        total=scores["episodes"],
        curve=curve.encode(),
        episodes=[_episode(dataset, camera, each) for each in episodes],
    )
    files.write_atomically(path, page)


def _episode(dataset: Dataset, camera: HouseCamera, log: EpisodeLog) -> dict[str, object]:
    task, attempt, house = log.task, log.attempt, camera.houses[log.task.building]
    reference = dataset.references[task.id]
    return {
        "text": task.instruction.text,
        "scores": metrics.score_attempt(dataset.graphs[task.building], attempt, reference),
        "weights_version": log.decisions[0][1].weights_version,
        "house": house,
        "reference": [house.places[place].position for place in reference.path],
        "walked": [house.places[place].position for place in attempt.path],
        "steps": [_step(camera, task.building, *decision) for decision in log.decisions],
    }


def _step(
    camera: HouseCamera, building: str, visit: Visit, waypoint: Waypoint
) -> dict[str, object]:
    place, heading, _ = visit
    places, chosen = camera.houses[building].places, waypoint.decision.action
    headings = {
        action: bearing(places[place].position, places[action].position).heading
        for action in waypoint.actions
        if action in places
    }
    return {
        "jpeg": encode_jpeg(camera.look(building, place, heading)),
        "turns": {action: math.degrees(wrap(each - heading)) for action, each in headings.items()},
        "chosen": chosen,
        "probability": waypoint.probabilities[waypoint.actions.index(chosen)],
        "auxiliary_used": waypoint.auxiliary_used,
    }
