"""The look on arrival: closer crops of the camera's picture, scored by the phrase."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.phrases import Floats, Phrase
from vln_tta_ros.memory.sightings.shots import window_metres
from vln_tta_ros.perception.camera.sight_lines import cut_towards, rays_through, shares_of
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE, WINDOWS

EmbedPictures = Callable[[Sequence[Pixels]], Floats]
"""Gives unit vectors of [pictures, windows, width]."""

_WIDE, _CLOSE = math.radians(95), math.radians(50)
_CLOSE_SHARE = 0.6  # of a narrow picture's height
_SAME_SPOT_METRES = {True: 0.5, False: 1.2}
"""For a panorama from near by, and for a narrow picture."""
_BENEFIT_NATS = 1.5  # of the doubt, for the point that several looks have agreed on
_LOWEST_AIM = math.radians(-50)
# Fitted as docs/finding.md says.
_MEMORY_WEIGHT, _LOG_ODDS_A_NAT, _LOG_ODDS_AT_0 = 0.7, 0.45, 1.3
_VETO_SCORE, _VETO_LOG_ODDS_A_NAT = -4.0, 1.0


class CloseLook(NamedTuple):
    """What the camera shows where a thing should be."""

    picture: Pixels
    whole_score: float
    """Of the best crop as a whole."""
    best_score: float
    """Of the best window in any crop."""
    peak: Numbers | None
    """Where the thing seems to be, if that is not where it was expected."""

    def log_odds(self, remembered: float) -> float:
        """Return the log-odds that the thing is there, given those from memory.

        Memory cannot outweigh a picture that shows nothing like it, as the thing may have gone.
        """
        both = _MEMORY_WEIGHT * remembered + _LOG_ODDS_A_NAT * self.whole_score + _LOG_ODDS_AT_0
        return min(both, _VETO_LOG_ODDS_A_NAT * (self.best_score - _VETO_SCORE))


def look_closely(
    frames: Sequence[KeyFrame], target: Numbers, phrase: Phrase, embed: EmbedPictures
) -> CloseLook:
    """Score a wide and a close crop of the key frame that faces a point best."""
    frame = min(
        frames, key=lambda each: np.abs(shares_of(each, target - each.pose[:3, 3]) - 0.5).max()
    )
    wide = cut_towards(frame, _aim(frame, target), _WIDE)
    [wide_scores] = phrase.score(embed([wide.pixels]))
    eye = frame.pose[:3, 3]
    rays = rays_through(wide.pose, wide.field, WINDOWS[:, :2])
    points = eye + rays * window_metres(wide, frame)[:, None]
    gaps = np.nan_to_num(np.linalg.norm(points[:, :2] - target[:2], axis=1), nan=math.inf)
    is_small = WINDOWS[:, 2] == WINDOWS[:, 2].min()
    is_there = gaps <= max(_SAME_SPOT_METRES[frame.is_panorama], gaps[is_small].min())
    if not frame.is_panorama:  # it looks from afar, and may show the thing somewhere else
        wide_scores = np.where(is_there, wide_scores, -math.inf)
    best = int(np.where(is_small, wide_scores + _BENEFIT_NATS * is_there, -math.inf).argmax())
    ray = rays[best]
    close = cut_towards(frame, eye + ray, min(_CLOSE, _CLOSE_SHARE * min(frame.field)))
    [close_scores] = phrase.score(embed([close.pixels]))
    return CloseLook(
        wide.pixels if frame.is_panorama else frame.pixels,
        float(max(wide_scores[WHOLE], close_scores[WHOLE])),
        float(max(wide_scores.max(), close_scores.max())),
        None if is_there[best] or math.isinf(gaps[best]) else points[best],
    )


def _aim(frame: KeyFrame, target: Numbers) -> Numbers:
    """Return a point to centre on. Straight down, a crop would show the robot and little else."""
    eye = frame.pose[:3, 3]
    lowest = eye[2] + math.dist(eye[:2], target[:2]) * math.tan(_LOWEST_AIM)
    return np.array([target[0], target[1], max(target[2], lowest)])
