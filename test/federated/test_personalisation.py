"""The place prior, pFedNavi's mixing, and the choice of held-out routes."""

import pytest
import torch

from support import edit_json, load, require_flower

require_flower()

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.datasets.selection import Selection
from sim_bridge.fleet import initial_policy
from sim_bridge.fleet.dataset import Division, build_fleet_dataset
from vln_tta_ros.federated.layer_mixing import mix_layers
from vln_tta_ros.federated.model import FederatedModel
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.policy import Policy, as_table
from vln_tta_ros.training.demonstrations import teacher_demonstration

TABLE = "place_prior.table.weight"
BRIEFLY = "--set", "epochs=2", "--set", "network.width=16"


def test_each_building_keeps_its_own_prior_and_robots_never_send_one(cli, toy_benchmarks, tmp_path):
    cli("federate", "simulate", "--data", toy_benchmarks, "--out", tmp_path / "run", *BRIEFLY)
    shared = load_policy(tmp_path / "run/policy")
    hall = load_policy(tmp_path / "run/clients/hall/policy")
    assert hall.state_dict()[TABLE].any() and not shared.state_dict()[TABLE].any()
    assert TABLE in FederatedModel(shared, Plan("fednasp")).own
    assert TABLE not in FederatedModel(shared, Plan("fedavg")).shared
    assert TABLE in FederatedModel(shared, Plan("fedavg", share_words=True)).shared

    selection = Selection(split="train", data=str(toy_benchmarks))
    data = build_fleet_dataset(selection, hall.config, None, Division()).taught
    teacher = ReferenceTeacher(data.dataset)
    traces = [teacher_demonstration(hall, data.world, teacher, t).trace for t in data.dataset.tasks]
    together = as_table(hall.retrace(traces[:1]))
    in_turn = as_table([list(each.scores.logits) for each in Policy.retraced(hall, traces[:1])])
    torch.testing.assert_close(together, in_turn)


def test_a_run_of_an_earlier_release_resumes_with_its_own_policy(cli, toy_benchmarks, tmp_path):
    flags = "federate", "simulate", "--data", toy_benchmarks, "--out", tmp_path / "run", *BRIEFLY
    cli(*flags, "--set", "architecture=compact", "--set", "keep_moments=true")
    before = load(tmp_path / "run/metrics.json")["sr"]
    (tmp_path / "run/metrics.json").unlink()
    newer = "keep_moments", "random_adapters"
    edit_json(tmp_path / "run/run.json", lambda run: [run["plan"].pop(name) for name in newer])
    edit_json(tmp_path / "run/run.json", lambda run: run.pop("code"))
    cli(*flags)
    assert load(tmp_path / "run/metrics.json")["sr"] == before


def test_held_out_dialogues_share_no_game_with_those_that_train(data_root):
    selection, config = (
        Selection("cvdn", data=str(data_root)),
        initial_policy.new_config("cvdn", {}),
    )
    fleet = build_fleet_dataset(selection, config, None, Division(hold_out=True, clients=4))
    taught, asked = (
        {each.dataset.references[task.id].game for task in each.dataset.tasks}
        for each in (fleet.taught, fleet.asked)
    )
    assert taught.isdisjoint(asked) and len(asked) == (len(taught) + len(asked)) // 10
    assert len({task.building for task in fleet.taught.dataset.tasks}) == 4


def test_mixing_keeps_the_values_that_suit_the_client_and_takes_the_fleets_others():
    own = {name: torch.ones(3, requires_grad=True) for name in ("good.weight", "bad.weight")}
    wanted = {"good.weight": torch.tensor([1.0, 1.0, 0.0]), "bad.weight": torch.zeros(3)}

    def backward(batch):
        for name, each in own.items():
            each.grad = 2 * (each - wanted[name]).detach()

    mix_layers(own, dict.fromkeys(own, torch.zeros(3)), range(40), backward)
    for name, each in own.items():
        assert each.tolist() == pytest.approx(wanted[name].tolist(), abs=0.05)
