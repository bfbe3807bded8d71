"""DUET's numeric inputs from its topological map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import angle_feature, bearing
from vln_tta_ros.policies.duet.map_planner import MapSituation
from vln_tta_ros.policies.layers.transformer import relative_angles

GEOMETRY = 7
_METRES, _HOPS = 30, 10


class MapInputs(NamedTuple):
    """The geometry and visit step of each map node, after a first row for STOP."""

    geometry: NDArray[np.float32]
    steps: NDArray[np.int64]


def map_inputs(situation: MapSituation) -> MapInputs:
    pose, nodes = situation.observation.pose, situation.nodes
    bearings = [bearing(pose.position, node.position) for node in nodes]
    here = situation.actions.index(situation.observation.place) - 1
    geometry = np.column_stack(
        [
            relative_angles([each[:2] for each in bearings], pose.heading, pose.elevation),
            [each.distance / _METRES for each in bearings],
            situation.distances[here] / _METRES,
            [node.hops / _HOPS for node in nodes],
        ]
    )
    stop = (*angle_feature(0, 0), 0, 0, 0)
    steps = np.array([0, *(node.step for node in nodes)], np.int64)
    return MapInputs(np.vstack([stop, geometry]).astype(np.float32), steps)


def local_geometry(
    situation: MapSituation, geometry: NDArray[np.float32], tokens: int
) -> NDArray[np.float32]:
    """For STOP and each panorama token: where the start lies, and where a candidate does."""
    rows = np.zeros((1 + tokens, 2 * GEOMETRY), np.float32)
    rows[:, :GEOMETRY] = geometry[1]  # the start is the first of the visited nodes
    candidates = _candidate_actions(situation)
    rows[1 : 1 + len(candidates), GEOMETRY:] = geometry[candidates]
    return rows


def fusion(situation: MapSituation, actions: int, tokens: int) -> NDArray[np.float32]:
    """Which of the local logits each action adds to its own, padded to these sizes."""
    shares = np.zeros((actions, tokens), np.float32)
    columns = dict(zip(_candidate_actions(situation), range(1, tokens), strict=False))
    way_back = [column for action, column in columns.items() if situation.nodes[action - 1].step]
    shares[0, 0] = 1
    for action in range(1, len(situation.actions)):
        shares[action, columns.get(action, way_back)] = 1
    return shares


def _candidate_actions(situation: MapSituation) -> list[int]:
    return [situation.actions.index(each.place) for each in situation.observation.candidates]
