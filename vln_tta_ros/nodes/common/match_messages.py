"""Converting a match to its message, and back."""

from geometry_msgs.msg import Point

import vln_tta_ros.msg as msg
from vln_tta_ros.core.matches import PlaceMatch, Sighting
from vln_tta_ros.nodes.common.jpeg_message import jpeg_message


def match_message(match: PlaceMatch) -> msg.PlaceMatch:
    """Convert a match to its message."""
    message = msg.PlaceMatch(
        place=match.place, name=match.name, x=match.x, y=match.y, yaw=match.yaw, score=match.score
    )
    sighting = match.sighting
    if sighting:
        x, y, z = sighting.position
        message.is_sighting = True
        message.thing = Point(x=x, y=y, z=z)
        message.seen.sec = round(sighting.seen_at)
        message.picture = jpeg_message(sighting.picture)
    return message


def read_match(message: msg.PlaceMatch) -> PlaceMatch:
    """Convert a PlaceMatch message."""
    at = message.thing
    seen = Sighting((at.x, at.y, at.z), message.seen.sec, bytes(message.picture.data))
    pose = message.x, message.y, message.yaw
    sighting = seen if message.is_sighting else None
    return PlaceMatch(message.place, *pose, message.score, message.name, sighting)
