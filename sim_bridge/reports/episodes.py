"""A page with each of a robot's episodes, drawn on its map."""

import io
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sim_bridge.reports.pages import render
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.roadmap.drawing import draw_route
from vln_tta_ros.perception.lidar.grid import Grid


def episodes_page(episodes: Iterable[Episode], state: Path, grid: Grid | None) -> bytes:
    """Return the page. The routes lie over the building's stored roadmap, and over `grid`."""

    @cache
    def roadmap_of(building: str) -> Roadmap | None:
        stored = Buildings(state)[building].roadmap()
        return stored[0] if stored else None

    sections = []
    for episode in episodes:
        picture = io.BytesIO()
        if episode.steps:
            roadmap = roadmap_of(episode.steps[0].observation.building)
            draw_route(driven_route(episode), grid, roadmap).savefig(picture, bbox_inches="tight")
        sections.append({"episode": episode, "picture": picture.getvalue()})
    return render("episodes.html", scores=[("episodes", len(sections))], sections=sections)


def driven_route(episode: Episode) -> list[Point]:
    """Return where the robot looked, and the places that it passed between."""
    route = []
    for step in episode.steps:
        route.append(step.observation.pose.position[:2])
        if step.outcome is Outcome.ARRIVED:
            hops = step.proposed.decision.route
            route += (
                each.position[:2] for each in (hops if step is episode.steps[-1] else hops[:-1])
            )
    return route
