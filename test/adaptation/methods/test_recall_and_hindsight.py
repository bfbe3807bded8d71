"""Recall and hindsight, and what they may know."""

import math
import random
import shutil
from dataclasses import replace

import pytest
import torch

from sim_bridge.datasets import loading
from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from support import R2R_POLICY, load
from support.episodes import failing_at, follow, house, house_body, same_tensors, snapshot
from support.golden import MODELS
from support.policies import save_tiny_policy
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.routes import route_step
from vln_tta_ros.memory.route_search import RouteSearch, trace_route
from vln_tta_ros.memory.stores.places import PlaceMemory, count_places
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.config import DEMO_POLICY

QUICK = {
    "hindsight.every": 2,
    "hindsight.routes": 8,
    "hindsight.batch_size": 4,
    "hindsight.steps": 2,
}


def settings(state, adapt, **more):
    return {"state_dir": str(state), "device": "cpu", "adapt": adapt, **QUICK, **more}


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    """A state folder in which the demo policy has walked all of the demo's routes."""
    state = tmp_path_factory.mktemp("explored")
    agent = Agent(settings(state, "recall"))
    visited = {step.observation.place for n in range(12) for step in follow(agent, n).steps}
    assert sum(count_places(state).values()) == len(visited)
    return state


def lost_agent(explored, tmp_path, architecture="compact", adapt="recall", **more):
    """A random policy, with the demo's speaker and the memory of the house."""
    save_tiny_policy(architecture, tmp_path / "policy")
    shutil.copytree(DEMO_POLICY / "speaker", tmp_path / "policy/speaker")
    shutil.copy(explored / "places.sqlite", tmp_path)
    return settings(tmp_path, adapt, policy=str(tmp_path / "policy"), **more)


def arrives(agent, number, kind=SimBody):
    body = house_body(number, kind)
    agent.follow(body.episode_log.task.instruction, body)
    return (
        body.episode_log.attempt.path[-1]
        == house()[0].references[body.episode_log.task.id].path[-1]
    )


@pytest.mark.parametrize("architecture", ["compact", *MODELS])
@pytest.mark.slow
def test_both_methods_run_on_every_architecture(explored, tmp_path, architecture):
    with Lockstep(lost_agent(explored, tmp_path, architecture, "hindsight+recall")) as both:
        for number in range(2):
            follow(both, number)
        assert both.learner.weights.version == 1
        policy, ground = (
            both.agent.model.branches.frozen,
            both.agent.model.method_chain.methods["recall"].place_graph,
        )
    task = house()[0].tasks[0]
    start = house()[1].start(task)
    paths = ground.shortest_paths(start, 4)
    with torch.no_grad():
        found = RouteSearch(policy, ground, task.instruction, start).best_routes(paths, 5)
        traces = [trace_route(policy, task.instruction, ground.walk(start, path)) for path in paths]
        one_by_one = [
            sum(
                float(row.log_softmax(0)[move]) for row, move in zip(rows, trace.moves, strict=True)
            )
            for trace in traces
            for rows in policy.retrace([trace])
        ]
    best = sorted(one_by_one, reverse=True)[:5]
    assert [each.log_probability for each in found] == pytest.approx(best, abs=1e-3)


@torch.no_grad()
def test_a_way_out_is_not_left_to_a_policy_whose_planner_would_stop(tmp_path):
    agent, task = Agent(settings(tmp_path, "recall")), house()[0].tasks[0]
    policy, start = agent.model.branches.frozen, house()[1].start(task)

    def own_exits():
        search = RouteSearch(policy, agent.model.buildings.graph, task.instruction, start)
        return sum(each.is_likeliest for each in search.search([], 5).exits)

    assert own_exits() == 1
    policy.stop_bonus = 100.0
    assert own_exits() == 0


def test_recall_leads_a_lost_policy_through_a_remembered_house(explored, tmp_path):
    values = lost_agent(explored, tmp_path, **{"recall.routes": 40})
    recalling, frozen = Agent(values), Agent(values | {"adapt": "none", "robot_name": "other"})
    assert sum(arrives(frozen, number) for number in range(12)) <= 1
    assert sum(arrives(recalling, number) for number in range(12)) >= 5


class Repainted(SimBody):
    def _enter(self, observation):
        if self.episode_log.trajectory:
            views = replace(observation.views, vectors=1 - observation.views.vectors)
            observation = replace(observation, views=views)
        super()._enter(observation)


@pytest.mark.parametrize("kind", [Repainted, failing_at(2, Outcome.BLOCKED)])
def test_a_route_is_dropped_where_places_have_changed_and_replanned_where_a_way_is_blocked(
    explored, tmp_path, kind
):
    more = {"recall.routes": 40, "recall.non_stop": False}
    agent = Agent(lost_agent(explored, tmp_path, **more))
    number = next(number for number in range(12) if arrives(agent, number))
    before = agent.stats.counts["recalled"]
    episode = follow(agent, number, kind)
    recalled = agent.stats.counts["recalled"] - before
    if kind is Repainted:  # one changed place is not enough
        assert recalled == 2 < len(episode.steps)
    else:
        assert recalled == len(episode.steps) > 2
        assert episode.steps[1].executed not in [step.executed for step in episode.steps[2:]]
    memory = PlaceMemory(tmp_path, episode.encoder)
    memory.refresh()
    second = episode.steps[1]
    stored = memory.observation(second.observation.building, second.observation.place)
    assert (stored.views.vectors == second.observation.views.vectors).all()
    assert second.executed in [each.place for each in stored.candidates]


@pytest.mark.slow
def test_hindsight_carries_on_exactly_after_a_restart(tmp_path):
    def run(state, *stretches):
        for stretch in stretches:
            with Lockstep(settings(state, "hindsight")) as both:
                for number in stretch:
                    follow(both, number)
        return both.learner.model.branches

    whole, broken = run(tmp_path / "a", range(8)), run(tmp_path / "b", range(5), range(5, 8))
    assert same_tensors(snapshot(whole.auxiliary), snapshot(broken.auxiliary))
    assert not same_tensors(snapshot(whole.auxiliary), snapshot(whole.frozen))
    assert not whole.auxiliary.training


def test_hindsight_does_not_train_a_way_back_that_duet_masks(explored, tmp_path, monkeypatch):
    monkeypatch.setattr(Optimiser, "descend", lambda self, loss: loss.item())
    more = {"hindsight.slips": 1.0, "hindsight.batch_size": 8}
    with Lockstep(lost_agent(explored, tmp_path, "duet-r2r", "hindsight", **more)) as both:
        for number in range(2):
            follow(both, number)
        assert math.isfinite(both.take_losses()["hindsight"])


def test_no_goal_and_no_unvisited_place_is_ever_read(cli, data_root, tmp_path, monkeypatch):
    flags = ["eval", "--data", data_root, "--policy", R2R_POLICY, "--buildings", "pLe4wQe7qrG"]
    flags += ["--adapt", "eam+hindsight+recall+guard", "--limit", 14, "--set", "hindsight.steps=1"]
    visited, looked_at, read = set(), set(), set()
    enter, observation, stream = SimBody._enter, PlaceMemory.observation, loading.load_stream

    def entering(body, seen):
        visited.add(seen.place)
        enter(body, seen)

    def reading(memory, building, place):
        assert place in visited
        read.add(place)
        return observation(memory, building, place)

    def scrambled(*arguments):
        dataset, world = stream(*arguments)
        look, rng = world.view_source.look, random.Random(0)
        world.view_source.look = lambda *at: looked_at.add(at[1]) or look(*at)
        places = list(dataset.graphs[dataset.tasks[0].building].positions)
        references = {
            task.id: replace(dataset.references[task.id], path=rng.sample(places, 5))
            for task in dataset.tasks
        }
        return replace(dataset, references=references), world

    cli(*flags, "--out", tmp_path / "true")
    monkeypatch.setattr(SimBody, "_enter", entering)
    monkeypatch.setattr(PlaceMemory, "observation", reading)
    monkeypatch.setattr("sim_bridge.evaluation.benchmark.load_stream", scrambled)
    cli(*flags, "--out", tmp_path / "scrambled")
    true, other = (tmp_path / name for name in ("true", "scrambled"))
    assert load(true / "trajectories.json") == load(other / "trajectories.json")
    assert load(true / "metrics.json")["ne"] != load(other / "metrics.json")["ne"]
    assert "not comparable" in load(true / "metrics.json")["run"]["note"]
    assert looked_at == visited and len(read) > 10


def test_a_policy_without_a_speaker_is_told_so_and_auto_does_without(tmp_path):
    save_tiny_policy("compact", tmp_path / "policy")
    values = settings(tmp_path, "recall", policy=str(tmp_path / "policy"))
    with pytest.raises(InputError, match="train --speaker-only"):
        Agent(values)
    assert list(Agent(values | {"adapt": "auto"}).model.method_chain.methods) == ["eam", "guard"]
    assert list(Agent(settings(tmp_path, "auto")).model.method_chain.methods) == [
        "eam",
        "recall",
        "guard",
    ]


def test_a_damaged_memory_is_reported_and_the_robot_drives_on(explored, tmp_path, caplog):
    agent = Agent(settings(tmp_path, "recall"))
    (tmp_path / "places.sqlite").write_bytes(b"damaged" * 100)
    assert arrives(agent, 0)
    assert "places.sqlite: damaged" in caplog.text
    assert (tmp_path / "places.sqlite.damaged").read_bytes().startswith(b"damaged")
    assert arrives(agent, 0) and count_places(tmp_path)


def test_the_recall_bench_times_a_building(explored):
    from vln_tta_ros.bench.recall import time_recall

    figures = time_recall({"device": "cpu"}, 16)
    assert figures["median_ms"] > 0 and figures["where_ms"] > 0


def test_a_plug_in_on_the_stable_names_leads_a_lost_policy_too(explored, tmp_path):
    values = lost_agent(explored, tmp_path, adapt="support.recall_plugin:PluginRecall")
    recalling, frozen = Agent(values), Agent(values | {"adapt": "none", "robot_name": "other"})
    recalling.tour(house_body())
    assert sum(arrives(frozen, number) for number in range(12)) <= 1
    assert sum(arrives(recalling, number) for number in range(12)) >= 4


def test_recall_looks_at_a_likely_unvisited_place_before_it_chooses(explored, tmp_path):
    def visited(explore):
        (state := tmp_path / str(explore)).mkdir()
        agent = Agent(lost_agent(explored, state, **{"recall.explore": explore}))
        (state / "places.sqlite").unlink()
        return [len({step.reached for step in follow(agent, n).steps}) for n in range(2)]

    assert sum(visited(20.0)) > sum(visited(-20.0)) + 3


def test_a_route_of_two_legs_passes_the_first_legs_end(tmp_path):
    agent, (dataset, world) = Agent(settings(tmp_path, "recall")), house()
    agent.tour(house_body())
    path_of = lambda task: dataset.references[task.id].path  # noqa: E731
    pairs = [(a, b) for a in dataset.tasks for b in dataset.tasks if path_of(a)[-1] == b.start]
    graph, passed = dataset.graphs[dataset.tasks[0].building], []
    for first, second in pairs[:8]:
        text = f"{first.instruction.text} Wait there. {second.instruction.text}"
        agent.follow(Instruction(text, max_steps=30), body := SimBody(world, first))
        path = body.episode_log.attempt.path
        ends = graph.distances(path, [second.start, path_of(second)[-1]])
        passed.append(ends[:, 0].min() < 3 and ends[-1, 1] < 3)
    assert len(passed) >= 4 and sum(passed) > len(passed) / 2


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Walk down the hall and stop at the sofa. Then turn left and go into the kitchen.", 2),
        ("Walk down the hall and do not stop at the sofa. Turn left and go into the kitchen.", 1),
        ("Walk down the long hall and stop at the sofa. Wait there until we all go home.", 1),
        ("Walk down the long hall and stop at the sofa. It is the red one by the window.", 1),
        ("Stop.", 1),
    ],
)
def test_only_a_stop_with_moves_after_it_ends_a_leg(text, count):
    legs = route_step(text).legs or [text]
    assert len(legs) == count and " ".join(legs) == text
