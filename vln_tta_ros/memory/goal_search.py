"""Searching the remembered places of a building by a description."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_STEP, wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.plan import Description
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.policies.calibration import log_odds
from vln_tta_ros.policies.goals.inputs import place_contents, place_set
from vln_tta_ros.policies.goals.model import EncodedPlaces, GoalScorer

_SAME_GOAL_RADIUS_M = 3.0
_SAME_CHOICE_RADIUS_M = 5.0
_MAX_CHOICES = 4
_MIN_CHOICE_SCORE = 0.02
_TIE_RATIO = 0.6  # of the best choice's score
_CUT_OFF_SHARE = 0.8  # with less, a place that can be reached fits too
_WELL_EXPLORED_SHARE = 0.9


class GoalResult(NamedTuple):
    """The places that fit a description, best first."""

    matches: Sequence[PlaceMatch]
    evidence: Sequence[float]
    """For the calibration of the first match."""
    is_tie: bool
    seen_share: float
    """Of the places that the robot knows of, the share that it has visited."""


@dataclass(frozen=True)
class _Index:
    revisions: Mapping[str, int]
    places: Mapping[str, Observation]
    contents: Mapping[str, NDArray[np.float32]]
    encoded: EncodedPlaces
    seen_share: float


class GoalSearch:
    """Ranks places with the goal scorer, for a body that sends features and no pictures."""

    def __init__(self, scorer: GoalScorer, graph: PlaceGraph) -> None:
        self._scorer = scorer
        self._graph = graph
        self._indices: dict[str, _Index] = {}

    @torch.no_grad()
    def search(
        self,
        wanted: Description,
        building: str,
        origin: Observation | None = None,
        ruled_out: Sequence[Point] = (),
    ) -> GoalResult | None:
        """Return the best places, or None if nothing fits.

        With an `origin`, only places that can be reached count, and nearer ones are preferred.
        Places near the points that are `ruled_out` do not count.
        """
        index = self._index(building)
        if index is None or not self._can_tell(index, wanted.key_words):
            return None
        metres = self._metres(index, origin, ruled_out)
        if not metres.isfinite().any():
            return None
        fits = self._fits(index, wanted, origin).masked_fill(metres.isinf(), -math.inf)
        shares = (fits - self._scorer.sizes.nearer * metres.nan_to_num(posinf=0)).softmax(0)
        scores = dict(zip(index.places, shares.tolist(), strict=True))
        groups = self._groups(index, scores)
        matches = []
        for best_id, group in groups.items():
            place = index.places[best_id]
            yaw = self._best_yaw(wanted, place)
            score = sum(scores[place_id] for place_id in group)
            matches.append(PlaceMatch(best_id, *place.pose.position[:2], yaw, score))
        best_id = matches[0].place
        near_best = self._around(index.places[best_id], _SAME_GOAL_RADIUS_M)
        evidence = (
            log_odds(sum(scores.get(place_id, 0.0) for place_id in near_best)),
            log_odds(scores[best_id]),
            float(torch.special.entr(shares).sum()),
        )
        return GoalResult(matches, evidence, _is_tie(index, fits, groups), index.seen_share)

    @torch.no_grad()
    def is_cut_off(
        self, wanted: Description, origin: Observation, ruled_out: Sequence[Point] = ()
    ) -> bool:
        """Return whether what fits a description lies where no remembered way leads."""
        index = self._index(origin.building)
        if index is None:
            return False
        counts = self._metres(index, None, ruled_out).isfinite()
        is_cut_off = counts & self._metres(index, origin, ruled_out).isinf()
        if not is_cut_off.any():
            return False
        fits = self._fits(index, wanted, origin)
        shares = fits.masked_fill(~counts, -math.inf).softmax(0)
        return bool(shares[is_cut_off].sum() > _CUT_OFF_SHARE)

    def places(self, building: str) -> Collection[Observation]:
        """Return a building's places, without reading those that it has read before."""
        index = self._index(building)
        return index.places.values() if index else ()

    def has_seen_most(self, building: str) -> bool:
        """Return whether few of the places that the robot knows of are unvisited."""
        index = self._index(building)
        return index is not None and index.seen_share >= _WELL_EXPLORED_SHARE

    def unknown_words(self, wanted: Description) -> list[str]:
        """Return the words of a description that the scorer lacks."""
        return [word for word in wanted.key_words if word not in self._scorer.tokenizer.ids]

    @torch.no_grad()
    def _index(self, building: str) -> _Index | None:
        """Encode a building's places. Only those that have changed are read again."""
        memory = self._graph.memory
        revisions = dict(sorted(memory.known(building).items()))
        if not revisions:
            return None
        earlier = self._indices.get(building)
        if earlier and earlier.revisions == revisions:
            return earlier
        places = {}
        contents = {}
        for name, revision in revisions.items():
            if earlier and earlier.revisions.get(name) == revision:
                places[name] = earlier.places[name]
                contents[name] = earlier.contents[name]
            else:
                seen = memory.observation(building, name)
                assert seen.views is not None, "places are stored with their views"
                places[name] = seen
                contents[name] = place_contents(seen.views, self._scorer.tokenizer.ids)
        device = self._scorer.words.weight.device
        encoded = self._scorer.encode(place_set([*places.values()], [*contents.values()], device))
        heard_of = {each.place for seen in places.values() for each in seen.candidates}
        seen_share = len(places) / len(heard_of | places.keys())
        self._indices = {building: _Index(revisions, places, contents, encoded, seen_share)}
        return self._indices[building]

    def _can_tell(self, index: _Index, words: Sequence[str]) -> bool:
        """Return whether the scorer knows one of the words, and the places differ at all."""
        first, *others = index.contents.values()
        are_alike = others and all(np.array_equal(first, each) for each in others)
        return not are_alike and any(word in self._scorer.tokenizer.ids for word in words)

    def _fits(self, index: _Index, wanted: Description, origin: Observation | None) -> Tensor:
        """Return each place's logit, whatever its distance."""
        heights = index.encoded.places.heights
        height = heights.new_tensor([origin.pose.position[2]]) if origin else heights.min()[None]
        fits: Tensor = self._scorer([Instruction(wanted.text)], index.encoded, height)[0].cpu()
        return fits

    def _metres(
        self, index: _Index, origin: Observation | None, ruled_out: Sequence[Point]
    ) -> Tensor:
        """Return the length of the path to each place: infinity for one that does not count."""
        metres = dict.fromkeys(index.places, math.inf if origin else 0.0)
        if origin:
            # The memory's own cache is smaller than a large building.
            graph = self._graph.in_episode(index.places, ())
            for length, path in graph.nearest_first(origin):
                metres[path[-1]] = length
        for point in ruled_out:
            for name, seen in index.places.items():
                if math.dist(seen.pose.position[:2], point) <= _SAME_GOAL_RADIUS_M:
                    metres[name] = math.inf
        return torch.tensor([metres[name] for name in index.places])

    def _groups(self, index: _Index, scores: Mapping[str, float]) -> dict[str, list[str]]:
        """Return the best places, each with those round it that no better one has."""
        groups: dict[str, list[str]] = {}
        left = dict(scores)
        while left and len(groups) < _MAX_CHOICES:
            best = max(left, key=left.__getitem__)
            around = self._around(index.places[best], _SAME_CHOICE_RADIUS_M)
            group = [each for each in around if each in left]
            if groups and sum(left[each] for each in group) < _MIN_CHOICE_SCORE:
                break
            groups[best] = group
            for each in group:
                del left[each]
        return groups

    def _around(self, seen: Observation, metres: float) -> list[str]:
        return [path[-1] for path in self._graph.paths_within(seen, metres)]

    def _best_yaw(self, wanted: Description, seen: Observation) -> float:
        assert seen.views is not None, "places are stored with their views"
        ids = self._scorer.tokenizer.ids
        columns = [place_contents(seen.views, ids, [each]) for each in range(VIEW_COLUMNS)]
        contents = torch.from_numpy(np.stack(columns)).to(self._scorer.words.weight.device)
        scores = self._scorer.directions(Instruction(wanted.text), contents)
        # Views overlap, so a thing shows in about three columns. Their middle one faces it.
        column = int((2 * scores + scores.roll(1) + scores.roll(-1)).argmax())
        return wrap(math.pi / 2 - column * VIEW_STEP)


def _is_tie(index: _Index, fits: Tensor, groups: Mapping[str, Sequence[str]]) -> bool:
    """Return whether another choice fits about as well as the first, whatever their distances."""
    shares = dict(zip(index.places, fits.softmax(0).tolist(), strict=True))
    first, *others = (sum(shares[place] for place in group) for group in groups.values())
    return bool(max(others, default=0) >= _TIE_RATIO * first)
