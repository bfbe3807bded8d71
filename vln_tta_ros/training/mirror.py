"""Data augmentation by mirroring buildings and swapping left and right in instructions."""

import re
from dataclasses import replace

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_COUNT, Position
from vln_tta_ros.core.observation import Candidate, Observation, Pose, ViewFeatures
from vln_tta_ros.core.protocols import Task, World

_VIEWS = [view - view % VIEW_COLUMNS + -view % VIEW_COLUMNS for view in range(VIEW_COUNT)]
_OPPOSITES = {"left": "right", "right": "left"}
# "Right next to" and its like name no side.
_SIDE = re.compile(
    r"\b(left|right(?! (?:next|before|outside|inside|in front|there|beside|by)\b))"
    r"(?=(?:most|hand)?\b)"
)


def mirror_task(task: Task) -> Task:
    """The task as it reads in a `MirroredWorld`. Its id and places stay, so teachers apply."""
    text = _SIDE.sub(lambda side: _OPPOSITES[side[1]], task.instruction.text.lower())
    return replace(task, instruction=Instruction(text, max_steps=task.instruction.max_steps))


class MirroredWorld:
    """A world with x negated."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._images: dict[Observation, Observation] = {}
        self._originals: dict[Observation, Observation] = {}
        self._views: dict[ViewFeatures, ViewFeatures] = {}

    def start(self, task: Task) -> Observation:
        return self._mirror(self._world.start(task))

    def move(self, origin: Observation, place: str) -> Observation:
        return self._mirror(self._world.move(self._originals[origin], place))

    def _mirror(self, original: Observation) -> Observation:
        if original not in self._images:
            pose = original.pose
            image = replace(
                original,
                pose=Pose(_flip(pose.position), -pose.heading, pose.elevation),
                candidates=tuple(
                    Candidate(c.place, _flip(c.position)) for c in original.candidates
                ),
                views=original.views and self._mirror_views(original.views),
            )
            self._images[original], self._originals[image] = image, original
        return self._images[original]

    def _mirror_views(self, views: ViewFeatures) -> ViewFeatures:
        if views not in self._views:
            self._views[views] = views.reordered(_VIEWS)
        return self._views[views]


def _flip(position: Position) -> Position:
    return -position[0], position[1], position[2]
