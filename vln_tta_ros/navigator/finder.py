"""Searching a building, for errands and for questions alike."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.plan import Description
from vln_tta_ros.language.sought import Sought, read_sought
from vln_tta_ros.language.things import is_plain_thing
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.goal_search import GoalResult, GoalSearch
from vln_tta_ros.memory.sightings.search import WORTH_A_LOOK, Candidate, search
from vln_tta_ros.navigator.matches import SHOWN, match_of
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.sight import Sight
from vln_tta_ros.navigator.ways import DriveLengths
from vln_tta_ros.policies.goals.model import GoalScorer

_NEAR_A_PLACE_M = 3.0
_KEPT_OFFERS = 200
_COMPARED_NAMES = 20
Key = TypeVar("Key")
Value = TypeVar("Value")
_ANY_ROOM = Description("room", "room", ())


class Finder:
    """Holds the one search index. Any thread may call it, so questions are answered on the way."""

    def __init__(
        self,
        state: Path,
        encoder: str,
        scorer: GoalScorer | None,
        sight: Sight | None = None,
    ) -> None:
        self._buildings = Buildings(state, encoder)
        self._search = GoalSearch(scorer, self._buildings.graph) if scorer else None
        self._offers: OrderedDict[tuple[str, str], PlaceMatch] = OrderedDict()
        self._sighted: OrderedDict[str, tuple[str, Description, Candidate]] = OrderedDict()
        self._lock = threading.RLock()
        self.sight = sight
        self.last_phrase = ""
        """What the last errand searched for, which a bare 'wrong' is about."""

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
        if self.sight and self.has_sightings(building):
            self.sight.prepare()
            return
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
                _keep(self._offers, (building, match.place), match)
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
            if self.has_sightings(building):
                return self._where_by_sight(wanted, own, at)
            if not self.can_search and (own.visited() or not self.sight):
                message = "No place has that name, and the robot has no pictures to search."
                return Result(Code.UNKNOWN_PLACE, message)
            if not own.visited():
                return Result(Code.UNKNOWN_PLACE, "No place is remembered. A tour visits them.")
            found = self.search(wanted, building, self.nearest(at) if at else None)
        unknown = self.unknown_words(wanted)
        if found is None:
            message = "The robot does not know such a place."
            return Result(Code.UNKNOWN_PLACE, message, unknown_words=unknown)
        return Result(Code.NONE, choices=found.matches, unknown_words=unknown)

    def has_sightings(self, building: str) -> bool:
        """Return whether the camera has seen any of it. If not, the image model is not loaded."""
        if self.sight is None or not building:
            return False
        with self.reading(building) as own:
            if not self.sight.may_know(own):
                return False
        with self.sight.reading(building) as sightings:
            return bool(sightings.index.shots)

    def survey(self, name: str) -> tuple[list[PlaceMatch], dict[str, Point]]:
        """Return the rooms that the camera has recognised, and the places that it has seen."""
        if self.sight is None or not self.has_sightings(name):
            return [], {}
        with self.reading(name) as building:
            stored = building.roadmap()
        with self.sight.reading(name) as sightings:
            places = stored[0].places if stored else {}
            return sightings.rooms(), sightings.seen_places(places, _NEAR_A_PLACE_M)

    def taught(self, wanted: Description, building: str) -> PlaceMatch | None:
        """Return the named place that is a thing in other words, as 'couch' is 'sofa'."""
        sought = read_sought(wanted.phrase)
        with self.reading(building) as own:
            named = own.names().named
        kinds = [name for name in named if is_plain_thing(name.lower())][:_COMPARED_NAMES]
        if not self.sight or not kinds or sought != Sought(sought.noun, is_any=sought.is_any):
            return None
        with self.sight.reading(building) as sightings:
            phrase, phrases = sightings.phrases[sought.noun], sightings.phrases
            same = (name for name in kinds if phrase.means_the_same(phrases[name.lower()].vector))
            return named.get(next(same, ""))

    def offer(
        self,
        building: str,
        wanted: Description,
        matches: Sequence[PlaceMatch],
        found: Sequence[Candidate],
    ) -> None:
        """Note the matches of a search by sight, so that a client can choose one by its id."""
        with self._lock:
            for match, candidate in zip(matches, found, strict=False):
                _keep(self._sighted, match.place, (building, wanted, candidate))

    def sought_at(self, place: str) -> Description | None:
        """Return what a search by sight offered this id for. It waits for no lock."""
        offered = self._sighted.get(place)
        return offered[1] if offered else None

    def chosen(self, building: str, place: str) -> Candidate | None:
        """Return the candidate that was offered under an id."""
        offered = self._sighted.get(place)
        return offered[2] if offered and offered[0] == building else None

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

    def _where_by_sight(
        self, wanted: Description, building: Building, at: Location | None
    ) -> Result:
        assert self.sight is not None
        if taught := self.taught(wanted, building.name):
            return Result(Code.NONE, choices=[taught])
        robot = (at.x, at.y) if at else None
        stored = building.roadmap() if robot else None
        roadmap = stored[0] if stored else None
        with self.sight.reading(building.name) as sightings:
            metres_to = DriveLengths(robot, roadmap, sightings.floor).to if robot else None
            found = search(sightings, read_sought(wanted.phrase), metres_to)
            found = [each for each in found if each.probability >= WORTH_A_LOOK][:SHOWN]
            matches = [match_of(sightings, each, robot) for each in found]
        self.offer(building.name, wanted, matches, found)
        if not matches:
            return Result(Code.UNKNOWN_PLACE, f"The robot has not seen {wanted.phrase}.")
        return Result(Code.NONE, choices=matches)


def _keep(offers: "OrderedDict[Key, Value]", key: Key, value: Value) -> None:
    offers[key] = value
    offers.move_to_end(key)
    if len(offers) > _KEPT_OFFERS:
        offers.popitem(last=False)
