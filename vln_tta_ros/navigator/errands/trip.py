"""A trip to a known pose, which needs no policy and no picture."""

import math
import uuid

from vln_tta_ros.core.decision import DOCKING, BodyRequest, Decision, Outcome, plain_waypoint
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP, Candidate, Observation
from vln_tta_ros.core.protocols import TouringBody, receive
from vln_tta_ros.core.roadmap import Point, passing_name
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.roadmap.ways import Ways

_AT_A_PLACE = 0.1


class Trip:
    """One episode, in which the body looks, and is then sent a whole way."""

    here: Observation

    def __init__(self, body: TouringBody, graph: PlaceGraph) -> None:
        self._body, self._graph = body, graph
        self.episode_id, self._sequence = f"trip-{uuid.uuid4().hex[:12]}", 0

    def begin(self) -> None:
        self._body.send(BodyRequest(self.episode_id, 0))
        self.here = receive(self._body).observation
        self.here.check()

    def drive(self, pose: PlaceMatch) -> Outcome:
        return self._send(self._hops(pose), math.pi / 2 - pose.yaw)

    def dock(self) -> Outcome:
        """Return REJECTED if the body cannot dock."""
        return self._send((Candidate(DOCKING, self.here.pose.position),), None)

    def _send(self, hops: tuple[Candidate, ...], heading: float | None) -> Outcome:
        self._sequence += 1
        waypoint = plain_waypoint(self.here, Decision(STOP, hops, stop=True), heading)
        self._body.send(BodyRequest(self.episode_id, self._sequence, waypoint))
        return receive(self._body).outcome

    def _hops(self, pose: PlaceMatch) -> tuple[Candidate, ...]:
        """Go over known ways to the place nearest to the pose, and then to the pose itself."""
        here, target = self.here, (pose.x, pose.y)
        places, ways = self._known_ways()
        routes = Ways(places, ways).routes_from(here.place)
        reachable = [name for name in places if routes.metres(name) < math.inf]
        last = pose.place
        if last not in reachable:
            last = min(reachable, key=lambda name: math.dist(places[name], target))
        hops = [Candidate(name, (*places[name], 0.0)) for name in routes.to(last)]
        if last != pose.place and math.dist(places[last], target) > _AT_A_PLACE:
            hops.append(Candidate(passing_name(*target), (*target, 0.0)))
        return tuple(hops)

    def _known_ways(self) -> tuple[dict[str, Point], list[tuple[str, str]]]:
        here, places, ways = self.here, {}, []
        seen = [here]
        if roadmap := self._body.roadmap():
            places, ways = dict(roadmap.places), list(roadmap.ways)
        else:
            self._graph.refresh()
            memory = self._graph.memory
            seen += (memory.observation(here.building, e) for e in memory.known(here.building))
        for each in seen:
            places.setdefault(each.place, each.pose.position[:2])
            for candidate in each.candidates:
                places.setdefault(candidate.place, candidate.position[:2])
                ways.append((each.place, candidate.place))
        return places, ways
