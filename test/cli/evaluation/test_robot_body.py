"""`--body robot` and `--tour`, and what the robot may know."""

import json
import math
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from sim_bridge.datasets import loading
from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.floors.drivable import DrivableTasks
from support import ROOT, load, maps
from support.episodes import same_tensors, snapshot
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.memory.stores.roadmaps import read_roadmap

SCAN = "pLe4wQe7qrG"
QUICK = ["--set", "study.routes_per_place=2", "--set", "study.steps=1"]


@pytest.fixture
def flags(data_root):
    return ["--data", data_root, "--policy", ROOT / "models/indoor", "--buildings", SCAN]


@pytest.mark.parametrize(("dataset", "count"), [("r2r", 1236), ("reverie", 1763)])
def test_the_drivable_episodes_are_those_of_the_routes_file(data_root, dataset, count):
    selection = Selection(dataset, "val_unseen", str(data_root))
    assert len(DrivableTasks(selection, loading.load_dataset(selection)).dataset.tasks) == count


def test_the_robot_tours_drives_and_is_scored_along_the_floor(cli, flags, data_root, tmp_path):
    run = ["--body", "robot", "--tour", "--adapt", "study+auto", "--limit", 5, *QUICK]
    assert "not leaderboard scores" in cli("eval", *flags, *run, "--out", tmp_path)
    scores, records = load(tmp_path / "metrics.json"), load(tmp_path / "trajectories.json")
    assert scores["run"]["tour_m"] > 20 and scores["run"]["study_s"] > 0
    assert scores["run"]["last_weights_version"] > 0
    steps = [math.dist(*pair) for each in records for pair in pairwise(each["positions"])]
    assert max(steps) < 0.3 and sum(steps) / 5 == pytest.approx(scores["tl"])
    again = cli("score", tmp_path / "trajectories.json", "--data", data_root, "--json")
    assert json.loads(again) == {key: value for key, value in scores.items() if key != "run"}


def test_a_wall_between_the_end_and_the_goal_counts(cli, toy_root, tmp_path):
    wall = maps.drawn(12, 6, [(0, 0, 12, 6)], [(5.9, 0, 6.1, 5)])
    maps.save_map(toy_root / "floors/hall/floor0.yaml", wall, origin=[-1.0, -1.0, 0.0])
    floor = {"floor": 0, "map": "floor0.yaml", "viewpoints": list("abcde")}
    (toy_root / "floors/hall/floors.json").write_text(json.dumps({"floors": [floor]}))
    routes = {"R2R": {"val_unseen": {"0": {"scan": "hall", "floor": 0}}}}
    (toy_root / "floors/routes.json").write_text(json.dumps(routes))
    for x, success in ((4.0, 0), (8.0, 100)):  # each is 2 m from the goal
        (tmp_path / "r.json").write_text(json.dumps([{"instr_id": "0_0", "positions": [[x, 0]]}]))
        scores = json.loads(cli("score", tmp_path / "r.json", "--data", toy_root, "--json"))
        assert scores["sr"] == success


def test_compare_pairs_the_robot_with_itself(cli, flags, tmp_path):
    run = ["--body", "robot", "--no-map", "--adapt", "recall", "--limit", 2, "--orders", 1]
    assert "`recall`" in cli("compare", *flags, *run, "--out", tmp_path)
    row = load(tmp_path / "comparison.json")["methods"]["recall"]
    assert row["scores"]["sr"] == load(tmp_path / "runs/recall/0/metrics.json")["sr"]


@pytest.mark.parametrize("body", ["graph", "robot"])
def test_a_tour_and_its_study_know_no_instruction_goal_or_path(
    cli, flags, tmp_path, monkeypatch, body
):
    studied, study, stream = [], Lockstep.study, loading.load_stream

    def noting(both):
        study(both)
        assert both.learner.weights.version
        studied.append(snapshot(both.learner.model.branches.auxiliary))

    def scrambled(*arguments):
        dataset, world = stream(*arguments)
        tasks = [replace(task, instruction=Instruction("Go up.")) for task in dataset.tasks]
        places = list(dataset.graphs[SCAN].positions)
        path = random.Random(0).sample(places, 5)
        references = {t.id: replace(dataset.references[t.id], path=path) for t in tasks}
        return replace(dataset, tasks=tasks, references=references), world

    monkeypatch.setattr(Lockstep, "study", noting)
    run = ["eval", *flags, "--body", body, "--tour", "--adapt", "study+auto", "--limit", 1, *QUICK]
    cli(*run, "--out", tmp_path / "true")
    monkeypatch.setattr("sim_bridge.evaluation.benchmark.load_stream", scrambled)
    cli(*run, "--out", tmp_path / "scrambled")
    assert len(studied) == 2 and same_tensors(*studied)


def test_the_robots_roadmap_is_that_of_the_map_alone(cli, flags, data_root, tmp_path):
    run = ["--body", "robot", "--adapt", "none", "--limit", 1, "--out", tmp_path]
    cli("eval", *flags, *run, "--set", f"state_dir={tmp_path / 'state'}")
    [used] = (tmp_path / "state/roadmaps").glob("*.geojson")
    floor = data_root / "floors" / SCAN / f"{used.stem.partition('-')[2]}.yaml"
    cli("roadmap", floor, "--radius", 0.15, "--out", tmp_path / "own.geojson")
    assert read_roadmap(used)[0] == read_roadmap(tmp_path / "own.geojson")[0]


def test_what_a_robot_cannot_run_is_refused(cli, toy_root):
    run = ["eval", "--data", toy_root, "--policy", "indoor", "--out", toy_root / "out"]
    assert "data derive --dataset floors" in cli(*run, "--body", "robot", fails=True)
    assert "Add --body robot" in cli(*run, "--no-map", fails=True)
    assert "demo --robot" in cli("eval", "--dataset", "house", "--body", "robot", fails=True)
