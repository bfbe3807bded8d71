"""The answers of `list_places` and `list_episodes`."""

from contextlib import suppress

from geometry_msgs.msg import Point, Point32, Polygon

import vln_tta_ros.msg as msg
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import MOVING_KINDS, Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.building import Building
from vln_tta_ros.nodes.common.conversion import MESSAGES, jpeg_message
from vln_tta_ros.nodes.common.roadmap_messages import roadmap_message
from vln_tta_ros.srv import ListEpisodes, ListPlaces
from vln_tta_ros.storage.episodes.journal import Journal

_EPISODES = 30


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
        message.seen = MESSAGES.header(round(sighting.seen_at * 1e9)).stamp
        message.picture = jpeg_message(sighting.picture)
    return message


def list_places(building: Building, known_revision: str) -> ListPlaces.Response:
    """List a building's places and names, unless the client has this revision already."""
    revision = building.revision()
    if revision == known_revision:
        return ListPlaces.Response(revision=revision)
    remembered = roadmap_message(Roadmap(building.positions(), []), building=building.name)
    names = list(map(match_message, building.names().named.values()))
    return ListPlaces.Response(revision=revision, remembered=remembered, names=names)


def list_episodes(journal: Journal, building: str) -> ListEpisodes.Response:
    """List the newest errands that drove, or tried to, in a building."""
    response = ListEpisodes.Response()
    for entry in journal.newest(_EPISODES):
        with suppress(InputError, OSError):  # it is damaged, or has just been dropped
            episode = entry.read()
            verdict = response.NONE
            if entry.labelled:
                verdict = response.SUCCESS if entry.success() else response.FAILURE
            if episode.steps and episode.kind in MOVING_KINDS and episode.building == building:
                response.episodes.append(MESSAGES.episode(episode))
                response.routes.append(_route(episode))
                response.verdicts.append(verdict)
    return response


def _route(episode: Episode) -> Polygon:
    positions = []
    for step in episode.steps:
        positions.append(step.observation.pose.position)
        if step.outcome is Outcome.ARRIVED:
            positions += (hop.position for hop in step.proposed.decision.route)
    return Polygon(points=[Point32(x=x, y=y, z=z) for x, y, z in positions])
