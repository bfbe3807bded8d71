"""The five published models against the recorded decisions of their authors' agents."""

import math
from dataclasses import asdict

import numpy as np
import pytest
import torch

from support import load
from support.golden import MODELS, assert_results_match, import_flags, run_flags
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.folder import build_policy, load_policy
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, WordTokenizer
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture(params=MODELS)
def model(request):
    return request.param


@pytest.fixture
def evaluate(cli, golden, model, tmp_path):
    policy = tmp_path / "policy"
    flags = ["--task", model.partition("-")[2], *import_flags(golden, policy)]
    assert model in cli("import", golden / model / "checkpoint.pt", *flags)

    def run(*settings):
        flags = [part for each in settings for part in ("--set", each)]
        flags += ["--set", f"state_dir={tmp_path / 'state'}", "--policy", policy, "--out", tmp_path]
        cli("eval", *run_flags(golden, model), *flags)
        return [entry.read() for entry in Journal(tmp_path / "state").entries()]

    return run


def test_every_decision_matches_and_gradients_reach_what_was_trained(
    evaluate, golden, model, tmp_path
):
    episodes, policy = evaluate("adapt=none"), load_policy(tmp_path / "policy")
    assert_results_match(golden, model, tmp_path)
    recorded = {e["instr_id"]: e for e in load(golden / model / "rollouts.json")["episodes"]}
    results = load(tmp_path / "trajectories.json")
    rescored = policy.rescore(episodes)
    for result, episode, logits in zip(results, episodes, rescored, strict=True):
        theirs = recorded[result["instr_id"]]
        assert policy.token_ids(episode.instruction) == theirs["token_ids"]
        assert (episode.ending is EndReason.STEP_LIMIT) <= (theirs["ended_by"] == "step_limit")
        for step, ours, their_step in zip(episode.steps, logits, theirs["steps"], strict=True):
            assert list(step.proposed.actions) == their_step["actions"]
            assert step.executed == their_step["executed"]
            expected = torch.tensor([-math.inf if x is None else x for x in their_step["logits"]])
            np.testing.assert_allclose(ours.detach(), expected, atol=1e-4, rtol=0)
            np.testing.assert_allclose(step.proposed.probabilities, expected.softmax(0), atol=1e-4)

    sum(logits.log_softmax(0).max() for steps in rescored for logits in steps).backward()
    reached = {name for name, value in policy.named_parameters() if value.grad is not None}
    adaptable = set(policy.adaptable_parameters())
    assert reached <= adaptable
    idle = load(golden / model / "config.json")["parameters_without_effect"]
    unexplained = {name for name in adaptable - reached if policy.key_prefix + name not in idle}
    assert {name.split(".")[0] for name in unexplained} <= {"ref_object", "og_head"}


def test_eam_at_a_learning_rate_of_zero_walks_the_frozen_paths(evaluate, golden, model, tmp_path):
    size = len(load(golden / model / "rollouts.json")["episodes"]) - 3
    episodes = evaluate("eam.learning_rate=0", "eam.entropy_threshold=1", f"eam.batch_size={size}")
    assert_results_match(golden, model, tmp_path)
    last = episodes[-1].steps[0].proposed
    assert last.weights_version == 2
    assert last.auxiliary_used


def test_at_full_size_it_has_the_released_keys_and_shapes(shared, model):
    changes = {"recbert-r2r": {"feature_width": 2048}, "hamt-reverie": {"step_rows": 50}}
    sizes, objects = asdict(BertSizes(**changes.get(model, {}))), "any" * ("reverie" in model)
    config = PolicyConfig(model, "words", "precomputed", 60, 15, sizes, objects)
    with torch.device("meta"):
        policy = build_policy(config, WordTokenizer(SPECIAL_TOKENS))
    shapes = {k: list(v.shape) for k, v in policy.state_dict(prefix=policy.key_prefix).items()}
    assert shapes == load(shared / f"specs/manifests/{model}.json")
