"""A panorama with the ways on, and the policy's choice, drawn on it."""

import math

import cv2
import numpy as np

from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.observation import Observation, Pixels

_WIDTH = 1024
_CHOSEN, _OTHER = (215, 0, 90), (50, 130, 230)


def annotate(seen: Observation, waypoint: Waypoint) -> Pixels:
    assert seen.panorama is not None
    picture = cv2.resize(seen.panorama, (_WIDTH, _WIDTH // 2), interpolation=cv2.INTER_AREA)
    probabilities = dict(zip(waypoint.actions, waypoint.probabilities, strict=False))

    def write(text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
        for ink, thickness in (((255, 255, 255), 4), (colour, 2)):
            cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, thickness)

    for candidate, (heading, _, distance) in zip(seen.candidates, seen.bearings, strict=True):
        x = round((wrap(heading - seen.pose.heading) / math.tau + 0.5) * _WIDTH)
        chosen = candidate.place == waypoint.decision.action
        colour = _CHOSEN if chosen else _OTHER
        cv2.line(picture, (x, _WIDTH // 4), (x, _WIDTH // 2), colour, 4 if chosen else 1)
        label = f"{probabilities.get(candidate.place, 0):.0%} {distance:.1f}m"
        write(label, min(max(x - 45, 0), _WIDTH - 110), _WIDTH // 4 - 8, colour)
    if waypoint.decision.stop:
        write("STOP", _WIDTH // 2 - 25, 30, _CHOSEN)
    return np.asarray(picture, np.uint8)
