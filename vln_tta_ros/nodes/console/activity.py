"""What the robot is doing: its pose, its request, its route and the outcome."""

import itertools
import math
import time
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

import vln_tta_ros.msg as msg
from vln_tta_ros.action import Tour
from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.console.tracks import Point
from vln_tta_ros.console.wording import without_commands
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.console.history import History
from vln_tta_ros.nodes.console.sections import matches, number, outcome_of, point
from vln_tta_ros.nodes.stopping.moving_actions import FEEDBACK

_TOUR_PROGRESS = topics.Topic(topics.TOUR + FEEDBACK, Tour.Impl.FeedbackMessage)
_STATES = ("inactive", "idle", "looking", "deciding", "awaiting_approval", "driving", "paused")
_WAITS = ("awaiting_approval", "paused")
_TRACK_STEP_M = 0.2
_MAX_TRACK_POINTS = 2000


class Activity:
    """Follows the topics that tell of a request, whoever has made it."""

    def __init__(self, node: Node, history: History, pictures: Pictures) -> None:
        self._history = history
        self._pictures = pictures
        self._sections: dict[str, Any] = dict.fromkeys(
            ("pose", "pilot", "request", "reply", "tour", "notice")
        )
        self._sections |= {"route": [], "track": []}
        self._ids = itertools.count(time.time_ns() // 10**6)  # unique after a restart too
        self._episode = ""
        self._episode_track: list[Point] | None = None
        topics.REPLY.subscribe(node, self._on_reply)
        topics.REQUEST.subscribe(node, self._on_request)
        topics.LOCATION.subscribe(node, self._on_location)
        topics.STATUS.subscribe(node, self._on_status)
        topics.NOTICE.subscribe(node, self._on_notice)
        topics.WAYPOINT.subscribe(node, self._on_waypoint)
        topics.LOOK.subscribe(node, self._on_look)
        topics.EPISODE_END.subscribe(node, self._on_episode_end)
        _TOUR_PROGRESS.subscribe(node, self._on_tour_progress)

    def sections(self) -> dict[str, object]:
        return self._sections

    @property
    def is_touring(self) -> bool:
        """Whether the navigator has last said that a tour is under way."""
        request = self._sections["request"]
        return bool(request and request["kind"] == "tour")

    def _set(self, **sections: object) -> None:
        self._sections = self._sections | sections  # a new one, as another thread reads it

    def _start_of_track(self) -> list[Point]:
        pose = self._sections["pose"]
        return [pose["at"]] if pose else []

    def _on_location(self, location: msg.Location) -> None:
        here = point(location)
        pose = {"at": here, "yaw": number(location.yaw)}
        if pose != self._sections["pose"]:
            self._set(pose=pose)
        if self._sections["request"]:
            self._set(track=_extended(self._sections["track"], here))
        if self._episode_track is not None:
            self._episode_track = _extended(self._episode_track, here)

    def _on_status(self, status: msg.PilotStatus) -> None:
        state = _STATES[status.state] if status.state < len(_STATES) else "idle"
        before = self._sections["pilot"]
        if before != state and before in (*_WAITS, "idle"):
            self._set(notice=None)  # it told of that wait, or of the last episode's end
        self._set(pilot=state)

    def _on_notice(self, notice: String) -> None:
        self._set(notice=without_commands(notice.data))

    def _on_request(self, request: msg.Reply) -> None:
        if not request.kind:
            self._set(request=None, route=[])
            return
        before = self._sections["request"]
        is_next_step = before and before["text"] == request.text and before["step"] != request.step
        shown = {
            "id": before["id"] if is_next_step else next(self._ids),
            "text": request.text,
            "kind": request.kind,
            "meaning": request.message,
            "steps": list(request.steps),
            "step": request.step,
        }
        if is_next_step:
            self._set(request=shown, route=[])
        else:
            track = self._start_of_track()
            self._set(request=shown, track=track, route=[], reply=None, tour=None, notice=None)

    def _on_reply(self, reply: msg.Reply) -> None:
        shown = {
            "id": next(self._ids),
            "text": reply.text,
            "kind": reply.kind,
            "outcome": outcome_of(reply.error_code),
            "message": without_commands(reply.message),
            "confidence": number(reply.confidence),
            "choices": matches(reply.choices, self._pictures),
            "unknown_words": list(reply.unknown_words),
            "picture": self._pictures.add(bytes(reply.picture.data)),
            "steps": list(reply.steps),
            "step": reply.step,
        }
        self._set(reply=shown)
        self._history.outdate()

    def _on_waypoint(self, waypoint: msg.Waypoint) -> None:
        self._set(route=[point(hop.position) for hop in waypoint.route], notice=None)

    def _on_look(self, look: msg.LookRequest) -> None:
        if look.episode_id != self._episode:
            self._keep_track()  # the last one's end is on another topic, and may come later
            self._episode = look.episode_id
            self._episode_track = self._start_of_track()

    def _on_episode_end(self, episode: msg.Episode) -> None:
        if episode.episode_id == self._episode:
            self._keep_track()
        self._history.outdate()

    def _keep_track(self) -> None:
        if self._episode_track:
            self._history.note_track(self._episode, self._episode_track + self._start_of_track())
        self._episode_track = None

    def _on_tour_progress(self, message: Any) -> None:
        now = message.feedback
        counts = {name: getattr(now, name) for name in ("visited", "left", "skipped")}
        self._set(
            tour=counts | {"seconds_left": number(now.seconds_left), "seen": number(now.seen)}
        )


def _extended(track: list[Point], here: Point) -> list[Point]:
    """Return the track with a further point, or the same list if the robot has hardly moved."""
    if track and math.dist(track[-1], here) <= _TRACK_STEP_M:
        return track
    return [*(track[::2] if len(track) >= _MAX_TRACK_POINTS else track), here]
