"""The simulated robot's results: its scores, and a page with each drive on the floor plan."""

import html
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from sim_bridge.evaluation import metrics
from sim_bridge.reports.floor_plan import draw_plan
from sim_bridge.reports.house import verdict, write_page
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from vln_tta_ros.storage import files

_LEGEND = """
<p>The house is a demonstration, not a benchmark. The robot had a camera, a laser and noisy poses,
and no graph. On each plan the described route is white, and the driven one red.</p>
"""


def write_results(trial: Trial, build: RobotSpec, settings: Mapping[str, object], out: Path) -> str:
    """Returns a summary, for people."""
    scores, parts = trial.scores(), [_LEGEND]
    record = {"robot": asdict(build), "settings": dict(settings)}
    files.write_json(out / "metrics.json", {**scores, "run": record})
    for number, ((task, house, reference), track, own) in enumerate(trial.drives, 1):
        parts.append(
            f"<section><h2>{number}. {html.escape(task.instruction.text)}</h2>"
            f"<p>{verdict(own)}</p>{draw_plan(house, reference, list(map(list, track)))}</section>"
        )
    write_page(out / "report.html", scores, parts)
    return (
        f"{metrics.as_table(scores)}\n{scores['waypoints']} waypoints, "
        f"{scores['waypoints_in_walls']} in a wall, {scores['collisions']} collisions.\n"
        f"Results: {out}\nReport: {(out / 'report.html').resolve()}"
    )
