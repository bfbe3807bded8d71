"""Past errands: those that the console has watched, after those in the journal."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import MOVING_KINDS
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.console.calls import Service
from vln_tta_ros.nodes.console.geometry import Point, point
from vln_tta_ros.nodes.console.health import DOWN
from vln_tta_ros.srv import ListEpisodes

_KEPT = 30
_MAX_POINTS = 200
_OUTCOMES: dict[int, str] = {
    Code.NONE: "done",
    Code.STEP_LIMIT: "gave_up",
    Code.LIMIT_REACHED: "cancelled",
    Code.CANCELLED: "cancelled",
    Code.TAKEN_OVER: "cancelled",
    Code.LOW_BATTERY: "cancelled",
    Code.REFUSED: "refused",
    Code.NOT_APPROVED: "refused",
    Code.NO_ANSWER: "no_answer",
    Code.BLOCKED: "blocked",
    Code.UNSURE: "unsure",
    Code.UNKNOWN_PLACE: "unknown_place",
    Code.NEEDS_CONFIRMATION: "confirm",
}
_VERDICTS = {ListEpisodes.Response.SUCCESS: True, ListEpisodes.Response.FAILURE: False}


def outcome_of(error_code: int) -> str:
    return _OUTCOMES.get(error_code, "failed")


class History:
    """The newest errands, oldest first, each with its route and the operator's verdict."""

    def __init__(self, node: Node) -> None:
        self._service = Service(node, ListEpisodes, topics.LIST_EPISODES, DOWN["navigator"])
        self._errands: list[dict[str, Any]] = []
        self._building: str | None = None
        self._lock = threading.Lock()

    def sections(self) -> dict[str, object]:
        return {"errands": self._errands}

    def add(self, reply: msg.Reply, track: Sequence[Point]) -> None:
        outcome = outcome_of(reply.error_code)
        # Without a track, it is a latched reply from before the console started.
        if not (reply.episode_id and track) or outcome in ("unsure", "unknown_place"):
            return
        if reply.kind not in MOVING_KINDS:
            return
        step = len(track) // _MAX_POINTS + 1
        errand = {
            "id": reply.episode_id,
            "text": reply.text,
            "outcome": outcome,
            "time": round(time.time()),
            "route": [*track[:-1:step], track[-1]],
            "verdict": None,
        }
        with self._lock:
            others = [each for each in self._errands if each["id"] != reply.episode_id]
            self._errands = [*others, errand][-_KEPT:]

    def note_verdict(self, episode: str, success: bool) -> None:
        with self._lock:
            self._errands = [
                each | {"verdict": success} if each["id"] == episode else each
                for each in self._errands
            ]

    async def refresh(self, building: str | None) -> None:
        """Read the journal, once for each building."""
        if building == self._building:
            return
        try:
            found = await self._service.call()
        except RunError:
            return
        if found.message:
            return
        recorded = list(map(_recorded, found.episodes, found.routes, found.verdicts))
        with self._lock:
            watched = [] if self._building else self._errands
            known = {each["id"] for each in watched}
            self._errands = [*(e for e in recorded if e["id"] not in known), *watched][-_KEPT:]
        self._building = building


def _recorded(episode: msg.Episode, route: Any, verdict: int) -> dict[str, Any]:
    return {
        "id": episode.episode_id,
        "text": episode.instruction,
        "outcome": outcome_of(episode.error_code),
        "time": episode.started.sec,
        "route": list(map(point, route.points)),
        "verdict": _VERDICTS.get(verdict),
    }
