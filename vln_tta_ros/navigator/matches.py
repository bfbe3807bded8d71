"""Turning a search by sight into what a client sees: poses to stand on, with pictures."""

import math
from collections.abc import Sequence

import numpy as np

from vln_tta_ros.core.matches import PlaceMatch, Sighting
from vln_tta_ros.core.roadmap import Point, spot_name
from vln_tta_ros.memory.sightings.building_sightings import BuildingSightings
from vln_tta_ros.memory.sightings.floor import stands
from vln_tta_ros.memory.sightings.search import Candidate
from vln_tta_ros.perception.camera.annotation import with_frame
from vln_tta_ros.perception.encoders.siglip.windows import WINDOWS

STAND_METRES = 0.7
SHOWN = 4
"""The most matches that a client gets."""


def match_of(sightings: BuildingSightings, candidate: Candidate, robot: Point | None) -> PlaceMatch:
    """Return where to stand for a candidate, with the picture that shows it best."""
    spot = candidate.spot
    x, y = stand_points(sightings, spot.point, spot.shot.eye, STAND_METRES, robot)[0]
    yaw = math.atan2(spot.point[1] - y, spot.point[0] - x)
    picture = sightings.store.picture(spot.shot.id)
    sighting = Sighting(
        tuple(spot.point.tolist()),
        spot.seen_at,
        picture and with_frame(picture, WINDOWS[spot.window]),
    )
    return PlaceMatch(spot_name(x, y), x, y, yaw, candidate.probability, sighting=sighting)


def stand_points(
    sightings: BuildingSightings,
    thing: np.ndarray,
    seen_from: np.ndarray,
    metres: float,
    robot: Point | None,
) -> Sequence[Point]:
    """Return some points from which to face a thing. With no floor, only where it was seen from."""
    floor = sightings.floor
    here = None if robot is None else np.array(robot)
    points = stands(floor, thing, seen_from, metres, here).tolist() if floor else []
    return [(x, y) for x, y in points or [seen_from[:2].tolist()]]
