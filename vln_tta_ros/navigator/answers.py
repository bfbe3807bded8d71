"""Answering questions, and taking note of names and corrections. Nothing here moves the robot."""

import math
from collections import Counter
from dataclasses import replace

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.language.plan import Question, Topic
from vln_tta_ros.memory.names import NameInUse
from vln_tta_ros.memory.sightings.lessons import note_verdict
from vln_tta_ros.memory.sightings.search import LIKELY
from vln_tta_ros.navigator.finder import Finder
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.policies.tokenizer import main_words, words

NOWHERE = "The robot does not know where it is. Check that its pilot runs and is localised."
_NO_ANSWER = "The robot can say where it is, what it sees, where a place is, and which it knows."
_AT_A_NAME_M = 1.5
_NEAR_A_NAME_M = 6.0
_LISTED_WORDS = 4
_LISTED_NAMES = 30
_ARTICLES = ("the", "a", "an", "my", "our", "your")
_ROOMS = {
    "living": "living room",
    "dining": "dining room",
    "laundry": "laundry room",
    "conference": "conference room",
    **{word: word for word in ("kitchen", "bedroom", "bathroom", "hallway", "office", "lobby")},
    **{word: word for word in ("closet", "garage", "gym", "library", "staircase", "patio")},
}
"""The words in captions that name a room, and what to call it."""


def answer(question: Question, finder: Finder, at: Location | None) -> Result:
    """Answer a question, or take note of a name or a correction."""
    if question.topic is Topic.OTHER:
        return Result(Code.NO_ANSWER, _NO_ANSWER)
    if at is None:
        return Result(Code.NO_ANSWER, NOWHERE)
    if question.topic is Topic.PLACE:
        return _where_is(question, finder, at)
    if question.topic in (Topic.NAMING, Topic.CORRECTION):
        return _take_name(question, finder, at)
    if question.topic is Topic.WRONG:
        phrase = question.subject or finder.last_phrase
        if not phrase:
            return Result(Code.NO_ANSWER, "Say what this is not, as in 'that is not the kitchen'.")
        return Result(Code.NONE, _rule_out(phrase, finder, at))
    if question.topic is Topic.RIGHT:
        with finder.reading(at.building) as building:
            building.check_on_its_map()
            note_verdict(building, _without_article(question.subject), (at.x, at.y), is_right=True)
        return Result(Code.NONE, f"The robot will remember that this is {question.subject}.")
    if question.topic is Topic.NAMES:
        return Result(Code.NONE, _list_names(finder, at.building))
    return Result(Code.NONE, _describe_position(finder, at))


def name_place(
    finder: Finder, name: str, at: Location | None, place: str = "", may_replace: bool = False
) -> str:
    """Name the robot's pose, or a remembered place of its building. Return a confirmation."""
    if at is None:
        raise InputError(NOWHERE)
    with finder.reading(at.building) as building:
        if not place:
            building.check_on_its_map()
        pose = building.pose_of(place) if place else PlaceMatch("", at.x, at.y, at.yaw)
        with building.edit() as edit:
            [stored] = edit.names.give({name: pose}, may_replace)
    return f"({pose.x:.1f}, {pose.y:.1f}) is now called '{stored}'."


def rename_place(finder: Finder, building_name: str, name: str, new_name: str) -> str:
    """Change a name, or remove it if the new one is empty. Return a confirmation."""
    with finder.reading(building_name) as building, building.edit() as edit:
        if not new_name:
            return f"The name '{edit.names.remove(name).name}' is removed."
        edit.names.rename(name, new_name)
    return f"'{name}' is now called '{new_name}'."


def _take_name(question: Question, finder: Finder, at: Location) -> Result:
    name = _without_article(question.subject)
    try:
        message = name_place(finder, name, at, may_replace=question.topic is Topic.CORRECTION)
    except NameInUse as error:
        return Result(Code.NEEDS_CONFIRMATION, f"{error} Move it to where the robot is?")
    return Result(Code.NONE, message)


def _where_is(question: Question, finder: Finder, at: Location) -> Result:
    assert question.description is not None, "such a question has a description"
    found = finder.where(question.description, at.building, at)
    if not found.choices:
        return found
    best = found.choices[0]
    what = f"'{best.name}' is" if best.name else "The best fit is"
    message = f"{what} at ({best.x:.1f}, {best.y:.1f}), {_metres(best, at):.0f} m from the robot."
    if best.sighting:
        surely = "is" if best.score >= LIKELY else "may be"
        phrase = question.description.phrase.capitalize()
        message = f"{phrase} {surely} {_metres(best, at):.0f} m from the robot."
    return replace(found, message=message)


def _rule_out(phrase: str, finder: Finder, at: Location) -> str:
    with finder.reading(at.building) as building, building.edit() as edit:
        building.check_on_its_map()
        named = edit.names.find(phrase)
        if named:
            return f"'{named.name}' is a named place. Say 'this is {phrase}' at the right one."
        edit.names.rule_out(_without_article(phrase), (at.x, at.y))
    return f"Asked for {phrase}, the robot will not come here again."


def _list_names(finder: Finder, building_name: str) -> str:
    with finder.reading(building_name) as building:
        names = sorted(building.names().named)
        count = len(building.visited())
    listed = ", ".join(names[:_LISTED_NAMES]) or "none"
    more = " and more" if len(names) > _LISTED_NAMES else ""
    return f"The robot remembers {count} places. Names: {listed}{more}."


def _describe_position(finder: Finder, at: Location) -> str:
    """Say where the robot is by the nearest name or room, and what it has seen there."""
    with finder.reading(at.building) as building:
        named = building.names().named.values()
    nearest = min(named, key=lambda pose: _metres(pose, at), default=None)
    seen = finder.nearest(at)
    captions = " ".join(seen.views.captions) if seen and seen.views else ""
    room = _room(captions)
    if nearest and (_metres(nearest, at) <= _NEAR_A_NAME_M or not room):
        metres = _metres(nearest, at)
        relation = "by" if metres <= _AT_A_NAME_M else f"{metres:.0f} m from"
        where = f"{relation} '{nearest.name}'"
    elif room:
        where = f"in what looks like the {room}"
    else:
        where = "in a room that it cannot name"
    message = f"The robot is {where}, at ({at.x:.1f}, {at.y:.1f}) in '{at.building}'."
    things = main_words(captions, _LISTED_WORDS)
    return f"{message} Here it has seen: {', '.join(things)}." if things else message


def _room(captions: str) -> str:
    """Return the room that the captions name most often, or ''."""
    counts = Counter(_ROOMS[word] for word in words(captions) if word in _ROOMS)
    return max(counts, key=counts.__getitem__, default="")


def _without_article(name: str) -> str:
    article, _, rest = name.partition(" ")
    return rest if rest and article.lower() in _ARTICLES else name


def _metres(pose: PlaceMatch, at: Location) -> float:
    return math.dist((pose.x, pose.y), (at.x, at.y))
