from dataclasses import replace

from support.robot import PilotHarness
from vln_tta_ros.core.decision import Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.observation import Candidate, Observation, Pose, ViewFeatures
from vln_tta_ros.memory.stores.places import PlaceMemory, count_places

POSITIONS = {"a": (0.0, 0.0, 0.0), "b": (2.0, 0.0, 0.0), "c": (0.0, 2.0, 0.0)}


def step(place, route, outcome, reached):
    """In a triangle of places."""
    others = tuple(Candidate(name, at) for name, at in POSITIONS.items() if name != place)
    views = ViewFeatures("words", captions=("a door",) * 36)
    seen = Observation("hall", place, Pose(POSITIONS[place]), others, views)
    decision = Decision(route[-1], tuple(Candidate(name, POSITIONS[name]) for name in route))
    waypoint = Waypoint(decision, route[-1], seen.pose, "map", (), (), False, 0)
    return Step(seen, waypoint, route[-1], outcome, reached)


def episode(*steps, building="hall"):
    moved = (replace(s, observation=replace(s.observation, building=building)) for s in steps)
    return Episode("robot-1", Instruction("Go."), tuple(moved), EndReason.STEP_LIMIT)


def remembered_neighbours(state, *steps):
    (memory := PlaceMemory(state, "words")).remember(episode(*steps))
    memory.refresh()
    return {
        place: "".join(each.place for each in memory.observation("hall", place).candidates)
        for place in memory.known("hall")
    }


def test_a_blocked_way_stays_for_the_next_errand(tmp_path):
    steps = step("a", "c", Outcome.BLOCKED, "a"), step("a", "bc", Outcome.BLOCKED, "b")
    found = remembered_neighbours(tmp_path, *steps, step("b", "a", Outcome.ARRIVED, "a"))
    assert found == {"a": "bc", "b": "ac"}


def test_a_robots_temporary_building_goes_once_it_has_another(tmp_path):
    def unlocalised():
        return PilotHarness(tmp_path, map_frame="odom").pilot.building

    move, released = step("a", "b", Outcome.ARRIVED, "b"), "building 0123abcd"
    memory, adapters = PlaceMemory(tmp_path, "words"), PlaceMemory(tmp_path, "words")
    first, other_robots, second = unlocalised(), unlocalised(), unlocalised()
    for building in (released, first, first):
        memory.remember(episode(move, building=building))
    PlaceMemory(tmp_path, "words", "robot2").remember(episode(move, building=other_robots))
    adapters.refresh()
    assert adapters.known(first)
    PlaceMemory(tmp_path, "words").remember(episode(move, building=second))
    assert set(count_places(tmp_path)) == {released, other_robots, second}
    adapters.refresh()
    assert adapters.known(second) and not adapters.known(first)
