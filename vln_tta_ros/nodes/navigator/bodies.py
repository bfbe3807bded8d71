"""The navigator's `Body` over topics, and a substitute that has only a camera."""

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
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.navigator.ring import ring_observation
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES, read_answer, read_image
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.common.roadmap_messages import read_roadmap_message
from vln_tta_ros.nodes.common.waiting import Waiter

_HEARTBEAT_SECONDS = 0.25
_PROMPT_SECONDS = 0.5  # the graph is asked only about a body that takes longer
_PANORAMAS = {"panorama": Image, "panorama/compressed": CompressedImage}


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

    def is_paused(self) -> bool:
        is_paused = self._status.state == msg.PilotStatus.PAUSED
        return is_paused and topics.STATUS.has_publisher(self.node)

    def has_roadmap_come(self) -> bool:
        return bool(self._roadmap.episode_id == self._episode_id)

    def roadmap(self) -> Roadmap | None:
        return read_roadmap_message(self._roadmap)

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
        self._timeout = "look_timeout"
        self._unanswered_look: msg.LookRequest | None = None
        self._listeners = 0
        self._bodies: set[bytes] = set()

    def send(self, request: BodyRequest) -> None:
        link = self._topics
        self._check()
        link.expect(request)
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
                self._handle_body_restart()
            return self._topics.answer

        if not self._wait(answer):
            raise RunError(
                f"The body gave no answer on {topics.OBSERVATION.resolved(self._topics.node)} in "
                f"{getattr(self._settings, self._timeout):g} s. Check that it runs and copies "
                f"episode_id and sequence, or raise {self._timeout}."
            )
        if self._unanswered_look is not None:
            self._unanswered_look = None
            self._bodies = self._present_bodies()
        response = read_answer(self._topics.answer)
        if response.outcome is Outcome.CANCELLED:
            self._check()  # the pilot may only be answering our own halt
        return response

    def roadmap(self) -> Roadmap | None:
        link = self._topics
        # It travels apart from the answer to the look. Other bodies send none.
        if topics.ROADMAP.has_publisher(link.node) and self._wait(link.has_roadmap_come):
            return link.roadmap()
        return None

    def wait(self, seconds: float) -> None:
        self._topics.waiter.until(self._check, seconds)

    def end(self, episode: Episode) -> None:
        self._topics.episode_end.publish(MESSAGES.episode(episode))

    def _look(self, request: BodyRequest) -> None:
        link = self._topics
        if not self._wait(link.has_body):
            raise RunError(
                f"There is no body: no node answers {topics.LOOK.resolved(link.node)} and "
                f"{topics.WAYPOINT.resolved(link.node)} on "
                f"{topics.OBSERVATION.resolved(link.node)}, so the pose and the candidates are "
                "missing. Start one, or set ring_headings to steer by a panorama alone."
            )
        header = MESSAGES.header(link.now())
        self._listeners = link.look.get_subscription_count()
        self._unanswered_look = msg.LookRequest(
            header=header,
            episode_id=request.episode_id,
            sequence=request.sequence,
            pose_only=request.pose_only,
        )
        link.look.publish(self._unanswered_look)

    def _handle_body_restart(self) -> None:
        """Repeat a look for a body that has just started, and fail if the body has gone.

        A killed body stays in the ROS graph for a while. A waypoint is never sent twice.
        """
        if self._unanswered_look is not None:
            before, self._listeners = self._listeners, self._topics.look.get_subscription_count()
            if self._listeners > before:
                self._topics.look.publish(self._unanswered_look)
        elif self._bodies and not self._bodies & self._present_bodies():
            raise RunError("The body has gone in mid-episode. Its own log says why.")

    def _present_bodies(self) -> set[bytes]:
        return topics.publishers(self._topics.node, topics.OBSERVATION.name)

    def _wait(self, ready: Callable[[], object]) -> bool:
        """Wait until `ready`, or return False on timeout. A pause starts the timeout again."""
        seconds = getattr(self._settings, self._timeout)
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
