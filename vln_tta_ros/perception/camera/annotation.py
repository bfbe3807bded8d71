"""Drawing on a panorama: the policy's choice among the candidates, or each view's words."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.geometry import VIEW_COLUMNS, view_angles, wrap
from vln_tta_ros.core.observation import Observation, Pixels
from vln_tta_ros.perception.camera.images import decode_compressed, encode_jpeg

Colour = tuple[int, int, int]
_WIDTH, _WORDS_WIDTH = 1024, 1920
_CHOSEN, _OTHER, _WHITE, _BLACK = (215, 0, 90), (50, 130, 230), (255, 255, 255), (0, 0, 0)
_LINES, _LINE_HEIGHT = 6, 23


def with_frame(jpeg: bytes, window: Sequence[float] | np.ndarray) -> bytes:
    """Draw a frame round a part of a JPEG: its centre and its side, as shares of the picture."""
    picture = decode_compressed(jpeg)
    corners = np.add(window[:2], np.array([[-0.5], [0.5]]) * window[2]) * picture.shape[1::-1]
    first, last = corners.round().astype(int).tolist()
    cv2.rectangle(picture, first, last, _CHOSEN, 2)
    return encode_jpeg(picture)


def annotate(seen: Observation, waypoint: Waypoint) -> Pixels:
    """Mark each candidate's direction, probability and distance."""
    assert seen.panorama is not None
    picture = _resized(seen.panorama, _WIDTH)
    probabilities = dict(zip(waypoint.actions, waypoint.probabilities, strict=False))
    for candidate, (heading, _, distance) in zip(seen.candidates, seen.bearings, strict=True):
        x = round((wrap(heading - seen.pose.heading) / math.tau + 0.5) * _WIDTH)
        chosen = candidate.place == waypoint.decision.action
        colour = _CHOSEN if chosen else _OTHER
        cv2.line(picture, (x, _WIDTH // 4), (x, _WIDTH // 2), colour, 4 if chosen else 1)
        label = f"{probabilities.get(candidate.place, 0):.0%} {distance:.1f}m"
        _write(picture, label, min(max(x - 45, 0), _WIDTH - 110), _WIDTH // 4 - 8, colour)
    if waypoint.decision.stop:
        _write(picture, "STOP", _WIDTH // 2 - 25, 30, _CHOSEN)
    return picture


def draw_words(panorama: Pixels, words: Sequence[Sequence[str]], marked: int | None) -> Pixels:
    """Write the first words of each of the 36 views in its direction. Column 0 is the centre."""
    picture, half = _resized(panorama, _WORDS_WIDTH), _WORDS_WIDTH // VIEW_COLUMNS // 2
    for view, own in enumerate(words):
        heading, elevation = view_angles(view)
        x = round((wrap(heading) / math.tau + 0.5) * _WORDS_WIDTH) % _WORDS_WIDTH
        y = round((0.5 - elevation / math.pi) * len(picture))
        colour = _CHOSEN if view == marked else _BLACK
        # The view behind is split between the picture's two edges.
        for left in (x - half + 15,) if x else (2, _WORDS_WIDTH - half + 2):
            for line, word in enumerate(own[:_LINES], 1):
                _write(picture, word, left, y - half + line * _LINE_HEIGHT, colour)
    return picture


def _resized(panorama: Pixels, width: int) -> Pixels:
    return np.asarray(
        cv2.resize(panorama, (width, width // 2), interpolation=cv2.INTER_AREA), np.uint8
    )


def _write(picture: Pixels, text: str, x: int, y: int, colour: Colour) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.6, 1)
    cv2.rectangle(picture, (x - 2, y - height - 2), (x + width + 2, y + below), _WHITE, cv2.FILLED)
    cv2.putText(picture, text, (x, y), font, 0.6, colour, 1, cv2.LINE_AA)
