"""The goal scorer's inputs: what each place of a building shows, and how the places are joined."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_ROWS
from vln_tta_ros.core.observation import Observation, ViewFeatures
from vln_tta_ros.policies.tokenizer import content_words

GEOMETRY = 8
SUMMARIES = 3
"""Of view vectors: their mean, their maximum, and the mean of the lowest row."""
_STOREY = 2.9


class PlaceSet(NamedTuple):
    """The places of one building, in a fixed order."""

    contents: Tensor
    """[places, width]: a weight for each word of the vocabulary, or summaries of view vectors."""
    neighbours: Tensor
    """A sparse [places, places] matrix that averages over each place and its neighbours."""
    geometry: Tensor
    heights: Tensor


def place_contents(
    views: ViewFeatures, ids: Mapping[str, int], columns: Sequence[int] = range(VIEW_COLUMNS)
) -> NDArray[np.float32]:
    """Summarise what a place shows, in all directions or in some columns of its views."""
    chosen = [row * VIEW_COLUMNS + column for row in range(VIEW_ROWS) for column in columns]
    if views.vectors is not None:
        vectors = views.vectors[chosen]
        return np.concatenate([vectors.mean(0), vectors.max(0), vectors[: len(columns)].mean(0)])
    words = (set(content_words(views.captions[view])) for view in chosen)
    seen = [ids[word] for each in words for word in each if word in ids]
    counts = np.bincount(seen, minlength=len(ids)) * VIEW_COLUMNS / len(columns)
    return np.asarray(np.log1p(counts) / 2, np.float32)


def place_set(
    places: Sequence[Observation], contents: Sequence[NDArray[np.float32]], device: torch.device
) -> PlaceSet:
    index = {each.place: number for number, each in enumerate(places)}
    pairs = {(number, number) for number in range(len(places))}
    for number, each in enumerate(places):
        others = [index[c.place] for c in each.candidates if c.place in index]
        pairs.update(pair for other in others for pair in ((number, other), (other, number)))
    ends = torch.tensor(sorted(pairs)).T
    counts = ends[0].bincount()
    shape = len(places), len(places)
    averaging = torch.sparse_coo_tensor(ends, 1 / counts[ends[0]], shape, check_invariants=False)
    heights = torch.tensor([each.pose.position[2] for each in places])
    above, below = (heights - heights.min()) / _STOREY, (heights.max() - heights) / _STOREY
    storeys = [torch.exp(-4 * (above - storey) ** 2) for storey in range(4)]
    geometry = [*storeys, above / 2, below / 2, (below < 0.3).float(), counts.log() - 1.5]
    parts = torch.from_numpy(np.stack(contents)), averaging.coalesce(), torch.stack(geometry, 1)
    return PlaceSet(*(each.to(device) for each in (*parts, heights)))
