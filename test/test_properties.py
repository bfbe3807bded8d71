"""What holds for any input, on seeded random ones. A failure names its seed."""

import json
import math
import random

import numpy as np
import pytest

from sim_bridge.datasets.dataset import Reference
from sim_bridge.evaluation.metrics import score_attempt
from sim_bridge.simulator.graph import Graph
from support.episodes import assert_same_episode
from vln_tta_ros.adaptation.reservoir import Reservoir
from vln_tta_ros.core import geometry, transforms
from vln_tta_ros.core.decision import Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.observation import Candidate, Observation, Pose, SeenObject, ViewFeatures
from vln_tta_ros.core.protocols import Attempt
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture(params=range(20), ids="seed {}".format)
def rng(request):
    return random.Random(request.param)


def point(rng, reach=10):
    return tuple(rng.uniform(-reach, reach) for _ in "xyz")


def test_bearings_lead_to_their_target_and_to_a_view_near_it(rng):
    for origin, target in ((point(rng), point(rng)) for _ in range(50)):
        heading, elevation, distance = geometry.bearing(origin, target)
        level = distance * math.cos(elevation)
        move = level * math.sin(heading), level * math.cos(heading), distance * math.sin(elevation)
        np.testing.assert_allclose(np.add(origin, move), target, atol=1e-9)
        back = geometry.bearing(target, origin)
        assert abs(geometry.wrap(back.heading - heading)) == pytest.approx(math.pi)
        view = geometry.nearest_view(heading + math.tau * rng.randint(-3, 3), elevation)
        assert abs(geometry.wrap(geometry.view_angles(view)[0] - heading)) <= math.pi / 12 + 1e-9


def test_transforms_invert_and_agree_with_headings(rng):
    heading = rng.uniform(-7, 7)
    pose = transforms.rigid(point(rng), geometry.to_quaternion(heading, rng.uniform(-1, 1)))
    np.testing.assert_allclose(pose @ transforms.inverse(pose), np.eye(4), atol=1e-9)
    assert geometry.wrap(transforms.yaw_of(pose) + heading - math.pi / 2) == pytest.approx(
        0, abs=1e-9
    )


def test_scores_keep_their_order_and_their_bounds(rng):
    names = list(map(str, range(rng.randint(2, 30))))
    edges = {(name, rng.choice(names[:n])) for n, name in enumerate(names[1:], 1) for _ in "ab"}
    ways = {a: [b for b in names if {(a, b), (b, a)} & edges] for a in names}
    graph = Graph({name: point(rng, 4) for name in names}, ways)
    reference = Reference(graph.route(*rng.sample(names, 2)))
    best = score_attempt(graph, Attempt(reference.path), reference)
    assert [best[key] for key in ("sr", "spl", "ndtw", "sdtw", "cls")] == pytest.approx([100] * 5)
    path = [reference.path[0]]
    for _ in range(20):
        s = score_attempt(graph, Attempt(path), reference)
        assert 0 <= max(s["spl"], s["sdtw"]) <= s["sr"] + 1e-9 <= s["osr"] + 1e-9
        assert 0 < s["ndtw"] <= 100 and 0 <= s["cls"] <= 100 + 1e-9
        assert s["goal_progress"] == pytest.approx(best["tl"] - s["ne"], abs=1e-9)
        assert s["goal_progress"] <= s["tl"] + 1e-9
        assert score_attempt(graph, Attempt([p for p in path for _ in "ab"]), reference) == s
        path.append(rng.choice(ways[path[-1]]))


def test_a_reservoir_holds_distinct_offers_through_any_restarts(rng):
    shape = rng.randint(1, 20), rng.randrange(99), rng.choice([0, rng.randint(1, 50)])
    unbroken, restarted = Reservoir(*shape), Reservoir(*shape)
    for count in range(1, 150):
        before = set(unbroken.ids)
        for each in (unbroken, restarted):
            each.offer(str(count))
        assert len(set(unbroken.ids)) == min(count, shape[0])
        assert set(unbroken.ids) - before <= {str(count)}
        size = rng.randint(0, len(unbroken.ids))
        assert (drawn := unbroken.draw(size)) == restarted.draw(size)
        assert len(set(drawn) & set(unbroken.ids)) == size
        if rng.random() < 0.2:
            state, restarted = json.dumps(restarted.state()), Reservoir(shape[0], 7, shape[2])
            restarted.restore(json.loads(state))


def test_any_episode_reads_back_exactly(rng, tmp_path):
    def text(most=12):
        return "".join(rng.choices("aZ0 ./\\%'\"\n\t:#é走🤖", k=rng.randint(1, most)))

    def some(make, most=4):
        return tuple(make() for _ in range(rng.randint(0, most)))

    def pose():
        return Pose(point(rng, 1e6), rng.uniform(-7, 7), rng.uniform(-1.4, 1.4))

    def way():
        return Candidate(text(), point(rng))

    def numbers(*shape):
        return np.random.default_rng(rng.randrange(99)).normal(size=shape).astype(np.float32)

    def thing():
        vector = rng.choice([None, numbers(5)])
        return SeenObject(text(), *point(rng)[:2], (*point(rng), 1.0), text(), vector)

    def step():
        kinds = {"vectors": numbers(36, rng.randint(1, 9))}, {"captions": (text(),) * 36}
        views, actions = ViewFeatures(text(), **rng.choice(kinds)), some(text)
        seen = Observation(text(), text(), pose(), some(way), views, None, text(), some(thing))
        decision = Decision(text(), some(way), rng.random() < 0.5, text())
        probabilities, version = tuple(rng.random() for _ in actions), rng.randrange(2**64)
        waypoint = Waypoint(decision, text(), pose(), text(), actions, probabilities, True, version)
        return Step(seen, waypoint, text(), rng.choice(list(Outcome)), text(), stamp())

    def stamp():
        return rng.randrange(2**31 * 10**9)

    instruction = Instruction(text(3000), some(lambda: rng.randrange(2**31)), 60, 15)
    ending = rng.choice(list(EndReason))
    episode = Episode(text(8), instruction, some(step, 6), ending, text(), text(), text(), stamp())
    Journal(tmp_path).append(episode)
    [entry] = Journal(tmp_path).entries()
    assert (entry.episode_id, entry.encoder) == (episode.id, episode.encoder)
    assert_same_episode(entry.read(), episode)
