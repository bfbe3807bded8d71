"""Searching a building, for errands and for questions alike."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.language.plan import Description
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.goal_search import GoalResult, GoalSearch, PhraseEmbedder
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.policies.goals.model import GoalScorer

_NEAR_A_PLACE_M = 3.0
_KEPT_OFFERS = 200
_ANY_ROOM = Description("room", "room", ())


class Finder:
    """Holds the one search index. Any thread may call it, so questions are answered on the way."""

    def __init__(
        self,
        state: Path,
        encoder: str,
        scorer: GoalScorer | None,
        embed_phrase: PhraseEmbedder = lambda text: None,
    ) -> None:
        self._buildings = Buildings(state, encoder)
        self._search = GoalSearch(scorer, self._buildings.graph, embed_phrase) if scorer else None
        self._offers: OrderedDict[tuple[str, str], PlaceMatch] = OrderedDict()
        self._lock = threading.RLock()

    @property
    def can_search(self) -> bool:
        """Whether the policy has a goal scorer."""
        return self._search is not None

    @contextmanager
    def reading(self, building: str) -> Iterator[Building]:
        """Lend a building to the calling thread."""
        with self._lock:
            yield self._buildings[building]

    def prepare(self, building: str) -> None:
        """Search once, so that the next search need not encode places or load a model."""
        with self._lock:
            self._buildings.graph.refresh()
            if self._search:
                self._search.search(_ANY_ROOM, building)

    def search(
        self, wanted: Description, building: str, origin: Observation | None
    ) -> GoalResult | None:
        """Return the places that fit, without those that an operator has ruled out."""
        if self._search is None:
            return None
        with self.reading(building) as own:
            own.graph.refresh()
            ruled_out = own.names().ruled_out(wanted.phrase)
            found = self._search.search(wanted, building, origin, ruled_out)
            for match in found.matches if found else ():
                self._note_offer(building, match)
            return found

    def is_cut_off(self, wanted: Description, origin: Observation) -> bool:
        """Return whether what fits lies where no remembered way leads from the origin."""
        with self.reading(origin.building) as building:
            building.graph.refresh()
            ruled_out = building.names().ruled_out(wanted.phrase)
            return self._search is not None and self._search.is_cut_off(wanted, origin, ruled_out)

    def where(self, wanted: Description, building: str, at: Location | None = None) -> Result:
        """Return the places that fit as `choices`. A name comes before a search."""
        with self.reading(building) as own:
            names = own.names()
            named = names.find(wanted.text) or names.find(wanted.phrase)
            if named:
                return Result(Code.NONE, choices=[named])
            if not self.can_search:
                message = "No place has that name, and this policy cannot search."
                return Result(Code.UNKNOWN_PLACE, message)
            if not own.visited():
                return Result(Code.UNKNOWN_PLACE, "No place is remembered. A tour visits them.")
            found = self.search(wanted, building, self.nearest(at) if at else None)
        unknown = self.unknown_words(wanted)
        if found is None:
            message = "The robot does not know such a place."
            return Result(Code.UNKNOWN_PLACE, message, unknown_words=unknown)
        return Result(Code.NONE, choices=found.matches, unknown_words=unknown)

    def offered(self, building: str, place: str) -> PlaceMatch | None:
        """Return a place as a recent search offered it, with the heading that faces the thing."""
        with self._lock:
            return self._offers.get((building, place))

    def has_seen_most(self, building: str) -> bool:
        """Return whether few of the places that the robot knows of are unvisited."""
        with self._lock:
            return self._search is not None and self._search.has_seen_most(building)

    def unknown_words(self, wanted: Description) -> list[str]:
        """Return the words of a description that the goal scorer lacks."""
        return self._search.unknown_words(wanted) if self._search else []

    def nearest(self, at: Location) -> Observation | None:
        """Return the remembered place where the robot stands, if one is near."""

        def distance(seen: Observation) -> float:
            return math.dist(seen.pose.position[:2], (at.x, at.y))

        with self.reading(at.building) as building:
            building.graph.refresh()
            places = self._search.places(at.building) if self._search else building.observations()
            nearest = min(places, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _NEAR_A_PLACE_M else None

    def _note_offer(self, building: str, match: PlaceMatch) -> None:
        self._offers[building, match.place] = match
        self._offers.move_to_end((building, match.place))
        if len(self._offers) > _KEPT_OFFERS:
            self._offers.popitem(last=False)
