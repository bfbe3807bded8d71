"""Adding the places and ways that observations show to a roadmap."""

from collections.abc import Iterable

from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Roadmap


def with_observations(roadmap: Roadmap, observations: Iterable[Observation]) -> Roadmap:
    """Return the roadmap with each observation's place, and the ways to its candidates."""
    places = dict(roadmap.places)
    ways = dict.fromkeys(roadmap.ways)
    for seen in observations:
        places.setdefault(seen.place, seen.pose.position[:2])
        for candidate in seen.candidates:
            places.setdefault(candidate.place, candidate.position[:2])
            ways[seen.place, candidate.place] = None
    return Roadmap(places, list(ways), roadmap.one_way)
