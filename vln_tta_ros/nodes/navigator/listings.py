"""The answers of `list_places`, `list_episodes` and `get_evidence`."""

from contextlib import suppress
from pathlib import Path

from geometry_msgs.msg import Point32, Polygon

from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import MOVING_KINDS, Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.sightings.evidence import read_record
from vln_tta_ros.navigator.finder import Finder
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.jpeg_message import jpeg_message
from vln_tta_ros.nodes.common.match_messages import match_message
from vln_tta_ros.nodes.common.roadmap_messages import roadmap_message
from vln_tta_ros.srv import GetEvidence, ListEpisodes, ListPlaces
from vln_tta_ros.storage.episodes.journal import Journal

_EPISODES = 30


def list_places(finder: Finder, name: str, known_revision: str) -> ListPlaces.Response:
    """List a building's places, names and rooms, unless the client has this revision already."""
    rooms, seen = finder.survey(name)
    with finder.reading(name) as building:
        revision = f"{building.revision()}/{len(seen)}/{hash(tuple(rooms))}"
        if revision == known_revision:
            return ListPlaces.Response(revision=revision)
        places = seen | building.positions()
        names = building.names().named.values()
    return ListPlaces.Response(
        revision=revision,
        remembered=roadmap_message(Roadmap(places, []), building=name),
        names=list(map(match_message, names)),
        rooms=list(map(match_message, rooms)),
    )


def get_evidence(state: Path, episode_id: str) -> GetEvidence.Response:
    """Return what an errand's search matched, and what the robot saw on arrival."""
    record = read_record(state, episode_id)
    if record is None:
        return GetEvidence.Response(message="No search by sight is kept for that errand.")
    matches = list(map(match_message, record.matches))
    return GetEvidence.Response(matches=matches, picture=jpeg_message(record.picture))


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
