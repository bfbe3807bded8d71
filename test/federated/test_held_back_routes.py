"""A robot tries a round's policy on its own held-back routes before it installs it."""

import copy
import shutil
from dataclasses import replace

import pytest
import torch

from support import ROOT, load, require_flower

require_flower()

from support.fleet import TAUGHT, policy_in_force, run_fleet
from vln_tta_ros.cli.federate import common
from vln_tta_ros.cli.main import build_parser
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.exam import Marks
from vln_tta_ros.federated.robot_data import RobotData
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.fleet.route_split import MOST_HELD_BACK, hold_back

BASE = load_policy(DEMO_POLICY)


def changed(change):
    policy = copy.deepcopy(BASE)
    with torch.no_grad():
        for parameter in policy.parameters():
            change(parameter)
    return policy


@pytest.mark.parametrize(
    "spoil", [torch.Tensor.neg_, torch.Tensor.zero_, lambda each: each.fill_(torch.nan)]
)
def test_a_worse_policy_leaves_the_one_in_force(spoil, robots, caplog):
    data = RobotData(robots[0], DEMO_POLICY)
    data.use(changed(spoil), 1)
    assert policy_in_force(robots[0]) is None
    data.use(changed(lambda each: each.mul_(1.001)), 2)
    installed = policy_in_force(robots[0])
    data.use(changed(spoil), 3)
    assert installed and policy_in_force(robots[0]) == installed
    assert "round 3 is not installed. On this robot's held-back routes" in caplog.text


def test_a_round_that_diverges_reaches_no_robot(robots, tmp_path):
    run_fleet(robots, tmp_path / "server", learning_rate=0.3)
    assert not any(map(policy_in_force, robots))


def test_neither_more_mistakes_nor_a_higher_loss_pass():
    old = Marks(mistakes=1, steps=9, loss=0.5)
    assert old.is_no_worse_than(old) and Marks(0, 9, 0.51).is_no_worse_than(old)
    assert not Marks(2, 9, 0.1).is_no_worse_than(old)
    assert not Marks(0, 9, 0.6).is_no_worse_than(old)


def test_a_robot_with_one_route_trains_and_installs_nothing(robots, caplog):
    journal = Journal(robots[0])
    for entry in journal.entries()[1:]:
        journal.label(entry.episode_id, success=False)
    data = RobotData(robots[0], DEMO_POLICY)
    data.use(changed(lambda each: each.mul_(1.001)), 1)
    assert len(data.demonstrations(BASE)) == 1 and policy_in_force(robots[0]) is None
    assert "no held-back route" in caplog.text


def test_a_route_that_is_taught_again_stays_held_back(robots):
    journal = Journal(robots[0])
    held = journal.entries()[1].read()
    journal.append(replace(held, id="again"))
    journal.label("again", success=True)
    trained = RobotData(robots[0], DEMO_POLICY).demonstrations(BASE)
    assert len(trained) == TAUGHT
    assert held.instruction not in [each.trace.instruction for each in trained]


def test_a_robot_keeps_three_policies(robots):
    data = RobotData(robots[0], DEMO_POLICY)
    for done in range(1, 6):
        data.use(changed(lambda each, done=done: each.mul_(1 + done / 1000)), done)
    assert len(list(robots[0].glob("fleet/policies/*/*/config.json"))) == 3


def test_a_fifth_is_held_back_up_to_a_limit_and_never_a_trained_route(tmp_path):
    routes, trained = [f"route {number}" for number in range(300)], set()
    for count in (1, 2, 5, 50, 51, 160, 200, 300):
        held = hold_back(tmp_path, routes[:count])
        assert len(held) == min((count + 3) // 5, MOST_HELD_BACK) and not held & trained
        trained |= set(routes[:count]) - held
    assert held & set(routes[-5:]), "new routes take the place of old ones"
    assert hold_back(tmp_path, routes[::-1]) == held


def test_a_stored_split_carries_on_and_a_damaged_one_is_named(tmp_path):
    folder = shutil.copytree(ROOT / "test/stored/route-split-1", tmp_path / "fleet")
    stored = load(folder / "routes.json")
    assert hold_back(folder, stored["held_back"] + stored["trained"]) == set(stored["held_back"])
    (folder / "routes.json").write_text('{"format_version": 1, "trained": 3}')
    with pytest.raises(InputError, match=r"routes\.json: damaged"):
        hold_back(folder, [])


def test_fedavg_and_fednasp_clear_their_moments_unless_told_otherwise():
    def values(*flags):
        arguments = ["federate", "simulate", "--out", "unused", *flags]
        return common.plan_values(build_parser().parse_args(arguments))

    assert values("--method", "fedavg")["keep_moments"] is False
    assert values("--set", "method=fedavg", "--set", "keep_moments=true")["keep_moments"] == "true"
    assert values()["keep_moments"] is False
    assert "keep_moments" not in values("--method", "fedcp")
