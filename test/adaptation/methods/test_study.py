"""Study after a tour: what it learns, when it runs, and what it survives."""

import json
import shutil

import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import house, house_body, same_tensors, snapshot
from support.policies import save_tiny_policy
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.storage import activity
from vln_tta_ros.training.rollout import greedy_attempts

QUICK = {"study.routes": 16, "study.steps": 2, "study.batch_size": 8, "study.routes_per_place": 2}


def settings(state, **more):
    return {"state_dir": str(state), "device": "cpu", "adapt": "study+guard", **QUICK, **more}


def is_unchanged(both):
    branches = both.learner.model.branches
    return same_tensors(snapshot(branches.auxiliary), snapshot(branches.frozen))


@pytest.mark.slow
def test_a_lost_policy_learns_the_house_from_a_tour_alone(tmp_path):
    save_tiny_policy("compact", tmp_path / "policy")
    shutil.copytree(DEMO_POLICY / "speaker", tmp_path / "policy/speaker")
    more = {"study.routes_per_place": 30, "study.steps": 4, "study.learning_rate": 0.01}
    more |= {"policy": str(tmp_path / "policy"), "adapt": "study", "study.averaging": 0.5}
    with Lockstep(settings(tmp_path, **more)) as both:
        both.tour(house_body())
        both.study()
        branches, (dataset, world) = both.agent.model.branches, house()
    graph = next(iter(dataset.graphs.values()))

    def metres_from_the_goals(policy):
        attempts = zip(dataset.tasks, greedy_attempts(policy, world, dataset.tasks), strict=True)
        return sum(
            graph.distance(a.path[-1], dataset.references[t.id].path[-1]) for t, a in attempts
        )

    assert metres_from_the_goals(branches.auxiliary) < 0.8 * metres_from_the_goals(branches.frozen)


def test_it_waits_for_a_tour_and_for_an_errand_and_status_shows_how_far_it_is(cli, tmp_path):
    with Lockstep(settings(tmp_path)) as both:
        both.follow(house()[0].tasks[0].instruction, house_body())
        assert not both.learner.study() and not both.agent.stats.counts["auxiliary_used"]
        places = both.tour(house_body()).visited
        with activity.busy(tmp_path):
            assert not both.learner.study() and is_unchanged(both)
        assert both.learner.study()
        status = json.loads(cli("status", "--state", tmp_path, "--json"))
        assert (status["study_rounds"], status["study_rounds_due"]) == (1, -(-2 * places // 16))
        both.study()
        assert "(100%)" in cli("status", "--state", tmp_path) and not is_unchanged(both)
        assert both.agent.model.weights == both.learner.weights


def test_it_carries_on_exactly_after_a_restart_and_starts_again_for_another_policy(tmp_path):
    def run(state, *stretches):
        for rounds in stretches:
            with Lockstep(settings(state)) as both:
                both.tour(house_body())
                done = sum(both.learner.study() for _ in range(rounds))
        return done, snapshot(both.learner.model.branches.auxiliary)

    (due, whole), (rest, broken) = run(tmp_path / "a", 99), run(tmp_path / "b", 2, 99)
    assert rest == due - 2 > 0 and same_tensors(whole, broken)
    assert run(tmp_path / "b", 99)[0] == 0
    save_tiny_policy("compact", tmp_path / "policy")
    shutil.copytree(DEMO_POLICY / "speaker", tmp_path / "policy/speaker")
    with Lockstep(settings(tmp_path / "b", policy=str(tmp_path / "policy"))) as both:
        assert both.learner.model.method_chain.idle_progress() == (0, due)


def test_the_guard_undoes_a_study_that_goes_wrong_before_any_errand(tmp_path):
    wild = {"study.learning_rate": 1.0, "study.averaging": 0.0}
    with Lockstep(settings(tmp_path, **wild)) as both:
        both.tour(house_body())
        assert both.learner.study()
        assert both.learner.stats.counts["rollbacks"] == 1 and is_unchanged(both)


@pytest.mark.parametrize("off", [{"study_share": 0}, {"study.routes_per_place": 0}])
def test_it_can_be_turned_off(tmp_path, off):
    with Lockstep(settings(tmp_path, **off)) as both:
        both.tour(house_body())
        assert not both.learner.study()
