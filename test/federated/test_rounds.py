"""The server and robots' clients, as the Flower app in this process."""

import copy
import shutil
import weakref
from collections import Counter
from unittest.mock import Mock

import pytest
import torch

from support import require_flower

require_flower()

from support.episodes import same_tensors, snapshot
from support.fleet import TAUGHT, policy_in_force, run_fleet
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.federated import wire
from vln_tta_ros.federated.client import Client, FleetInfo, IncompatibleClientError, Update
from vln_tta_ros.federated.local_grid import LocalGrid
from vln_tta_ros.federated.local_training import LocalTraining, RoundProgress
from vln_tta_ros.federated.model import FederatedModel, fingerprint
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.federated.robot_data import RobotData
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.fleet import checkpoints

BASE = load_policy(DEMO_POLICY)
WEIGHTS = snapshot(BASE)


def overheard(replies):
    def tamper(app):
        def answer(message, context):
            replies.append(app(message, context))
            return replies[-1]

        return answer

    return tamper


def updates(replies):
    trained = (each for each in replies if each.metadata.message_type == wire.TRAIN)
    return [wire.read_answer(each.content) for each in trained if each.has_content()]


@pytest.mark.parametrize("method", ["fednasp", "fedperfix", "fedcp", "per-fedavg", "local"])
@pytest.mark.slow
def test_only_the_backbone_and_two_numbers_ever_leave_a_client(
    method, robots, tmp_path, monkeypatch
):
    demonstrations, replies = RobotData.demonstrations, []

    def fails_in_one_house(data, policy):
        if data.folder.parent == robots[2] and len(replies) >= len(robots):
            raise KeyError("go to my secret room")
        return demonstrations(data, policy)

    monkeypatch.setattr(RobotData, "demonstrations", fails_in_one_house)
    run_fleet(robots, tmp_path / "server", 2, overheard(replies), method=method)
    allowed = set(WEIGHTS) - {"words.weight"} if method != "local" else set()
    if method == "fedcp":
        allowed |= {f"head.1.splitter.{n}.{kind}" for n in (0, 1) for kind in ("weight", "bias")}
    for reply in replies:
        assert not reply.metadata.group_id
        if reply.has_error():
            assert reply.error.reason in wire.REASONS.values()
            continue
        assert set(reply.content) == {"metrics", "update"}
        assert set(reply.content["metrics"]) == {"examples", "loss"}
        is_update = reply.metadata.message_type == wire.TRAIN
        assert set(reply.content["update"]) <= {"safetensors"}
        assert set(wire.read_answer(reply.content).changes) == (allowed if is_update else set())
    assert len(updates(replies)) == 4 and sum(each.has_error() for each in replies) >= 2
    own = load_policy(policy_in_force(robots[0]))
    assert torch.equal(own.words.weight, WEIGHTS["words.weight"])
    assert not torch.equal(own.content.weight, WEIGHTS["content.weight"])


@pytest.mark.parametrize(("method", "rate"), [("fednasp", 1), ("fedvln", 2)])
def test_the_server_averages_by_data_size(method, rate, robots, tmp_path):
    journal, replies = Journal(robots[0]), []
    for entry in journal.entries()[2:]:  # of the two that stay, one is held back
        journal.label(entry.episode_id, success=False)
    server = run_fleet(robots, tmp_path / "server", 1, overheard(replies), method=method)
    sent = updates(replies)
    assert [each.examples for each in sent] == [1, TAUGHT, TAUGHT]
    for name, tensor in server.shared.items():
        mean = sum(each.examples * each.changes[name] for each in sent) / (1 + 2 * TAUGHT)
        torch.testing.assert_close(tensor, WEIGHTS[name] + rate * mean, rtol=0, atol=1e-6)
    policies = [snapshot(load_policy(policy_in_force(state))) for state in robots]
    assert all(
        same_tensors({k: each[k] for k in server.shared}, server.shared) for each in policies
    )
    assert same_tensors(*policies[:2]) == (method == "fedvln")


def spoiled(kind, content):
    changes, examples, loss = wire.read_answer(content)
    good = changes.pop("content.bias")
    bad = {"not finite": good * torch.nan, "misshapen": good[1:], "32-bit": good.int()}
    changes |= {} if kind == "missing" else {"content.bias": bad.get(kind, good)}
    content = wire.answer(Update(changes, -3 if kind == "claims" else examples, loss))
    if kind == "unreadable":
        content["update"]["safetensors"].data = b"noise"
    return content


@pytest.mark.parametrize(
    "kind",
    ["not finite", "misshapen", "missing", "32-bit", "claims", "unreadable", "late", "dropped"],
)
@pytest.mark.slow
def test_a_bad_update_is_left_out_and_the_round_goes_on(kind, robots, tmp_path, caplog):
    class Troubled(LocalGrid):
        nodes = 3

        def get_node_ids(self):
            return range(self.nodes)

        def pull_messages(self, message_ids):
            for reply in super().pull_messages([i for i in message_ids if i in self._waiting]):
                if (reply.metadata.src_node_id, reply.metadata.message_type) != (2, wire.TRAIN):
                    yield reply
                elif kind in ("late", "dropped"):
                    self.nodes -= kind == "dropped"
                else:
                    reply.content = spoiled(kind, reply.content)
                    yield reply

    others = [shutil.copytree(state, tmp_path / f"other {state.name}") for state in robots[:2]]
    expected = run_fleet(others, tmp_path / "two")
    server = run_fleet(
        robots, tmp_path / "three", grid=Troubled, deadline=3 if kind == "late" else 99
    )
    assert same_tensors(server.shared, expected.shared) and server.history[0]["left_out"] == 1
    assert "leaves out node 2" in caplog.text
    assert kind.replace("unreadable", "cannot be read") in caplog.text


def test_a_busy_robot_does_not_train_and_a_round_needs_its_quorum(robots, tmp_path, caplog):
    with activity.busy(robots[2]), pytest.raises(RunError, match="too few updates"):
        run_fleet(robots, tmp_path / "server", deadline=1, quorum=3)
    assert "the robot was busy" in caplog.text
    assert not list((robots[2] / "fleet").glob("*.safetensors")) and not policy_in_force(robots[0])
    assert run_fleet(robots, tmp_path / "server", quorum=3).history[0]["clients"] == 3


@pytest.mark.slow
def test_a_restart_of_both_sides_changes_nothing(robots, tmp_path, monkeypatch):
    others = [shutil.copytree(state, tmp_path / f"other {state.name}") for state in robots]
    unbroken = run_fleet(others, tmp_path / "unbroken", 2)
    for rounds in (1, 2):
        with monkeypatch.context() as broken, pytest.raises(OSError):
            broken.setattr(checkpoints, "write_progress", Mock(side_effect=OSError))
            run_fleet(robots, tmp_path / "server", rounds)  # the clients have trained
        resumed = run_fleet(robots, tmp_path / "server", rounds)
    assert resumed.history == unbroken.history
    assert policy_in_force(robots[0]).name == policy_in_force(others[0]).name
    with pytest.raises(InputError, match="another policy or method"):
        run_fleet(robots, tmp_path / "server", 3, method="fedavg")
    path = tmp_path / "server/round.safetensors"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"round\.safetensors: damaged"):
        run_fleet(robots, tmp_path / "server", 3)


def test_updates_are_not_kept_however_many_clients_there_are(robots, tmp_path):
    alive, most = weakref.WeakSet(), []

    def tamper(app):
        def answer(message, context):
            alive.add(reply := app(message, context))
            most.append(len(alive))
            return reply

        return answer

    assert run_fleet(robots * 2, tmp_path / "server", 1, tamper).history[0]["clients"] == 6
    assert max(most) <= 2


def test_joining_checks_the_policy_the_encoder_and_the_words(robots):
    good = FleetInfo(Plan(), fingerprint(BASE), BASE.config.view_encoder, RoundProgress(0, 1))
    client, data, other = Client(BASE), RobotData(robots[0], DEMO_POLICY), copy.deepcopy(BASE)
    other.content.bias.data[0] += 1e-3
    assert client.count(data, good) == TAUGHT
    for message, change in {
        "another policy": {"fingerprint": fingerprint(other)},
        "reads 'vit-b16' features": {"encoder": "vit-b16"},
        "reveal the words typed": {"plan": Plan(share_words=True)},
    }.items():
        with pytest.raises(IncompatibleClientError, match=message):
            client.count(data, good._replace(**change))


def test_small_fleets_use_every_client_and_large_ones_take_equal_turns():
    plan = Plan(epochs=6, local_epochs=3, fraction=0.2)
    assert sorted(plan.chosen(range(10), 1)) == list(range(10)) and plan.rounds(10) == 2
    rounds = [plan.chosen(range(61), done) for done in range(plan.rounds(61))]
    assert {len(each) for each in rounds} == {12, 13} and rounds[0] != rounds[5]
    assert Counter(client for each in rounds for client in each) == dict.fromkeys(range(61), 2)


def test_per_fedavg_applies_the_gradient_from_a_step_ahead_to_where_it_began(robots, monkeypatch):
    model = FederatedModel(BASE, Plan("per-fedavg", local_epochs=1, batch_size=2))
    demonstrations, seen = RobotData(robots[0], DEMO_POLICY).demonstrations(BASE), []
    weight, backward = model.policy.content.weight, LocalTraining._backward

    def noting(self, batch):
        loss = backward(self, batch)
        seen.append((weight.detach().clone(), weight.grad.clone()))
        return loss

    monkeypatch.setattr(LocalTraining, "_backward", noting)
    monkeypatch.setattr(torch.optim, "AdamW", lambda groups, **_: torch.optim.SGD(groups))
    LocalTraining(model, {}, None).run(demonstrations, RoundProgress(0, 1), lambda: None)
    (start, first), (ahead, second) = seen
    rate = model.plan.learning_rate
    torch.testing.assert_close(ahead, start.add(first, alpha=-rate), rtol=0, atol=1e-9)
    torch.testing.assert_close(weight, start.add(second, alpha=-rate), rtol=0, atol=1e-9)
