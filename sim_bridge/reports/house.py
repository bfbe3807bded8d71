"""A run in the generated houses as one self-contained HTML page."""

import base64
import html
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.evaluation import metrics
from sim_bridge.house.splits import HouseCamera
from sim_bridge.reports.floor_plan import draw_plan
from sim_bridge.simulator.body import EpisodeLog, Visit
from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.geometry import bearing, wrap
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage import files

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 1180px; margin: 2em auto;
       padding: 0 1em }
table { border-collapse: collapse } th, td { padding: .2em 1.4em .2em 0; text-align: left }
section { border-top: 1px solid #ccc; margin-top: 1.5em } h2 { font-size: 1.1em }
.episode { display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start }
.steps { flex: 1 1 300px; display: grid; gap: .7em;
         grid-template-columns: repeat(auto-fill, minmax(260px, 1fr)) }
svg { width: 320px; max-height: 360px } svg text { font-size: .62px; text-anchor: middle }
polyline { fill: none; stroke-linejoin: round; stroke-linecap: round }
.described { stroke: #fff; stroke-width: .5 } .walked, .start { stroke: #d1005c; stroke-width: .16 }
.start { fill: #fff } .end { fill: #d1005c }
figure { margin: 0; font-size: 13px } .view { position: relative }
img { width: 100%; display: block }
.view i { position: absolute; top: 0; bottom: 0; border-left: 1px dashed #222 }
.view i.chosen { border-left: 4px solid #d1005c; margin-left: -2px }
.success { color: #0a7030 } .failure { color: #b3261e }
"""
_LEGEND = """
<p>The house is a demonstration, not a benchmark. On each plan the described route is white, and
the walked one red, from the open circle to the filled one. In each panorama the robot faces the
middle; the red line is the way that it chose, and the dashed ones are the others.</p>
"""
_CURVE = """
<p>The gain over the frozen policy on the same episodes, as <code>compare</code> draws it. The demo
policy seldom fails in these houses, so there is little to gain.</p>
<img alt="Gain against episodes" style="max-width:560px" src="data:image/svg+xml;base64,{}">
"""


def write_report(
    path: Path,
    dataset: Dataset,
    camera: HouseCamera,
    episodes: Sequence[EpisodeLog],
    scores: Mapping[str, float],
    curve: str,
) -> None:
    """`curve` is the gain over the frozen policy, as SVG; or empty."""
    parts = [_LEGEND]
    if curve:
        picture = base64.b64encode(curve.encode()).decode()
        parts.append(_CURVE.format(picture))
    if len(episodes) < scores["episodes"]:
        parts.append(f"<p>The first {len(episodes)} episodes are shown.</p>")
    parts += (_episode(number, dataset, camera, each) for number, each in enumerate(episodes, 1))
    write_page(path, scores, parts)


def write_page(path: Path, scores: Mapping[str, float], parts: Sequence[str]) -> None:
    labels, values = zip(*metrics.labelled(scores), strict=True)
    head = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>vln_tta_ros report</title><style>{_STYLE}</style>",
        "<h1>Following instructions in a generated house</h1>",
        f"<table><tr><th>{'<th>'.join(labels)}<tr><td>{'<td>'.join(values)}</table>",
    ]
    files.write_atomically(path, "\n".join([*head, *parts, "</html>\n"]).encode())


def verdict(scores: Mapping[str, float]) -> str:
    word = "success" if scores["sr"] else "failure"
    return (
        f'<b class="{word}">{word.capitalize()}</b>: went {scores["tl"]:.1f} m, and ended '
        f"{scores['ne']:.1f} m from the goal."
    )


def _episode(number: int, dataset: Dataset, camera: HouseCamera, journey: EpisodeLog) -> str:
    task, attempt, house = journey.task, journey.attempt, camera.houses[journey.task.building]
    reference = dataset.references[task.id]
    scores = metrics.score_attempt(dataset.graphs[task.building], attempt, reference)
    steps = "".join(_step(camera, task.building, *decision) for decision in journey.decisions)
    walked = [house.places[place].position for place in attempt.path]
    return (
        f"<section><h2>{number}. {html.escape(task.instruction.text)}</h2><p>{verdict(scores)} "
        f'Weights version {journey.decisions[0][1].weights_version}.</p><div class="episode">'
        f'{draw_plan(house, reference.path, walked)}<div class="steps">{steps}</div></div>'
        "</section>"
    )


def _step(camera: HouseCamera, building: str, visit: Visit, waypoint: Waypoint) -> str:
    place, heading, _ = visit
    places, chosen = camera.houses[building].places, waypoint.decision.action
    turns = {
        action: wrap(bearing(places[place].position, places[action].position).heading - heading)
        for action in waypoint.actions
        if action in places
    }
    marks = "".join(
        f'<i class="{"chosen" * (action == chosen)}" style="left:{turn / math.tau + 0.5:.1%}"></i>'
        for action, turn in turns.items()
    )
    move = "Stop"
    if chosen in turns:
        side = "right" if turns[chosen] > 0 else "left"
        move = f"Go {abs(math.degrees(turns[chosen])):.0f}&deg; to the {side}"
    probability = waypoint.probabilities[waypoint.actions.index(chosen)]
    branches = "both branches" if waypoint.auxiliary_used else "frozen branch alone"
    picture = base64.b64encode(encode_jpeg(camera.look(building, place, heading))).decode()
    return (
        f'<figure><div class="view"><img alt="Panorama" src="data:image/jpeg;base64,{picture}">'
        f"{marks}</div><figcaption>{move}: {probability:.0%}, {branches}</figcaption></figure>"
    )
