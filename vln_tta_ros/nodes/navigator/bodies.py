"""The navigator's `Body` over topics, and a substitute that has only a camera."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Empty, String

import vln_tta_ros.msg as msg
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.navigator.patience import answer_seconds
from vln_tta_ros.navigator.ring import ring_observation
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES, read_answer, read_image
from vln_tta_ros.nodes.common.key_frame_messages import read_floor
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.common.roadmap_messages import read_roadmap_message
from vln_tta_ros.nodes.common.waiting import Waiter

_HEARTBEAT_SECONDS = 0.25
_PROMPT_SECONDS = 0.5  # the graph is asked only about a body that takes longer
_DISCOVERY_SECONDS = 3.0  # for a body that runs already to be found
_SIGN_OF_LIFE_SECONDS = 5.0
_PANORAMAS = {"panorama": Image, "panorama/compressed": CompressedImage}


class NoBody(RunError):
    """No body is there to carry out a request."""


def waits_for_nodes(settings: NavigatorSettings) -> bool:
    """Return whether a request may wait for nodes to start. A robot's must never run later."""
    return settings.benchmark or settings.lockstep


class BodyTopics:
    """The topics between the navigator and its body. They last as long as the node."""

    def __init__(self, node: Node, waiter: Waiter) -> None:
        self.node = node
        self.waiter = waiter
        self.look = topics.LOOK.publisher(node)
        self.waypoint = topics.WAYPOINT.publisher(node)
        self.episode_end = topics.EPISODE_END.publisher(node)
        self._captions = topics.CAPTIONS.publisher(node)
        self._halt = topics.HALT.publisher(node)
        heartbeat = topics.HEARTBEAT.publisher(node)
        every(node, _HEARTBEAT_SECONDS, lambda: heartbeat.publish(Empty()))
        self._episode_id = ""
        self.answer: msg.Observation | None = None
        self.frame: tuple[int, Image | CompressedImage] | None = None
        self._awaited: tuple[str, int] | None = None
        self._cameras: list[Any] = []
        self._status = msg.PilotStatus()
        topics.OBSERVATION.subscribe(node, self._on_observation)
        topics.STATUS.subscribe(node, self._on_status)
        self._located_at = -math.inf
        topics.LOCATION.subscribe(node, self._on_location, raw=True)
        self._roadmap = msg.Roadmap()
        topics.ROADMAP.subscribe(node, self._on_roadmap)

    def now(self) -> int:
        return int(self.node.get_clock().now().nanoseconds)

    def expect(self, request: BodyRequest) -> None:
        self._awaited = None
        self.answer = None
        self._episode_id = request.episode_id
        self._awaited = request.episode_id, request.sequence

    def halt(self) -> None:
        """Tell the body to stop. A callback calls it, as the worker may be busy with inference."""
        self._halt.publish(String(data=self._episode_id))

    def publish_captions(self, views: ViewFeatures) -> None:
        self._captions.publish(msg.ViewFeatures(encoder=views.encoder, captions=views.captions))

    def has_body(self) -> bool:
        matched = self.look.get_subscription_count() and self.waypoint.get_subscription_count()
        return bool(matched) and topics.OBSERVATION.has_publisher(self.node)

    def has_pilot(self) -> bool:
        """Return whether a pilot is in the ROS graph. A killed one stays there for a while."""
        return topics.STATUS.has_publisher(self.node)

    def has_pilot_stirred(self, since: float) -> bool:
        """Return whether the pilot has begun the episode, or has spoken since a steady time."""
        return self._status.episode_id == self._episode_id or self._located_at > since

    def is_paused(self) -> bool:
        is_paused = self._status.state == msg.PilotStatus.PAUSED
        return is_paused and self.has_pilot()

    def has_roadmap_come(self) -> bool:
        return bool(self._roadmap.episode_id == self._episode_id)

    def roadmap(self) -> Roadmap | None:
        return read_roadmap_message(self._roadmap)

    def floor(self) -> Floor | None:
        return read_floor(self._roadmap)

    @property
    def map_frame(self) -> str:
        return str(self._roadmap.header.frame_id) or "map"

    def watch_camera(self) -> None:
        if not self._cameras:
            # Best effort alone loses large frames; reliable alone misses best-effort cameras.
            self._cameras = [
                topics.Topic(name, kind, 1, reliable=reliable).subscribe(self.node, self._on_frame)
                for name, kind in _PANORAMAS.items()
                for reliable in (True, False)
            ]

    def _on_observation(self, message: msg.Observation) -> None:
        # Late, repeated and foreign answers match no request.
        if (message.episode_id, message.sequence) == self._awaited:
            self._awaited = None
            self.answer = message
            self.waiter.notify_and_yield()

    def _on_status(self, message: msg.PilotStatus) -> None:
        self._status = message
        self.waiter.notify()

    def _on_location(self, message: bytes) -> None:
        self._located_at = time.monotonic()

    def _on_roadmap(self, message: msg.Roadmap) -> None:
        self._roadmap = message
        self.waiter.notify()

    def _on_frame(self, image: Image | CompressedImage) -> None:
        self.frame = self.now(), image
        self.waiter.notify()


class TopicBody:
    """A `Body` over topics, for one request. `check` raises `Cancelled` to end a wait."""

    drives = True

    def __init__(
        self,
        body_topics: BodyTopics,
        settings: NavigatorSettings,
        check: Callable[[], None],
        on_waypoint: Callable[[msg.Waypoint], None],
    ) -> None:
        self._topics = body_topics
        self._settings = settings
        self._check = check
        self._on_waypoint = on_waypoint
        self._seconds = settings.look_timeout
        self._timeout = "look_timeout"
        self._looked_at: float | None = None  # of a look that has had no answer yet
        self._bodies: set[bytes] = set()

    def connect(self) -> None:
        """Tie the request to the body that runs now, or raise `NoBody`."""
        link = self._topics

        def is_there() -> bool:
            self._check()
            return link.has_body()

        seconds = self._settings.look_timeout
        if not waits_for_nodes(self._settings):
            seconds = min(seconds, _DISCOVERY_SECONDS)
        if not link.waiter.until(is_there, seconds, steady=True):
            raise NoBody(
                f"There is no body, so the request is dropped: no node answers "
                f"{topics.LOOK.resolved(link.node)} and {topics.WAYPOINT.resolved(link.node)} on "
                f"{topics.OBSERVATION.resolved(link.node)}. Start the pilot and ask again, or set "
                "ring_headings to steer by a panorama alone."
            )
        self._bodies = self._present_bodies()

    def send(self, request: BodyRequest) -> None:
        link = self._topics
        self._check()
        link.expect(request)
        self._seconds = answer_seconds(self._settings, request)
        if request.waypoint is None:
            self._timeout = "look_timeout"
            self._look(request)
        else:
            self._timeout = "move_timeout"
            message = MESSAGES.waypoint(request, link.now())
            link.waypoint.publish(message)
            self._on_waypoint(message)

    def receive(self) -> BodyResponse:
        late = time.monotonic() + _PROMPT_SECONDS

        def answer() -> object:
            if self._topics.answer is None and time.monotonic() > late:
                self._check_same_body()
                self._check_pilot_lives()
            return self._topics.answer

        if not self._wait(answer):
            raise RunError(
                f"The body gave no answer on {topics.OBSERVATION.resolved(self._topics.node)} in "
                f"{self._seconds:g} s. Check that it runs and copies "
                f"episode_id and sequence, or raise {self._timeout}."
            )
        self._looked_at = None
        message = self._topics.answer
        response = read_answer(message, self.floor() if message and message.key_frames else None)
        if response.outcome is Outcome.CANCELLED:
            self._check()  # the pilot may only be answering our own halt
        return response

    def roadmap(self) -> Roadmap | None:
        return self._topics.roadmap() if self._has_roadmap() else None

    def floor(self) -> Floor | None:
        return self._topics.floor() if self._has_roadmap() else None

    def wait(self, seconds: float) -> None:
        self._topics.waiter.until(self._check, seconds)

    def end(self, episode: Episode) -> None:
        self._topics.episode_end.publish(MESSAGES.episode(episode))

    def _has_roadmap(self) -> bool:
        link = self._topics
        # It travels apart from the answer to the look. Other bodies send none.
        return topics.ROADMAP.has_publisher(link.node) and self._wait(link.has_roadmap_come)

    def _look(self, request: BodyRequest) -> None:
        link = self._topics
        self._check_same_body()
        look = msg.LookRequest(
            header=MESSAGES.header(link.now()),
            episode_id=request.episode_id,
            sequence=request.sequence,
            pose_only=request.pose_only,
            glance=request.glance,
        )
        self._looked_at = time.monotonic()
        link.look.publish(look)

    def _check_same_body(self) -> None:
        """Fail if the body has gone or restarted. No request carries over to a new one."""
        present = self._present_bodies()
        if not present or not present <= self._bodies:
            raise RunError(
                "The body has gone or restarted, so the request is dropped. Its own log says why."
            )

    def _check_pilot_lives(self) -> None:
        """Fail if the look has gone to a killed pilot, long before `look_timeout` would."""
        since = self._looked_at
        if since is None or time.monotonic() - since < _SIGN_OF_LIFE_SECONDS:
            return
        if self._topics.has_pilot() and not self._topics.has_pilot_stirred(since):
            raise RunError("The pilot does not answer, so the request is dropped. Check its log.")

    def _present_bodies(self) -> set[bytes]:
        return topics.publishers(self._topics.node, topics.OBSERVATION.name)

    def _wait(self, ready: Callable[[], object]) -> bool:
        """Wait until `ready`, or return False on timeout. A pause starts the timeout again."""
        seconds = self._seconds
        was_paused = True

        def ready_unless_cancelled() -> object:
            nonlocal was_paused
            self._check()
            was_paused = was_paused or self._topics.is_paused()
            return ready()

        while was_paused:
            was_paused = False
            if self._topics.waiter.until(ready_unless_cancelled, seconds):
                return True
        return False


class RingBody(TopicBody):
    """Offers a ring of headings around the newest panorama."""

    drives = False

    def connect(self) -> None:
        """It needs no body."""

    def receive(self) -> BodyResponse:
        link, seconds = self._topics, self._settings.look_timeout
        oldest = link.now() - seconds * 1e9
        is_fresh = self._wait(lambda: link.frame and oldest <= link.frame[0] <= link.now())
        if not is_fresh or link.frame is None:
            names = " or ".join(map(link.node.resolve_topic_name, _PANORAMAS))
            raise RunError(f"The panorama is missing: none came on {names} in {seconds:g} s.")
        return BodyResponse(
            Outcome.ARRIVED, ring_observation(read_image(link.frame[1]), self._settings)
        )

    def _look(self, request: BodyRequest) -> None:
        """The camera publishes without being asked."""
