from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.policies.duet.map_planner import MapPlanner

# d - a - b - c, and an island.
POSITIONS = {"d": (-1, 0, 0), "a": (0, 0, 0), "b": (1, 0, 0), "c": (2, 0, 0), "x": (0, 9, 0)}
NEIGHBOURS = {"d": "a", "a": "db", "b": "ac", "c": "b", "x": ""}


def step(planner, place, best_object="", **logits):
    candidates = tuple(Candidate(each, POSITIONS[each]) for each in NEIGHBOURS[place])
    situation = planner.observe(Observation("", place, Pose(POSITIONS[place]), candidates))
    decision = planner.decide([logits.get(a, 0.0) for a in situation.actions], None, best_object)
    return decision, "".join(hop.place for hop in decision.route)


def test_a_jump_is_a_route_and_a_stop_returns_to_the_likeliest_place():
    planner = MapPlanner(15)
    assert step(planner, "a", b=9)[1] == "b"
    planner.record("b", Outcome.ARRIVED)
    assert step(planner, "b", "vase", d=5, STOP=4.9)[1] == "ad"
    planner.record("d", Outcome.ARRIVED)
    decision, route = step(planner, "d", "lamp", STOP=0.1)
    assert (decision.stop, route, decision.object_id, planner.exhausted) == (
        True,
        "ab",
        "vase",
        False,
    )


def test_the_last_step_is_a_stop():
    planner = MapPlanner(2)
    step(planner, "a", b=9)
    planner.record("b", Outcome.ARRIVED)
    assert step(planner, "b", c=9)[0].stop
    assert planner.exhausted


def test_a_blocked_target_stays_closed():
    planner = MapPlanner(15)
    step(planner, "a", b=9)
    planner.record("b", Outcome.BLOCKED)
    assert step(planner, "a", b=9, d=1)[1] == "d"


def test_a_body_that_ends_up_off_the_map_stops_there():
    planner = MapPlanner(15)
    step(planner, "a", b=9, STOP=8)
    planner.record("b", Outcome.BLOCKED)
    decision, route = step(planner, "x", d=9)
    assert (decision.stop, route) == (True, "")


def test_no_later_route_passes_a_blocked_edge():
    planner = MapPlanner(15)
    step(planner, "a", b=9, STOP=8)
    planner.record("b", Outcome.ARRIVED)
    assert step(planner, "b", d=9)[1] == "ad"
    planner.record("d", Outcome.BLOCKED)
    decision, route = step(planner, "b", STOP=1, c=0.9)  # the stop at a is likelier, and cut off
    assert (decision.stop, route) == (True, "")


def test_the_edges_before_a_blocked_one_stay():
    planner = MapPlanner(15)
    step(planner, "a", b=9)
    planner.record("b", Outcome.ARRIVED)
    step(planner, "b", d=9)
    planner.record("d", Outcome.BLOCKED)
    assert step(planner, "a", c=9)[1] == "bc"
