"""The planner that does not swing."""

from support.episodes import house
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.policies.compact.best_stop import BestStopPlanner


def walk(logit_of, steps=20, proposal=lambda situation: None, stop_bonus=0.0):
    dataset, world = house()
    planner, path = BestStopPlanner(steps, stop_bonus), [here := world.start(dataset.tasks[0])]
    for _ in range(steps):
        situation = planner.observe(here)
        logits = [logit_of(path[0], here, action) for action in situation.actions]
        decision = planner.decide(logits, proposal(situation), "")
        for hop in decision.route:
            path.append(here := world.move(here, hop.place))
        if decision.stop:
            return [each.place for each in path]
        planner.record(decision.action, Outcome.ARRIVED)
    return None


def swinging(start, here, action):
    if action == STOP:
        return -1.0 if here.place == start.candidates[0].place else -3.0
    return 0.0 if action in (start.place, start.candidates[0].place) else -9.0


def test_a_swing_ends_at_once_where_the_wish_to_stop_was_stronger():
    start, there, *rest = walk(swinging)
    assert rest == [start, there]


def test_the_last_step_is_a_stop_and_leads_back_over_visited_places():
    def restless(start, here, action):
        return (-1.0 if here.place == start.place else -20.0) if action == STOP else 0.0

    path = walk(restless, steps=6)
    assert len(path) > 6 and path[-1] == path[0] and set(path[6:]) <= set(path[:6])


def test_a_proposal_may_take_a_way_again():
    def to_and_fro(situation):
        trail = situation.trail
        return [] if len(trail) == 5 else [trail[-1].place] if trail else None

    assert len(path := walk(swinging, proposal=to_and_fro)) == 6 and len(set(path)) == 2


def test_a_bonus_stops_where_a_move_is_only_a_little_likelier():
    def hesitant(start, here, action):
        return (-9.0 if here.place == start.place else -0.5) if action == STOP else 0.0

    assert len(walk(hesitant, stop_bonus=1.0)) == 2 < len(walk(hesitant))
