import math

import pytest

from sim_bridge.simulator.graph import connectivity_file, read_graph
from sim_bridge.simulator.world import GraphWorld
from support import load
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.protocols import Task


class Darkness:
    def look(self, building, place, heading):
        return ViewFeatures("none")


def test_candidates_equal_the_simulators_tables(golden):
    tables = sorted((golden / "candidates").glob("*.json"))
    assert len(tables) == 3
    for path in tables:
        graph = read_graph(connectivity_file(golden / "connectivity", path.stem))
        world = GraphWorld({path.stem: graph}, Darkness())
        for place, expected in load(path).items():
            seen = world.observe(path.stem, place, 12)
            assert [each.place for each in seen.candidates] == [e["viewpoint"] for e in expected]
            assert list(seen.candidate_views) == [each["view_index"] for each in expected]
            for candidate, bearing, theirs in zip(
                seen.candidates, seen.bearings, expected, strict=True
            ):
                assert abs(wrap(bearing.heading - theirs["heading"])) < 1e-6
                assert bearing.elevation == pytest.approx(theirs["elevation"], abs=1e-6)
                assert candidate.position == pytest.approx(theirs["position"], abs=1e-6)


@pytest.mark.parametrize(("degrees", "snapped"), [(14, 0), (16, 30), (350, 0), (-40, 330)])
def test_an_episode_starts_on_the_nearest_level_view(toy_root, degrees, snapped):
    graph = read_graph(connectivity_file(toy_root / "connectivity", "hall"))
    task = Task("t", "hall", "a", math.radians(degrees), Instruction("go"))
    pose = GraphWorld({"hall": graph}, Darkness()).start(task).pose
    assert (math.degrees(pose.heading), pose.elevation) == pytest.approx((snapped, 0), abs=1e-6)
