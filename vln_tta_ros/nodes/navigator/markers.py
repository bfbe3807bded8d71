"""What the navigator shows in RViz: its sightings, and the matches of its last search."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.nodes.common.topics import Topic

MARKERS = Topic("sightings", MarkerArray, depth=1, latched=True)
_CELL = 0.25
_MAX_POINTS = 5000
_SEEN = ColorRGBA(r=0.2, g=0.6, b=0.4, a=0.6)
_MATCH = ColorRGBA(r=0.85, g=0.0, b=0.35, a=1.0)


class SightingMarkers:
    """Publishes the topic `sightings`."""

    def __init__(self, node: Node) -> None:
        self._publisher = MARKERS.publisher(node)

    def show(self, frame: str, points: Numbers, matches: Sequence[PlaceMatch]) -> None:
        """Publish a dot for each cell that a sighting lies in, and a label for each match."""
        cells = np.unique(np.round(points / _CELL), axis=0) * _CELL
        seen = _marker(frame, "seen", Marker.CUBE_LIST, 0.08, _SEEN)
        seen.points = [
            Point(x=x, y=y, z=z) for x, y, z in cells[:: len(cells) // _MAX_POINTS + 1].tolist()
        ]
        markers = [Marker(action=Marker.DELETEALL), seen]
        for match in matches:
            if match.sighting:
                x, y, z = match.sighting.position
                label = _marker(frame, "matches", Marker.TEXT_VIEW_FACING, 0.3, _MATCH)
                label.id, label.text = len(markers), f"{match.score:.0%}"
                label.pose.position = Point(x=x, y=y, z=z)
                markers.append(label)
        self._publisher.publish(MarkerArray(markers=markers))


def _marker(frame: str, group: str, kind: int, size: float, colour: ColorRGBA) -> Marker:
    scale = Vector3(x=size, y=size, z=size)
    return Marker(header=Header(frame_id=frame), ns=group, type=kind, scale=scale, color=colour)
