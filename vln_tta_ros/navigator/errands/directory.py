"""What the robot can say of its building without moving: names, searches and answers."""

import math
from collections.abc import Collection
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.goal_search import GoalSearch, PhraseEmbedder
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.stores.place_names import PlaceNames, editing_names, names_file, read_names
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.navigator.errands.naming import give_name, remove_name, rename
from vln_tta_ros.navigator.errands.reply import Reply
from vln_tta_ros.policies.goals.model import GoalScorer
from vln_tta_ros.policies.tokenizer import main_words
from vln_tta_ros.requests.names import match_name, plain_name
from vln_tta_ros.requests.parsing import Kind, Request, Topic, destination_of
from vln_tta_ros.storage import files

_AT_A_NAME, _NEAR_A_NAME, _NEAR_A_PLACE = 1.5, 6.0, 3.0
_WORDS, _LISTED_NAMES = 4, 30
_NOWHERE = "The robot does not know where it is yet. Check that its pilot runs and is localised."
_NO_ANSWER = "The robot can say where it is, what it sees, where a place is, and which it knows."


class Directory:
    """Reads the memory by itself, so that it can answer while an errand is under way.

    Use it from one thread.
    """

    def __init__(
        self,
        state: Path,
        encoder: str,
        scorer: GoalScorer | None,
        embed_phrase: PhraseEmbedder = lambda text: None,
    ) -> None:
        self.state, self._graph = state, PlaceGraph(PlaceMemory(state, encoder))
        self._search = GoalSearch(scorer, self._graph) if scorer else None
        self._real_words: Collection[str] = scorer.tokenizer.ids if scorer else ()
        if self._search:
            self._search.embed_phrase = embed_phrase

    def prepare(self, building: str) -> None:
        """Search once, so that the next search need not encode places or load a model."""
        self._graph.refresh()
        if self._search:
            self._search.search("room", building)

    def where(self, text: str, building: str, at: Location | None = None) -> Reply:
        """Return the places that fit a description as `choices`. A name comes before a search."""
        names, wanted = read_names(names_file(self.state, building)), destination_of(text)
        if name := match_name(wanted, names.named, self._real_words):
            return Reply(Kind.QUESTION, choices=[names.named[name]])
        self._graph.refresh()
        if self._search is None:
            return Reply(Kind.QUESTION, "No place has that name, and this policy cannot search.")
        if not self._graph.memory.known(building):
            return Reply(Kind.QUESTION, "No place is remembered. 'vln-tta tour' visits them.")
        origin = self._nearest(at) if at else None
        found = self._search.search(text, building, origin)
        message = "" if found else "The robot does not know such a place."
        unknown = self._search.unknown_words(text)
        return Reply(
            Kind.QUESTION, message, choices=found.matches if found else (), unknown_words=unknown
        )

    def name(self, name: str, at: Location | None, place: str = "") -> str:
        """Name the robot's pose, or a remembered place of its building. Return a confirmation."""
        if at is None:
            raise InputError(_NOWHERE)
        pose = PlaceMatch("", at.x, at.y, at.yaw)
        if place:
            pose = remembered_pose(self._graph, at.building, place)
        with editing_names(names_file(self.state, at.building)) as names:
            name = give_name(names, name, pose)
        return f"({pose.x:.1f}, {pose.y:.1f}) is now called '{name}'."

    def rename(self, building: str, name: str, new_name: str) -> str:
        """Change a name, or remove it if the new one is empty. Return a confirmation."""
        with editing_names(names_file(self.state, building)) as names:
            if not new_name:
                return f"The name '{remove_name(names, name).name}' is removed."
            rename(names, name, new_name)
        return f"'{name}' is now called '{new_name}'."

    def revision(self, building: str) -> str:
        """Return a text that changes whenever the building's places or names do."""
        self._graph.refresh()
        known, path = self._graph.memory.known(building), names_file(self.state, building)
        names = files.checksum([path]) if path.exists() else ""
        return f"{building}/{len(known)}/{max(known.values(), default=0)}/{names}"

    def positions(self, building: str) -> dict[str, Point]:
        return self._graph.memory.positions(building)

    def names(self, building: str) -> list[PlaceMatch]:
        return list(read_names(names_file(self.state, building)).named.values())

    def answer(self, request: Request, at: Location | None) -> Reply:
        """Answer a question, or take note of a correction."""
        if request.topic is Topic.OTHER or at is None:
            return Reply(Kind.QUESTION, _NO_ANSWER if request.topic is Topic.OTHER else _NOWHERE)
        if request.topic is Topic.PLACE:
            return _as_answer(self.where(request.subject, at.building, at), at)
        if request.topic in (Topic.NAMING, Topic.CORRECTION):
            return Reply(Kind.QUESTION, self.name(plain_name(request.subject), at))
        if request.topic is Topic.WRONG:
            return Reply(Kind.QUESTION, self._rule_out(request.subject, at))
        names = read_names(names_file(self.state, at.building))
        if request.topic is Topic.NAMES:
            return Reply(Kind.QUESTION, self._list(names, at.building))
        return Reply(Kind.QUESTION, self._describe(names, at))

    def _rule_out(self, text: str, at: Location) -> str:
        with editing_names(names_file(self.state, at.building)) as names:
            if name := match_name(text, names.named, self._real_words):
                return f"'{name}' is a named place. Say 'this is the {name}' at the right one."
            names.wrong.setdefault(plain_name(text), []).append([at.x, at.y])
        return f"Asked for {text}, the robot will not come here again."

    def _list(self, names: PlaceNames, building: str) -> str:
        self._graph.refresh()
        listed = ", ".join(sorted(names.named)[:_LISTED_NAMES]) or "none"
        more = " and more" if len(names.named) > _LISTED_NAMES else ""
        count = len(self._graph.memory.known(building))
        return f"The robot remembers {count} places. Names: {listed}{more}."

    def _describe(self, names: PlaceNames, at: Location) -> str:
        self._graph.refresh()
        gaps = {name: _metres(pose, at) for name, pose in names.named.items()}
        answer = f"The robot is at ({at.x:.1f}, {at.y:.1f}) in '{at.building}'"
        if gaps and gaps[name := min(gaps, key=gaps.__getitem__)] <= _NEAR_A_NAME:
            answer += (
                f", {'by' if gaps[name] <= _AT_A_NAME else f'{gaps[name]:.0f} m from'} '{name}'"
            )
        seen = self._nearest(at)
        words = main_words(" ".join(seen.views.captions), _WORDS) if seen and seen.views else []
        return f"{answer}. Here it has seen: {', '.join(words)}." if words else f"{answer}."

    def _nearest(self, at: Location) -> Observation | None:
        memory = self._graph.memory
        stored = (memory.observation(at.building, name) for name in memory.known(at.building))
        places = self._search.places(at.building) if self._search else stored
        gaps = {each: math.dist(each.pose.position[:2], (at.x, at.y)) for each in places}
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        return nearest if nearest and gaps[nearest] <= _NEAR_A_PLACE else None


def remembered_pose(graph: PlaceGraph, building: str, place: str) -> PlaceMatch:
    graph.refresh()
    if place not in (known := graph.memory.known(building)):
        if not known:
            raise InputError(f"No place of '{building}' is remembered. 'vln-tta tour' visits them.")
        raise InputError(f"The robot remembers no place '{place}'. See 'vln-tta places list'.")
    return PlaceMatch(place, *graph.memory.observation(building, place).pose.position[:2], 0.0)


def _as_answer(found: Reply, at: Location) -> Reply:
    if not found.choices:
        return found
    best = found.choices[0]
    what = f"'{best.name}' is" if best.name else "The best fit is"
    message = f"{what} at ({best.x:.1f}, {best.y:.1f}), {_metres(best, at):.0f} m from the robot."
    return Reply(Kind.QUESTION, message, choices=found.choices, unknown_words=found.unknown_words)


def _metres(pose: PlaceMatch, at: Location) -> float:
    return math.dist((pose.x, pose.y), (at.x, at.y))
