import json
from statistics import fmean
from unittest.mock import Mock

import pytest

from support import load, require_flower

require_flower()

from sim_bridge.datasets.selection import Selection
from sim_bridge.fleet.dataset import Division, build_fleet_dataset
from support import R2R_POLICY
from support.fleet import HOUSES, SAME_ROUTES
from vln_tta_ros.federated.plan import METHODS
from vln_tta_ros.federated.server import Server
from vln_tta_ros.policies.config import read_config


@pytest.fixture
def simulate(cli, toy_root):
    records = load(toy_root / "R2R/R2R_train.json")
    records[3]["instructions"][1] = "Go down the hallway."  # or all clients would learn alike
    (toy_root / "R2R/R2R_train.json").write_text(json.dumps(records))
    records = records[:3]
    records[0]["instructions"][0] = "Walk <b>on</b>."
    (toy_root / "R2R/R2R_val_seen.json").write_text(json.dumps(records))
    small = ["--set", "network.width=12", "--set", "epochs=2", "--set", "batch_size=2"]
    return lambda out, *more, **how: cli(
        "federate", "simulate", "--data", toy_root, "--out", out, *small, *more, **how
    )


@pytest.mark.slow
def test_every_method_sees_as_many_episodes_and_the_report_pairs_them(simulate, cli, tmp_path):
    runs = [tmp_path / method for method in METHODS]
    for run in runs:
        simulate(run, "--method", run.name, "--set", "architecture=compact")
    metrics = {run.name: load(run / "metrics.json") for run in runs}
    assert {each["episodes_seen"] for each in metrics.values()} == {16}
    assert len({each["rounds"][-1]["loss"] for each in metrics.values()}) == len(METHODS)
    assert [name for name, each in metrics.items() if "val_unseen" not in each] == ["local"]
    assert metrics["local"]["bytes_sent"] == 0 < metrics["fednasp"]["bytes_sent"]
    assert metrics["fednasp"]["bytes_sent"] == metrics["fedavg"]["bytes_sent"]
    for each in metrics.values():
        hall, shed = (each["buildings"][name]["ne"] for name in ("hall", "shed"))
        assert each["ne"] == pytest.approx((4 * hall + 2 * shed) / 6)
        assert each["over_buildings"]["ne"] == pytest.approx(fmean([hall, shed]))
    table = cli("federate", "report", *runs, "--out", tmp_path / "report")
    assert all(f"| {method} |" in table for method in METHODS)
    page = (tmp_path / "report/report.html").read_text()
    assert "Gates of fednasp" in page and "&lt;b&gt;on" in page and "<b>" not in page
    assert "holds no fleet" in cli("federate", "report", tmp_path, "--out", tmp_path, fails=True)


@pytest.mark.slow
def test_a_broken_run_resumes_to_the_same_result(simulate, tmp_path, monkeypatch):
    extras = ["--set", "actor_critic=true", "--set", "statistics=true", "--set", "smoothness=0.01"]
    simulate(tmp_path / "whole", *extras)
    with monkeypatch.context() as broken:
        broken.setattr(Server, "_deliver", Mock(side_effect=KeyboardInterrupt))
        assert "interrupted" in simulate(tmp_path / "parts", *extras, fails=True)
    simulate(tmp_path / "parts", *extras)
    whole, parts = (load(tmp_path / name / "metrics.json") for name in ("whole", "parts"))
    assert whole["rounds"] == parts["rounds"] and whole["gates"] == parts["gates"]
    assert "other settings or data" in simulate(tmp_path / "parts", fails=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "local_epoch=2"], "Did you mean 'local_epochs'"),
        (["--split", "val_unseen"], "Add --taught"),
        (["--taught", "9"], "Lower --taught"),
        (["--buildings", "hal"], "Did you mean 'hall'"),
        (["--seed", "-1"], "at least 0"),
        (["--set", "learning_rate=1e30"], "too few updates"),
    ],
)
def test_bad_input_is_named(simulate, tmp_path, flags, message):
    assert message in simulate(tmp_path / "out", *flags, fails=True)


@pytest.mark.slow
def test_a_given_policy_is_scored_as_eval_scores_it(cli, tmp_path):
    cli("federate", "simulate", *SAME_ROUTES, "--set", "epochs=3", "--out", tmp_path / "run")
    own = tmp_path / "run/clients" / HOUSES[0] / "policy"
    flags = ["--dataset", "house", "--buildings", HOUSES[0], "--adapt", "none", "--order", "file"]
    cli("eval", *flags, "--policy", own, "--out", tmp_path / "eval")
    asked = {each["id"] for each in load(tmp_path / "run/episodes.json")["last"]}
    walked = [
        each for each in load(tmp_path / "eval/trajectories.json") if each["instr_id"] in asked
    ]
    (tmp_path / "asked.json").write_text(json.dumps(walked))
    scores = json.loads(cli("score", tmp_path / "asked.json", "--dataset", "house", "--json"))
    simulated = load(tmp_path / "run/metrics.json")["buildings"][HOUSES[0]]
    assert {name: scores[name] for name in simulated} == pytest.approx(simulated)
    assert "| no training |" in cli("federate", "report", tmp_path / "run", "--out", tmp_path)


def test_taught_routes_are_never_asked_and_clients_can_differ(data_root):
    buildings = "2azQ1b91cZZ,QUCTc6BB5sX"
    selection, config = Selection(data=str(data_root), buildings=buildings), read_config(R2R_POLICY)
    few = build_fleet_dataset(selection, config, None, Division(10))
    many = build_fleet_dataset(selection, config, data_root / "captions/navgpt", Division(100))
    route = many.taught.dataset.route
    taught, asked = ({*map(route, each.dataset.tasks)} for each in (many.taught, many.asked))
    assert (len(taught), len(asked)) == (96, 97) and not taught & asked
    assert few.asked.dataset.tasks == many.asked.dataset.tasks
    assert len({*map(route, few.taught.dataset.tasks)}) == 20
    first, last = (few.asked.dataset.tasks[index] for index in (0, -1))
    for task, is_same in ((first, True), (last, False)):
        one, other = (each.asked.world.start(task).views.captions for each in (few, many))
        assert (one == other) == is_same
