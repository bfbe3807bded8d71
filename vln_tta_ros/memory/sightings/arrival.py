"""The look on arrival: ever closer crops of the camera's picture, scored by the phrase."""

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

_WIDEST = math.radians(95)
_ZOOMS = 1.0, 0.55, 0.3
"""Each crop's width, as a share of the widest that the picture allows."""
_SAME_SPOT_METRES = 0.5
_CLEAR_SCORE = 0.0
_AS_GOOD_NATS = 1.0
_LOWEST_AIM = math.radians(-50)
_IS_SMALL = WINDOWS[:, 2] == WINDOWS[:, 2].min()
# Fitted as docs/finding.md says. A narrow camera's memory has finer windows, and counts for more.
_PANORAMA_MEMORY_WEIGHT, _NARROW_MEMORY_WEIGHT = 0.3, 0.6
_LOG_ODDS_A_NAT, _LOG_ODDS_AT_0 = 0.8, 0.8
_VETO_SCORE, _VETO_LOG_ODDS_A_NAT = -3.0, 2.0
_BLANK_SCORE = -4.5


class CloseLook(NamedTuple):
    """What the camera shows where a thing should be."""

    frame: KeyFrame
    point: Numbers
    crops: Sequence[KeyFrame]
    """Centred on the point, the widest first."""
    vectors: Floats
    """Of [crops, windows, width]."""
    scores: Floats
    """Of [crops, windows]."""

    @property
    def picture(self) -> Pixels:
        """What to show a person."""
        return self.crops[0].pixels if self.frame.is_panorama else self.frame.pixels

    @property
    def score(self) -> float:
        """How well it fits the phrase."""
        return close_score(self.scores[:, WHOLE], self.scores.max(1))

    @property
    def is_blank(self) -> bool:
        """Whether no window shows even a part of the thing."""
        return bool(self.scores.max() < _BLANK_SCORE)

    def log_odds(self, remembered: float, taught: float = 0.0) -> float:
        """Return the log-odds that the thing is there, given those from memory and verdicts."""
        return log_odds_on_arrival(self.score, remembered, self.frame.is_panorama, taught)


def close_score(wholes: Floats, bests: Floats) -> float:
    """Return a mean of the crops' log-odds: of each as a whole, and of its best window.

    It leaves out the worst whole, whose crop is too wide or too close.
    """
    return float(np.sort(wholes)[1:].mean() + bests.mean()) / 2


def log_odds_on_arrival(
    score: float, remembered: float, is_panorama: bool, taught: float = 0.0
) -> float:
    """Join a look's score with the log-odds from memory and from verdicts.

    Neither outweighs a picture that shows nothing like the thing, as it may have gone.
    """
    weight = _PANORAMA_MEMORY_WEIGHT if is_panorama else _NARROW_MEMORY_WEIGHT
    both = weight * remembered + _LOG_ODDS_A_NAT * score + _LOG_ODDS_AT_0
    return min(both + taught, _VETO_LOG_ODDS_A_NAT * (score - _VETO_SCORE))


def look_closely(
    frames: Sequence[KeyFrame], target: Numbers, phrase: Phrase, embed: EmbedPictures
) -> CloseLook:
    """Look at a point, or at another one if the thing shows better there."""
    frame = min(
        frames, key=lambda each: np.abs(shares_of(each, target - each.pose[:3, 3]) - 0.5).max()
    )
    look = _look_at(frame, target, phrase, embed)
    peak = _peak_elsewhere(look)
    if peak is None:
        return look
    # A window of bare wall often scores for the thing beside it, so only crops can decide.
    return max(look, _look_at(frame, peak, phrase, embed), key=lambda each: each.score)


def _look_at(frame: KeyFrame, point: Numbers, phrase: Phrase, embed: EmbedPictures) -> CloseLook:
    widest = min(_WIDEST, *frame.field)
    crops = [cut_towards(frame, _aim(frame, point), zoom * widest) for zoom in _ZOOMS]
    vectors = embed([crop.pixels for crop in crops])
    return CloseLook(frame, point, crops, vectors, phrase.score(vectors))


def _peak_elsewhere(look: CloseLook) -> Numbers | None:
    """Return where the widest crop shows the thing, if that is another spot."""
    wide = look.crops[0]
    rays = rays_through(wide.pose, wide.field, WINDOWS[:, :2])
    points: Numbers = wide.pose[:3, 3] + rays * window_metres(wide, look.frame)[:, None]
    gaps = np.linalg.norm(points[:, :2] - look.point[:2], axis=1)
    scores = np.where(_IS_SMALL & np.isfinite(gaps), look.scores[0], -math.inf)
    if scores.max() < _CLEAR_SCORE:
        return None
    # The ray of a window at the thing's edge passes it, and ends on the wall behind.
    best = np.flatnonzero(scores >= scores.max() - _AS_GOOD_NATS)
    centres = WINDOWS[best, :2]
    middle = best[np.linalg.norm(centres - centres.mean(0), axis=1).argmin()]
    return points[middle] if gaps[middle] > _SAME_SPOT_METRES else None


def _aim(frame: KeyFrame, target: Numbers) -> Numbers:
    """Return a point to centre on. Straight down, a crop would show the robot and little else."""
    eye = frame.pose[:3, 3]
    lowest = eye[2] + math.dist(eye[:2], target[:2]) * math.tan(_LOWEST_AIM)
    return np.array([target[0], target[1], max(target[2], lowest)])
