"""Shots from the 36 vectors that a place has if it was stored before there were sightings."""

import math
from collections.abc import Iterator

import numpy as np

from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.geometry import view_angles
from vln_tta_ros.core.key_frame import USUAL_HEIGHT, Floor
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.sightings.floor import GUESSED_METRES, cast, to_floor
from vln_tta_ros.memory.sightings.phrases import Phrases
from vln_tta_ros.memory.sightings.shots import Shot, packed
from vln_tta_ros.perception.camera.sight_lines import looking_along
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE

_FIELD = math.radians(85), math.radians(60)


def has_stored_vectors(building: Building) -> bool:
    """Return whether any place of a building has such vectors."""
    return any(seen.views and seen.views.embeddings is not None for seen in _places(building))


def shots_of_places(building: Building, floor: Floor | None, phrases: Phrases) -> Iterator[Shot]:
    """Yield a shot of one window for each view. Their ids and looks are negative."""
    stored = building.roadmap()
    places = stored[0].places if stored else {}
    for number, seen in enumerate(_places(building), 1):
        vectors = seen.views.embeddings if seen.views else None
        if vectors is None or vectors.shape[1] != phrases.width:
            continue
        # The observation's own position has drifted with the odometry.
        eye = np.array([*places.get(seen.place, seen.pose.position[:2]), USUAL_HEIGHT])
        headings, rises = np.array(list(map(view_angles, range(len(vectors))))).T
        rays = np.column_stack([np.sin(headings), np.cos(headings), np.tan(rises)])
        rays *= np.cos(rises)[:, None]
        metres = cast(floor, eye, rays) if floor else np.full(len(rays), GUESSED_METRES)
        metres = np.minimum(
            metres, 1.5 * to_floor(eye, rays)
        )  # a view reaches far above its middle
        floats = vectors.astype(np.float32)
        windows = packed(np.full(len(rays), WHOLE), metres, phrases.baselines(floats)[0], floats)
        for view in np.flatnonzero(np.isfinite(metres) & floats.any(1)).tolist():
            pose = looking_along(eye, rays[view])
            own_id = -(number * len(rays) + view)
            yield Shot(pose, _FIELD, windows[view : view + 1], look=-number, id=own_id)


def _places(building: Building) -> list[Observation]:
    return Buildings(building.state, CAPTIONS)[building.name].observations()
