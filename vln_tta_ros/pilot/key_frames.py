"""Choosing the pictures of a drive that are worth remembering."""

import math
from collections.abc import Callable, Sequence

from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.transforms import Transform, yaw_of
from vln_tta_ros.perception.camera.framing import is_blurred

_ONE_PINHOLE = (0.75, math.radians(40))
_ALL_ROUND = (3.0, math.inf)
"""The metres, or the turn, from one key frame to the next."""
_PATIENCE = 2.0  # spacings, after which a blurred picture is better than none


class KeyFrameChooser:
    """Takes a key frame each time the robot has driven or turned far enough."""

    def __init__(self, has_one_pinhole: bool) -> None:
        self._spacing = _ONE_PINHOLE if has_one_pinhole else _ALL_ROUND
        self._last: Transform | None = None

    def note(self, pose: Transform) -> None:
        """Note the robot's pose at a key frame."""
        self._last = pose

    def choose(self, pose: Transform, take: Callable[[], Sequence[KeyFrame]]) -> Sequence[KeyFrame]:
        """Return what `take` gives, if a key frame is due at this pose and it is sharp."""
        spacings = self._spacings_to(pose)
        if spacings < 1:
            return ()
        frames = take()
        if spacings < _PATIENCE:
            frames = [frame for frame in frames if not is_blurred(frame.pixels)]
        if frames:
            self.note(pose)
        return frames

    def _spacings_to(self, pose: Transform) -> float:
        last = self._last
        if last is None:
            return math.inf
        metres, radians = self._spacing
        turn = abs(wrap(yaw_of(pose) - yaw_of(last)))
        return max(math.dist(pose[:2, 3], last[:2, 3]) / metres, turn / radians)
