"""Shifts of an instruction's wording. Under one seed, an episode always gets the same text."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from sim_bridge.shifts.names import WORDING_SHIFTS, Shift
from vln_tta_ros.core.protocols import Task

_WORD = re.compile(r"(?<![<\w])[^\W\d_]+")  # but not a dialogue's marks, such as <NAV>
_SYNONYMS = {
    "armchair": "seat", "bathroom": "washroom", "bathtub": "bath", "bed": "bunk",
    "bedroom": "bedchamber", "bookshelf": "bookcase", "cabinet": "cupboard", "chair": "seat",
    "chairs": "seats", "closet": "wardrobe", "continue": "proceed", "couch": "settee",
    "counter": "worktop", "door": "portal", "doors": "portals", "doorway": "threshold",
    "enter": "access", "exit": "vacate", "fireplace": "hearth", "fridge": "icebox",
    "go": "travel", "hall": "passage", "hallway": "passageway", "head": "advance",
    "kitchen": "galley", "lamp": "lantern", "large": "huge", "leave": "vacate",
    "left": "leftwards", "near": "beside", "oven": "cooker", "painting": "artwork",
    "pass": "bypass", "past": "beyond", "picture": "photograph", "plant": "houseplant",
    "refrigerator": "icebox", "right": "rightwards", "room": "chamber", "rug": "mat",
    "sink": "basin", "small": "little", "sofa": "settee", "staircase": "stairway",
    "stairs": "stairway", "steps": "treads", "stop": "halt", "stove": "cooker",
    "straight": "onward", "television": "telly", "through": "via", "toilet": "lavatory",
    "turn": "swing", "tv": "telly", "wait": "remain", "walk": "stroll",
}  # fmt: skip


def shift_wording(task: Task, shifts: Sequence[Shift], seed: int) -> Task:
    """Apply the shifts of the wording, in turn, to a task's instruction."""
    text = task.instruction.text
    for shift in shifts:
        if shift.kind in WORDING_SHIFTS:
            text = _reword(text, shift, random.Random(f"{seed}/{shift.kind}/{task.id}"))
    if text == task.instruction.text:
        return task
    # A benchmark's stored token ids are those of the old text.
    return replace(task, instruction=replace(task.instruction, text=text, token_ids=()))


def _reword(text: str, shift: Shift, rng: random.Random) -> str:
    def change(word: re.Match[str]) -> str:
        return _CHANGES[shift.kind](word[0], rng) if rng.random() < shift.share else word[0]

    changed = _WORD.sub(change, text)
    if first := _WORD.search(text):  # an instruction needs a word
        return changed if _WORD.search(changed) else first[0]
    return text


def _synonym(word: str, rng: random.Random) -> str:
    return _SYNONYMS.get(word.lower(), word)


def _typo(word: str, rng: random.Random) -> str:
    """Drop a letter, double one, or exchange two, as a hasty typist does."""
    if len(word) < 4:
        return word
    at = rng.randrange(1, len(word) - 1)
    start, letter, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
    middle = rng.choice([following, letter + letter + following, following + letter])
    return start + middle + end


def _omission(word: str, rng: random.Random) -> str:
    return ""


_CHANGES: dict[str, Callable[[str, random.Random], str]] = {
    "synonyms": _synonym,
    "typos": _typo,
    "omit": _omission,
}
