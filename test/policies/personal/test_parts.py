import math
from dataclasses import replace

import pytest
import torch

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.evaluation.lockstep import Lockstep
from support import load
from support.episodes import follow, house, quick_settings, same_tensors, snapshot
from support.policies import save_tiny_policy
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import SeenObject
from vln_tta_ros.federated.model import FederatedModel
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.policies.config import DEMO_POLICY, LABELS
from vln_tta_ros.policies.folder import build_policy, load_policy, save_policy
from vln_tta_ros.policies.layers.attention import Adapter, Attention
from vln_tta_ros.policies.personal.gates import opened
from vln_tta_ros.policies.policy import Policy, as_table
from vln_tta_ros.training.demonstrations import demonstration_loss, teacher_demonstration
from vln_tta_ros.training.rollout import greedy_attempts

GATES = {"compact": 4, "recbert-r2r": 4, "hamt-r2r": 4, "hamt-reverie": 4, "duet-r2r": 8}


def demonstrations(policy):
    dataset, world = house()
    return [
        teacher_demonstration(policy, world, ReferenceTeacher(dataset), t)
        for t in dataset.tasks[:3]
    ]


def logits(policy):
    return as_table(
        policy.retrace([demonstration.trace for demonstration in demonstrations(policy)])
    )


def stir(parameters):
    with torch.no_grad():
        for parameter in parameters:
            parameter.add_(0.3 * torch.randn_like(parameter))


@pytest.mark.parametrize("reads_itself", [False, True])
def test_an_adapter_adds_to_queries_keys_and_values_by_its_gate(reads_itself):
    attention = Attention(8, 2)
    attention.personal = adapter = Adapter(8, 3, reads_itself, queries=True)
    stir(adapter.parameters())
    tokens, gates = torch.randn(2, 5, 8), torch.tensor([[0.2], [0.9]])
    memory, gate = tokens if reads_itself else torch.randn(2, 4, 8), gates[..., None]
    key_shift, value_shift = adapter.up(adapter.down(memory).tanh()).chunk(2, 2)
    query_shift = adapter.query_up(
        (adapter.down if reads_itself else adapter.query_down)(tokens).tanh()
    )
    queries, keys, values = (
        each.unflatten(2, (2, 4)).transpose(1, 2)
        for each in (
            attention.query(tokens) + gate * query_shift,
            attention.key(memory) + gate * key_shift,
            attention.value(memory) + gate * value_shift,
        )
    )
    scores = queries @ keys.mT / math.sqrt(4)
    with opened([attention], gates):
        expected = (scores.softmax(3) @ values).transpose(1, 2).flatten(2)
        torch.testing.assert_close(attention(tokens, memory), expected)
        torch.testing.assert_close(
            attention.mean_scores(tokens[:, 0], memory), scores.mean(1)[:, 0]
        )
    closed, attention.personal = attention(tokens, memory), None
    torch.testing.assert_close(closed, attention(tokens, memory))


@pytest.mark.parametrize("architecture", GATES)
def test_a_new_client_is_the_backbone_and_then_an_ordinary_policy(architecture, tmp_path):
    save_tiny_policy(architecture, tmp_path / "base")
    base = load_policy(tmp_path / "base")
    member = FederatedModel(base, Plan(statistics=True))
    policy = member.policy
    torch.testing.assert_close(logits(policy), logits(base), rtol=0, atol=2e-6)
    groups = policy.parameter_groups()
    assert (
        set(groups.pop("personal"))
        == set(member.personal)
        == set(policy.state_dict()) - set(base.state_dict())
    )
    assert groups == {k: v for k, v in base.parameter_groups().items() if k != "personal"}

    stir(member.personal.values())
    batch = demonstrations(policy)
    steps = list(policy.retraced([demonstration.trace for demonstration in batch]))
    gates = torch.cat([each.scores.gates for each in steps])
    assert gates.shape[1] == GATES[architecture] and gates.min() > 0 and gates.max() < 1
    assert len(gates[:, 0].unique()) > len(batch), "they change from step to step"
    demonstration_loss(batch, steps).backward()
    assert [name for name, each in member.personal.items() if each.grad is None] == []
    assert not torch.allclose(logits(policy), logits(base), atol=1e-4)

    save_policy(policy, tmp_path / "own")
    assert [load(tmp_path / f"{n}/config.json")["format_version"] for n in ("base", "own")] == [
        1,
        2,
    ]
    assert torch.equal(logits(load_policy(tmp_path / "own")), logits(policy))
    eam = {"policy": str(tmp_path / "own"), "eam.entropy_threshold": 1.1, "eam.batch_size": 1}
    with Lockstep(quick_settings(tmp_path / "state", **eam)) as both:
        first, _ = follow(both, 0), follow(both, 1)
        branches = both.agent.model.branches
    assert not same_tensors(
        snapshot(branches.auxiliary.personal), snapshot(branches.frozen.personal)
    )
    [attempt] = greedy_attempts(policy, house()[1], house()[0].tasks[:1])
    assert attempt.path[-1] == first.steps[-1].reached, "an exam walks as the navigator does"


@pytest.mark.parametrize("method", ["fedavg", "fednasp", "fedperfix", "fedcp"])
def test_the_compact_policy_scores_all_steps_at_once_as_it_does_one_by_one(method):
    demo = load_policy(DEMO_POLICY)
    base = build_policy(replace(demo.config, object_input=LABELS), demo.tokenizer).eval()
    member = FederatedModel(base, Plan(method, statistics=True))
    torch.testing.assert_close(logits(member.policy), logits(base), rtol=0, atol=2e-6)
    stir(member.personal.values())
    objects = tuple(SeenObject(name, 0, 0, (1, 1, 90, 50), name) for name in ("sofa", "red bed"))
    batch = []
    for demonstration in demonstrations(base):
        seen = [
            replace(s, observation=replace(s.observation, objects=objects))
            for s in demonstration.trace.situations
        ]
        batch.append(
            replace(
                demonstration, trace=demonstration.trace._replace(situations=seen), target="sofa"
            )
        )
    results = []
    for retraced in (type(base).retraced, Policy.retraced):
        loss = demonstration_loss(
            batch, list(retraced(member.policy, [each.trace for each in batch]))
        )
        trained = [*member.backbone.values(), *member.personal.values()]
        results.append((loss, torch.autograd.grad(loss, trained)))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


def test_what_cannot_be_personalised_is_named(tmp_path):
    save_tiny_policy("recbert-r2r", tmp_path)
    with pytest.raises(InputError, match="no head for FedCP"):
        FederatedModel(load_policy(tmp_path), Plan("fedcp"))
    with pytest.raises(InputError, match="already has a building's own parts"):
        FederatedModel(FederatedModel(load_policy(tmp_path), Plan()).policy, Plan())
