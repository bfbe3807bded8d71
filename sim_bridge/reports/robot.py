"""The simulated robot's results: its scores, and a page with each drive on the floor plan."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from sim_bridge.evaluation import metrics
from sim_bridge.reports.pages import render
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from vln_tta_ros.storage import files

_TOUR = "The tour stored {places} places, in {metres:.0f} m.\n"


def write_results(trial: Trial, spec: RobotSpec, settings: Mapping[str, object], out: Path) -> str:
    """Write metrics.json and report.html, and return a summary."""
    scores = trial.scores()
    record = {"robot": asdict(spec), "settings": dict(settings), "tours": trial.tours}
    files.write_json(out / "metrics.json", {**scores, "run": record})
    drives = [
        {
            "text": task.instruction.text,
            "scores": own_scores,
            "house": house,
            "reference": [house.places[place].position for place in reference],
            "track": track,
        }
        for (task, house, reference), track, own_scores in trial.drives
    ]
    page = render("robot.html", scores=list(metrics.labelled(scores)), drives=drives)
    files.write_atomically(out / "report.html", page)
    tours = "".join(_TOUR.format(**each) for each in trial.tours)
    return (
        f"{tours}{metrics.as_table(scores)}\n{scores['waypoints']} waypoints, "
        f"{scores['waypoints_in_walls']} in a wall, {scores['collisions']} collisions.\n"
        f"Results: {out}\nReport: {(out / 'report.html').resolve()}"
    )
