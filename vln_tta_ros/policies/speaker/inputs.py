"""The speaker's inputs from a route: each place's geometry and views."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_ROWS, nearest_view
from vln_tta_ros.core.observation import Observation, ViewFeatures
from vln_tta_ros.policies.compact.inputs import sector_words

Route = Sequence[Observation]
"""Every place passed, as it is seen on arrival. It ends with a stop."""

GEOMETRY = 18
VISUAL_ROWS = 2
_CACHED_PLACES = 32768


def route_geometry(route: Route) -> NDArray[np.float32]:
    """One row for each place. Lengths are scaled to about 1."""
    first, rows = route[0].pose, []
    for index, here in enumerate(route):
        left = len(route) - 1 - index
        move = [0.0] * 11
        if left:
            chosen = _candidate_index(here, route[index + 1])
            heading, elevation, distance = here.bearings[chosen]
            turn, total_turn = heading - here.pose.heading, heading - first.heading
            others = [math.sin(other.heading - heading) for other in here.bearings]
            move = [
                *(math.sin(turn), math.cos(turn), math.sin(2 * turn), math.cos(2 * turn)),
                *(math.sin(total_turn), math.cos(total_turn)),
                3 * math.sin(elevation),
                abs(distance * math.sin(elevation)),
                min(distance, 8.0) / 2 - 1,
                *(min(others), max(others)),
            ]
        rows.append(
            [
                *move,
                *(index == 0, left == 0, min(index, 9) / 3 - 1, min(left, 9) / 3 - 1),
                min(len(here.candidates), 12) / 4 - 1,
                3 * max((math.sin(each.elevation) for each in here.bearings), default=0.0),
                3 * min((math.sin(each.elevation) for each in here.bearings), default=0.0),
            ]
        )
    return np.array(rows, np.float32)


class VisualInputs:
    """Encodes the chosen direction and the whole place, as vectors or as bags of words."""

    def __init__(self, ids: Mapping[str, int], feature_width: int) -> None:
        self._ids, self.width = ids, feature_width * VIEW_ROWS or len(ids)
        self._bags = lru_cache(_CACHED_PLACES)(self._count_words)

    def along(self, route: Route) -> NDArray[np.float32]:
        """Return [places, 2, width]. At the last place, the chosen direction is straight ahead."""
        visual = np.zeros((len(route), VISUAL_ROWS, self.width), np.float32)
        for index, here in enumerate(route):
            assert here.views is not None, "routes are of places whose views are encoded"
            if index + 1 < len(route):
                view = here.candidate_views[_candidate_index(here, route[index + 1])]
            else:
                view = nearest_view(here.pose.heading, 0.0)
            self._fill(visual[index], here.views, view % VIEW_COLUMNS)
        return visual

    def _fill(self, rows: NDArray[np.float32], views: ViewFeatures, column: int) -> None:
        if views.vectors is None:
            bags = self._bags(views.captions)
            for row, (ids, weights) in zip(rows, (bags[column], bags[-1]), strict=True):
                row[ids] = weights
        else:
            columns = views.vectors.reshape(VIEW_ROWS, VIEW_COLUMNS, -1)
            rows[0], rows[1] = columns[:, column].ravel(), columns.mean(1).ravel()

    def _count_words(
        self, captions: Sequence[str]
    ) -> list[tuple[NDArray[np.int64], NDArray[np.float32]]]:
        """A bag for each column, and a last one for them all."""
        ids, weights, sizes = sector_words(captions, self._ids)
        ends = sizes.cumsum()[:-1]
        whole = np.sqrt(np.bincount(ids, weights**2) / VIEW_COLUMNS).astype(np.float32)
        bags = zip(np.split(ids, ends), np.split(weights, ends), strict=True)
        return [*bags, (np.flatnonzero(whole), whole[whole > 0])]


def _candidate_index(here: Observation, there: Observation) -> int:
    return [candidate.place for candidate in here.candidates].index(there.place)
