"""What the pilot shows in RViz: markers, the path so far, and the annotated panorama."""

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import Path
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from vln_tta_ros.core import transforms
from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.topics import Topic
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.perception.camera.annotation import annotate
from vln_tta_ros.pilot.pilot import Pilot

MARKERS = Topic("pilot/markers", MarkerArray, depth=1, latched=True)
PATH = Topic("pilot/path", Path, depth=1, latched=True)
PANORAMA = Topic("pilot/panorama", Image, depth=1)
_CHOSEN = ColorRGBA(r=0.85, g=0.0, b=0.35, a=1.0)
_OTHER = ColorRGBA(r=0.2, g=0.5, b=0.9, a=1.0)
_KNOWN = ColorRGBA(r=0.5, g=0.5, b=0.5, a=0.7)


class Display:
    """Publishes the pilot's topics for RViz."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._markers, self._path = MARKERS.publisher(node), PATH.publisher(node)
        self._panorama = PANORAMA.publisher(node)
        self._trail: list[tuple[float, ...]] = []
        self._seen: Observation | None = None

    def show_place(self, pilot: Pilot, seen: Observation, is_start: bool) -> None:
        self._seen, self._trail = seen, [*([] if is_start else self._trail), seen.pose.position]
        header = MESSAGES.header(self._node.get_clock().now().nanoseconds, seen.frame)
        poses = [pilot.to_map() @ transforms.planar(x, y, 0) for x, y, _ in self._trail]
        self._path.publish(Path(header=header, poses=[pose_message(p, header) for p in poses]))

    def show_choice(self, pilot: Pilot, waypoint: Waypoint) -> None:
        if (seen := self._seen) is None:
            return
        stamp = self._node.get_clock().now().nanoseconds
        markers = [Marker(action=Marker.DELETEALL)]

        def add(kind: int, size: float, colour: ColorRGBA) -> Marker:
            header = MESSAGES.header(stamp, seen.frame)
            markers.append(Marker(header=header, id=len(markers), type=kind, color=colour))
            markers[-1].scale.x = markers[-1].scale.y = markers[-1].scale.z = size
            return markers[-1]

        visited = ((each.x, each.y) for each in pilot.found.places.values() if each.neighbours)
        known = pilot.roadmap.places.values() if pilot.roadmap else visited
        add(Marker.SPHERE_LIST, 0.12, _KNOWN).points = [Point(x=x, y=y) for x, y in known]
        positions = {STOP: seen.pose.position} | {c.place: c.position for c in seen.candidates}
        positions |= {each.place: each.position for each in waypoint.decision.route[-1:]}
        for action, probability in zip(waypoint.actions, waypoint.probabilities, strict=False):
            if action in positions:
                x, y = transforms.moved(pilot.to_map(), np.array(positions[action][:2])).tolist()
                colour = _CHOSEN if action == waypoint.decision.action else _OTHER
                add(Marker.SPHERE, 0.15 + 0.3 * probability, colour).pose.position = Point(x=x, y=y)
                label = add(Marker.TEXT_VIEW_FACING, 0.25, colour)
                label.text = f"stop {probability:.0%}" if action == STOP else f"{probability:.0%}"
                label.pose.position = Point(x=x, y=y, z=0.5)
        self._markers.publish(MarkerArray(markers=markers))
        if seen.panorama is not None and self._panorama.get_subscription_count():
            header = MESSAGES.header(stamp, seen.frame)
            self._panorama.publish(MESSAGES.image(annotate(seen, waypoint), header))
