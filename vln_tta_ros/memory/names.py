"""What an operator has said of a building's places: names and corrections."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.names import find_name, name_key

_SAME_POSE = 0.05  # in metres and in radians


class NameInUse(InputError):
    """Another place has the name. The message says which, and leaves the remedy to the caller."""


@dataclass
class Names:
    """A building's named poses, those that the robot notes by itself, and the corrections."""

    named: dict[str, PlaceMatch] = field(default_factory=dict)
    noted: dict[str, PlaceMatch] = field(default_factory=dict)
    """`back`, where its last request began; and `home`, where its first one did."""
    corrections: dict[str, list[Point]] = field(default_factory=dict)
    """For some descriptions, the points that an operator has ruled out."""

    def find(self, name: str) -> PlaceMatch | None:
        """Return the pose of exactly this name."""
        return self.named.get(find_name(name, self.named))

    def give(self, poses: Mapping[str, PlaceMatch], may_replace: bool = False) -> list[str]:
        """Name poses, and return the names as they are stored.

        A name that another pose has raises `NameInUse`, unless `may_replace`.
        """
        by_key = {name_key(name): name for name in self.named}
        given = []
        for typed, pose in poses.items():
            name = _checked(typed)
            earlier = name if name in self.named else by_key.get(name_key(name))
            if earlier is not None:
                old = self.named[earlier]
                if not may_replace and not _is_same(old, pose):
                    raise NameInUse(
                        f"The name '{earlier}' is already in use, at ({old.x:.1f}, {old.y:.1f})."
                    )
                del self.named[earlier]
            self.named[name] = replace(pose, name=name, score=1.0)
            by_key[name_key(name)] = name
            given.append(name)
        limits.check(len(self.named), limits.NAMES, "named places", "Remove some.")
        return given

    def remove(self, name: str) -> PlaceMatch:
        """Remove a name, and return its pose. A mistyped name is refused, and removes nothing."""
        stored = find_name(name, self.named)
        if stored:
            return self.named.pop(stored)
        if not self.named:
            raise InputError("No place has a name yet.")
        raise unknown_name("name", name, self.named)

    def rename(self, old: str, new: str) -> None:
        """Change a name, unless another place has the new one."""
        pose = self.remove(old)
        if self.find(new):
            raise InputError(f"Another place is called '{new}'. Remove that name first.")
        self.give({new: pose})

    def rule_out(self, phrase: str, point: Point) -> None:
        """Note that what a phrase describes is not at this point."""
        points = self.corrections.setdefault(find_name(phrase, self.corrections) or phrase, [])
        if point not in points:
            points.append(point)

    def ruled_out(self, phrase: str) -> list[Point]:
        """Return the points where an operator has said that this is not."""
        return [point for each in self._corrected(phrase) for point in self.corrections[each]]

    def undo_corrections(self, phrase: str) -> list[Point]:
        """Remove the corrections of a phrase, and return their points."""
        corrected = self._corrected(phrase)
        if not self.corrections:
            raise InputError("There is no correction to undo.")
        if not corrected:
            raise unknown_name("correction", phrase, self.corrections)
        return [point for each in corrected for point in self.corrections.pop(each)]

    def _corrected(self, phrase: str) -> list[str]:
        key = name_key(phrase)
        return [each for each in self.corrections if name_key(each) == key]


def _checked(name: str) -> str:
    name = " ".join(name.split())
    limits.check(len(name), limits.NAME_CHARACTERS, "characters in the name", "Shorten it.")
    if not name.isprintable() or not name_key(name):
        raise InputError(f"{name!r} is no name. Use letters or digits.")
    return name


def _is_same(one: PlaceMatch, other: PlaceMatch) -> bool:
    distance = math.dist((one.x, one.y), (other.x, other.y))
    return max(distance, abs(wrap(one.yaw - other.yaw))) <= _SAME_POSE
