"""The look on arrival: ever closer crops for a thing, and the whole picture for a room."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.phrases import Floats, Phrase, RoomPhrase, pooled_score, support
from vln_tta_ros.memory.sightings.shots import window_metres
from vln_tta_ros.memory.sightings.spots import APART
from vln_tta_ros.perception.camera.sight_lines import (
    cut_towards,
    rays_through,
    shares_of,
    squares_of,
)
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
_PANORAMA_WEIGHTS = 0.25, 0.9, 1.4  # of the memory's log-odds, of the look's score, and of 1
_NARROW_WEIGHTS = 0.7, 0.5, 0.6
_ROOM_WEIGHTS = 0.8, 0.4, 0.5
_SIDES = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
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
    twin: "CloseLook | None" = None
    """A look at another spot on the same line of sight. One picture cannot tell the two apart."""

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

    @property
    def is_off_centre(self) -> bool:
        """Whether the thing shows clearly, and yet not in the closest crop."""
        return bool(self.scores[-1].max() < _BLANK_SCORE and self.scores.max() >= _CLEAR_SCORE)


class RoomLook(NamedTuple):
    """What the camera shows of a room."""

    score: float
    best_part: KeyFrame

    def log_odds(self, remembered: float, taught: float = 0.0) -> float:
        """Return the log-odds that it is the room, given those from memory and verdicts."""
        return _joined(_ROOM_WEIGHTS, self.score, remembered, taught)


def look_round(frames: Sequence[KeyFrame], phrase: RoomPhrase, embed: EmbedPictures) -> RoomLook:
    """Score all that the cameras show as one room."""
    parts = [part for frame in frames for part in _parts_of(frame)]
    fits, weights = phrase.votes(embed([part.pixels for part in parts])[:, WHOLE])
    best = int(support(fits, weights).argmax())
    return RoomLook(pooled_score(fits, weights), parts[best])


def _parts_of(frame: KeyFrame) -> list[KeyFrame]:
    if not frame.is_panorama:
        return squares_of(frame)
    return [cut_towards(frame, frame.pose[:3, 3] + side, math.pi / 2) for side in _SIDES]


def close_score(wholes: Floats, bests: Floats) -> float:
    """Return a mean of the crops' log-odds: of each as a whole, and of its best window.

    It leaves out the worst whole, whose crop is too wide or too close.
    """
    return float(np.sort(wholes)[1:].mean() + bests.mean()) / 2


def log_odds_on_arrival(
    score: float, remembered: float, is_panorama: bool, taught: float = 0.0
) -> float:
    """Return the log-odds that a thing is there, from a look's score, memory and verdicts."""
    weights = _PANORAMA_WEIGHTS if is_panorama else _NARROW_WEIGHTS
    return _joined(weights, score, remembered, taught)


def _joined(weights: Sequence[float], score: float, remembered: float, taught: float) -> float:
    """Weigh the evidence. Nothing outweighs a picture that shows nothing like what is sought."""
    both = float(np.dot(weights, (remembered, score, 1)))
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
    better, worse = sorted(
        [look, _look_at(frame, peak, phrase, embed)], key=lambda each: -each.score
    )
    return better._replace(twin=worse) if _is_twin(look, peak) else better


def _is_twin(look: CloseLook, point: Numbers) -> bool:
    """Return whether a point is another spot, and yet lies within the closest crop."""
    shares = shares_of(look.crops[-1], point - look.frame.pose[:3, 3])
    return math.dist(point[:2], look.point[:2]) >= APART and bool(np.abs(shares - 0.5).max() < 0.5)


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
    peak: Numbers = points[middle]
    # The middle's ray may pass it too, through a door beside it, so the windows vote.
    for_spot = gaps[best] <= _SAME_SPOT_METRES
    for_peak = np.linalg.norm(points[best, :2] - peak[:2], axis=1) <= _SAME_SPOT_METRES
    is_elsewhere = gaps[middle] > _SAME_SPOT_METRES and for_peak.sum() >= for_spot.sum()
    return peak if is_elsewhere else None


def _aim(frame: KeyFrame, target: Numbers) -> Numbers:
    """Return a point to centre on. Straight down, a crop would show the robot and little else."""
    eye = frame.pose[:3, 3]
    lowest = eye[2] + math.dist(eye[:2], target[:2]) * math.tan(_LOWEST_AIM)
    return np.array([target[0], target[1], max(target[2], lowest)])
