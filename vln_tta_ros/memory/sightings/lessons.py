"""What errands have taught: an operator's verdicts, and looks on arrival that found nothing."""

import math
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.parser import describe
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.sightings.close_looks import count_close_looks
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.store import Note, SightingStore
from vln_tta_ros.storage.episodes.journal import Entry

CONFIRMED, MISSED = "confirmed", "missed"
_SAME_METRES = 1.0
_TOLD = 5  # of each kind


class Lesson(NamedTuple):
    """A phrase that did, or did not, fit a point of the map."""

    phrase: str
    point: Point
    look: int = 0
    """For a miss: the newest look at that time. A later sighting overrules it."""


def lessons(building: Building, kind: str) -> list[Lesson]:
    """Return the lessons of a kind, oldest first."""
    anchor = building.anchor()
    notes = _store(building).notes(kind)
    return [Lesson(n.name, anchor.point(*n.record["point"]), n.record["look"]) for n in notes]


def add_lesson(building: Building, store: SightingStore, kind: str, lesson: Lesson) -> None:
    """Store a lesson."""
    point = building.anchor().inverse().point(*lesson.point)
    store.add_note(kind, Note(lesson.phrase, {"point": point, "look": lesson.look}))


def note_verdict(building: Building, phrase: str, robot: Point, is_right: bool) -> None:
    """Take an operator's word on whether the robot stands at what a phrase describes."""
    with building.edit() as edit:
        if not is_right:
            edit.names.rule_out(phrase, robot)
        elif edit.names.ruled_out(phrase):
            for point in edit.names.undo_corrections(phrase):
                if math.dist(point, robot) > _SAME_METRES:
                    edit.names.rule_out(phrase, point)
    if is_right:
        add_lesson(building, _store(building), CONFIRMED, Lesson(phrase, robot))


def note_label(state: Path, entry: Entry, is_right: bool) -> None:
    """Take the label of an episode as a verdict on where it ended, if it was a search."""
    try:
        episode = entry.read()
    except InputError:  # the label itself is stored, and a damaged episode tells no more
        return
    if episode.kind == "goal" and episode.steps:
        x, y, _ = episode.steps[-1].observation.pose.position
        phrase = describe(episode.instruction.text).phrase
        note_verdict(Buildings(state)[episode.building], phrase, (x, y), is_right)


def tell_lessons(building: Building) -> list[str]:
    """Return the newest lessons as sentences."""
    corrections = building.names().corrections
    wrong = [Lesson(phrase, point) for phrase, points in corrections.items() for point in points]
    told = (
        ("It was told that '{}' is not at ({:.1f}, {:.1f}).", wrong),
        ("It was told that '{}' is at ({:.1f}, {:.1f}).", lessons(building, CONFIRMED)),
        ("It looked, and saw no '{}' at ({:.1f}, {:.1f}).", lessons(building, MISSED)),
    )
    lines = [text.format(each.phrase, *each.point) for text, own in told for each in own[-_TOLD:]]
    if count := count_close_looks(_store(building)):
        spots = "one spot" if count == 1 else f"{count} spots"
        lines.append(f"It knows {spots} from close up, and goes by that in later searches.")
    return lines


def _store(building: Building) -> SightingStore:
    return SightingStore(sightings_file(building.state, building.name))
