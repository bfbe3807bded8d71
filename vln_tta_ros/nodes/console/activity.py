"""What the robot is doing: its pose, its request, its route and the outcome."""

import itertools
import math
import time
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

import vln_tta_ros.msg as msg
from vln_tta_ros.action import Tour
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.console.geometry import Point, matches, number, point
from vln_tta_ros.nodes.console.history import History, outcome_of

_TOUR_PROGRESS = topics.Topic(f"{topics.TOUR}/_action/feedback", Tour.Impl.FeedbackMessage)
_STATES = ("inactive", "idle", "looking", "deciding", "awaiting_approval", "driving", "paused")
_TRACK_STEP, _MOST_TRACK_POINTS = 0.2, 2000


class Activity:
    """Follows the topics that tell of a request, whoever has made it."""

    def __init__(self, node: Node, history: History) -> None:
        self._history = history
        self._sections: dict[str, Any] = dict.fromkeys(
            ("pose", "pilot", "request", "reply", "tour", "notice")
        )
        self._sections |= {"route": [], "track": []}
        self._replies = itertools.count(time.time_ns() // 10**6)  # unique after a restart too
        topics.REPLY.subscribe(node, self._on_reply)
        topics.REQUEST.subscribe(node, self._on_request)
        topics.LOCATION.subscribe(node, self._on_location)
        topics.STATUS.subscribe(node, self._on_status)
        topics.NOTICE.subscribe(node, self._on_notice)
        topics.WAYPOINT.subscribe(node, self._on_waypoint)
        _TOUR_PROGRESS.subscribe(node, self._on_tour_progress)

    def sections(self) -> dict[str, object]:
        return self._sections

    def _set(self, **sections: object) -> None:
        self._sections = self._sections | sections  # a new one, as another thread reads it

    def _on_location(self, location: msg.Location) -> None:
        here = point(location)
        self._set(pose={"at": here, "yaw": number(location.yaw)})
        track: list[Point] = self._sections["track"]
        if self._sections["request"] and (not track or math.dist(track[-1], here) > _TRACK_STEP):
            self._set(track=[*(track[::2] if len(track) >= _MOST_TRACK_POINTS else track), here])

    def _on_status(self, status: msg.PilotStatus) -> None:
        state = _STATES[status.state] if status.state < len(_STATES) else "idle"
        if self._sections["pilot"] == "awaiting_approval" != state:
            self._set(notice=None)  # it told of that wait
        self._set(pilot=state)

    def _on_notice(self, notice: String) -> None:
        self._set(notice=notice.data)

    def _on_request(self, request: msg.Reply) -> None:
        if not request.kind:
            self._set(request=None, route=[])
            return
        pose = self._sections["pose"]
        self._set(
            request={"text": request.text, "kind": request.kind, "meaning": request.message},
            track=[pose["at"]] if pose else [],
            route=[],
            reply=None,
            tour=None,
            notice=None,
        )

    def _on_reply(self, reply: msg.Reply) -> None:
        shown = {
            "id": next(self._replies),
            "text": reply.text,
            "kind": reply.kind,
            "outcome": outcome_of(reply.error_code),
            "message": reply.message,
            "confidence": number(reply.confidence),
            "choices": matches(reply.choices),
            "unknown_words": list(reply.unknown_words),
        }
        self._set(reply=shown)
        self._history.add(reply, self._sections["track"])

    def _on_waypoint(self, waypoint: msg.Waypoint) -> None:
        self._set(route=[point(hop.position) for hop in waypoint.route], notice=None)

    def _on_tour_progress(self, message: Any) -> None:
        now = message.feedback
        counts = {name: getattr(now, name) for name in ("visited", "left", "skipped")}
        self._set(tour=counts | {"seconds_left": number(now.seconds_left)})
