"""Searching the remembered places of a building by a description."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_ROWS, VIEW_STEP, wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.stores.place_names import names_file, read_names
from vln_tta_ros.policies.calibration import log_odds
from vln_tta_ros.policies.goals.inputs import place_contents, place_set
from vln_tta_ros.policies.goals.model import EncodedPlaces, GoalScorer
from vln_tta_ros.requests.names import plain_name
from vln_tta_ros.requests.parsing import destination_of, key_words

PhraseEmbedder = Callable[[str], NDArray[np.float32] | None]
"""Gives a phrase's unit vector in the space of the views' image-text embeddings, if it can."""

_NEAR, _ONE_CHOICE = 3.0, 5.0  # metres within which ends count as one, and choices do
_CHOICES, _LEAST_SCORE, _TIE = 4, 0.02, 0.6
_NATS_FOR_A_COSINE, _SEEN = 40.0, 0.045
_FEW_WORDS, _MOST = 2, 0.9
_IN_CAPTIONS = {
    **dict.fromkeys(("lounge", "livingroom", "familyroom", "family", "sofa"), "couch"),
    **dict.fromkeys(("restroom", "washroom", "toilet", "bath"), "bathroom"),
    **dict.fromkeys(("hall", "corridor", "entryway", "entrance", "lobby", "foyer"), "door"),
    "fridge": "refrigerator",
    "television": "tv",
    "study": "desk",
    "office": "desk",
}
"""Words that the captioner seldom uses, and the ones that it has for them."""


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
    """Ranks places with the goal scorer, and with their image-text vectors where they have any."""

    def __init__(self, scorer: GoalScorer, graph: PlaceGraph) -> None:
        self._scorer, self._graph = scorer, graph
        self.embed_phrase: PhraseEmbedder = lambda text: None
        self._indices: dict[str, _Index] = {}
        self._embeddings: tuple[_Index, Tensor] | None = None

    @torch.no_grad()
    def search(
        self,
        text: str,
        building: str,
        origin: Observation | None = None,
    ) -> GoalResult | None:
        """Return the best places, or None if nothing fits.

        With an `origin`, only places that can be reached count, and nearer ones are preferred.
        Places that an operator has ruled out for these words are left out.
        """
        if (index := self._index(building)) is None:
            return None
        request, names = Instruction(text), list(index.places)
        cosines = self._cosines(index, text)
        if not self._knows(index, text) and (cosines is None or cosines.max() < _SEEN):
            return None
        heights = index.encoded.places.heights
        height = heights.new_tensor([origin.pose.position[2]]) if origin else heights.min()[None]
        fits = self._scorer([request], index.encoded, height)[0].cpu()
        if cosines is not None:
            fits = fits + _NATS_FOR_A_COSINE * cosines.amax(1)
        wrong = read_names(names_file(self._graph.memory.state, building)).wrong
        metres = self._metres(index, origin, wrong.get(plain_name(destination_of(text)), ()))
        if not metres.isfinite().any():
            return None
        fits = fits.masked_fill(metres.isinf(), -math.inf)
        shares = (fits - self._scorer.sizes.nearer * metres.nan_to_num(posinf=0)).softmax(0)
        scores, alone = (
            dict(zip(names, e.tolist(), strict=True)) for e in (shares, fits.softmax(0))
        )
        groups = self._groups(index, scores)
        matches = []
        for best, group in groups.items():
            seen, own = index.places[best], None if cosines is None else cosines[names.index(best)]
            yaw, score = self._yaw(request, seen, own), sum(map(scores.__getitem__, group))
            matches.append(PlaceMatch(best, *seen.pose.position[:2], yaw, score))
        best = matches[0].place
        near = sum(scores.get(each, 0.0) for each in self._around(index.places[best], _NEAR))
        entropy = float(torch.special.entr(shares).sum())
        first, *others = (sum(map(alone.__getitem__, group)) for group in groups.values())
        evidence = log_odds(near), log_odds(scores[best]), entropy
        return GoalResult(
            matches, evidence, max(others, default=0) >= _TIE * first, index.seen_share
        )

    def places(self, building: str) -> Collection[Observation]:
        """Return a building's places, without reading those that it has read before."""
        return index.places.values() if (index := self._index(building)) else ()

    def has_seen_most(self, building: str) -> bool:
        """Return whether few of the places that the robot knows of are unvisited."""
        return (index := self._index(building)) is not None and index.seen_share >= _MOST

    def unknown_words(self, text: str) -> list[str]:
        return [word for word in key_words(text) if word not in self._scorer.tokenizer.ids]

    @torch.no_grad()
    def _index(self, building: str) -> _Index | None:
        """Encode a building's places. Only those that have changed are read again."""
        memory, earlier = self._graph.memory, self._indices.get(building)
        if not (revisions := dict(sorted(memory.known(building).items()))):
            return None
        if earlier and earlier.revisions == revisions:
            return earlier
        places, contents = {}, {}
        for name, revision in revisions.items():
            if earlier and earlier.revisions.get(name) == revision:
                places[name], contents[name] = earlier.places[name], earlier.contents[name]
            else:
                places[name] = seen = memory.observation(building, name)
                assert seen.views is not None, "places are stored with their views"
                contents[name] = place_contents(seen.views, self._scorer.tokenizer.ids)
        device = self._scorer.words.weight.device
        encoded = self._scorer.encode(place_set([*places.values()], [*contents.values()], device))
        heard_of = {each.place for seen in places.values() for each in seen.candidates}
        index = _Index(
            revisions, places, contents, encoded, len(places) / len({*heard_of, *places})
        )
        self._indices = {building: index}
        return index

    def _knows(self, index: _Index, text: str) -> bool:
        """Return whether the scorer knows a word that could name a place here.

        In captions, a short request's words must have been seen. A long one may say it otherwise.
        """
        words, ids = key_words(text), self._scorer.tokenizer.ids
        known = [ids[word] for word in words if word in ids]
        if self._scorer.sizes.feature_width or len(words) > _FEW_WORDS:
            return bool(known)
        known += (ids[_IN_CAPTIONS[w]] for w in words if _IN_CAPTIONS.get(w) in ids)
        return bool(index.encoded.places.contents[:, known].any())

    def _cosines(self, index: _Index, text: str) -> Tensor | None:
        """Return [places, views]. Places that no camera has seen get the others' mean."""
        stored = [each.views.embeddings if each.views else None for each in index.places.values()]
        has_own = torch.tensor([each is not None for each in stored])
        if not has_own.any() or (phrase := self.embed_phrase(destination_of(text))) is None:
            return None
        if self._embeddings is None or self._embeddings[0] is not index:
            self._embeddings = (
                index,
                torch.from_numpy(np.stack([e for e in stored if e is not None])),
            )
        if self._embeddings[1].shape[2] != len(phrase):  # of another image-text model
            return None
        own = (self._embeddings[1] @ torch.from_numpy(phrase).half()).float()
        cosines = own.amax(1).mean().expand(len(stored), own.shape[1]).clone()
        cosines[has_own] = own
        return cosines

    def _metres(
        self, index: _Index, origin: Observation | None, avoided: Sequence[Sequence[float]]
    ) -> Tensor:
        metres = dict.fromkeys(index.places, math.inf if origin else 0.0)
        # The memory's own cache is smaller than a large building.
        graph = self._graph.in_episode(index.places, ())
        for length, path in graph.nearest_first(origin) if origin else ():
            metres[path[-1]] = length
        for name, seen in index.places.items() if avoided else ():
            if any(math.dist(seen.pose.position[:2], point) <= _NEAR for point in avoided):
                metres[name] = math.inf
        return torch.tensor([metres[name] for name in index.places])

    def _groups(self, index: _Index, scores: Mapping[str, float]) -> dict[str, list[str]]:
        """Return the best places, each with those round it that no better one has."""
        groups: dict[str, list[str]] = {}
        left = dict(scores)
        while left and len(groups) < _CHOICES:
            best = max(left, key=left.__getitem__)
            group = [each for each in self._around(index.places[best], _ONE_CHOICE) if each in left]
            if groups and sum(left[each] for each in group) < _LEAST_SCORE:
                break
            groups[best] = group
            for each in group:
                del left[each]
        return groups

    def _around(self, seen: Observation, metres: float) -> list[str]:
        return [path[-1] for path in self._graph.paths_within(seen, metres)]

    def _yaw(self, request: Instruction, seen: Observation, cosines: Tensor | None) -> float:
        assert seen.views is not None, "places are stored with their views"
        if cosines is not None and seen.views.embeddings is not None:
            scores = cosines.reshape(VIEW_ROWS, VIEW_COLUMNS).amax(0)
        else:
            ids, device = self._scorer.tokenizer.ids, self._scorer.words.weight.device
            contents = [place_contents(seen.views, ids, [each]) for each in range(VIEW_COLUMNS)]
            scores = self._scorer.directions(
                request, torch.from_numpy(np.stack(contents)).to(device)
            )
        # Views overlap, so a thing shows in about three columns. Their middle one faces it.
        column = int((2 * scores + scores.roll(1) + scores.roll(-1)).argmax())
        return wrap(math.pi / 2 - column * VIEW_STEP)
