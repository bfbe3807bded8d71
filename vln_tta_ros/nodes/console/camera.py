"""The newest panorama, with its candidates and the words that the robot saw in it."""

import math
import zlib
from typing import Any

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core import geometry
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.console.geometry import number
from vln_tta_ros.perception.camera import images
from vln_tta_ros.policies.tokenizer import main_words

_SIDES = ("Ahead", "Right", "Behind", "Left")
_WORDS = 6  # for each side


class Camera:
    """Joins an observation with the navigator's captions of it, and its choice there."""

    def __init__(self, node: Node) -> None:
        self._seen: msg.Observation | None = None
        self._heading = 0.0
        self._view: dict[str, Any] | None = None
        topics.OBSERVATION.subscribe(node, self._on_observation)
        topics.CAPTIONS.subscribe(node, self._on_captions)
        topics.WAYPOINT.subscribe(node, self._on_waypoint)

    def sections(self) -> dict[str, object]:
        return {"view": self._view}

    def picture(self) -> tuple[bytes, str] | None:
        if (seen := self._seen) is None:
            return None
        compressed = seen.compressed_panorama
        if compressed.format == "jpeg":
            return bytes(compressed.data), "image/jpeg"
        try:
            pixels = read_image(compressed if len(compressed.data) else seen.panorama)
        except InputError:
            return None
        return images.encode_jpeg(pixels), "image/jpeg"

    def _on_observation(self, seen: msg.Observation) -> None:
        pixels = seen.compressed_panorama.data or seen.panorama.data
        if not pixels:
            return
        turn, at = seen.pose.orientation, seen.pose.position
        heading = geometry.from_quaternion((turn.x, turn.y, turn.z, turn.w))[0]
        self._heading = heading if math.isfinite(heading) else 0.0
        candidates = []
        for each in seen.candidates:
            there = each.position.x, each.position.y, each.position.z
            heading, _, metres = geometry.bearing((at.x, at.y, at.z), there)
            across = ((heading - self._heading) / math.tau + 0.5) % 1
            candidates.append(
                {"place": each.place, "across": number(100 * across), "metres": number(metres)}
            )
        self._seen = seen
        self._view = {"version": zlib.crc32(pixels), "candidates": candidates, "words": {}}

    def _on_captions(self, views: msg.ViewFeatures) -> None:
        if self._view is None:
            return
        sides = dict.fromkeys(_SIDES, "")
        for view, caption in enumerate(views.captions[: geometry.VIEW_COUNT]):
            turn = geometry.view_angles(view)[0] - self._heading
            sides[_SIDES[round(turn / math.tau * len(_SIDES)) % len(_SIDES)]] += f" {caption}"
        words = {side: main_words(text, _WORDS) for side, text in sides.items()}
        self._view = self._view | {"words": words}

    def _on_waypoint(self, waypoint: msg.Waypoint) -> None:
        seen, view = self._seen, self._view
        if view is None or seen is None:
            return
        if (waypoint.episode_id, waypoint.sequence) == (seen.episode_id, seen.sequence + 1):
            shares = dict(zip(waypoint.actions, map(number, waypoint.probabilities), strict=False))
            first = waypoint.route[0].place if waypoint.route else ""
            self._view = view | {"probabilities": shares, "chosen": first}
