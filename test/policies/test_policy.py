"""The contract, on every architecture."""

import shutil

import pytest

from support import ROOT, edit_json
from support.episodes import failing_at, follow, house_body, quick_settings
from support.golden import MODELS
from support.policies import save_tiny_policy
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.layers.attention import Attention


@pytest.fixture(params=["compact", *MODELS])
def agent(request, tmp_path):
    save_tiny_policy(request.param, tmp_path / "policy")
    return Agent(quick_settings(tmp_path, policy=str(tmp_path / "policy")))


def test_a_batch_rescores_as_each_episode_was_walked(agent):
    episodes = [follow(agent, n, failing_at(n % 4 + 1, Outcome.BLOCKED)) for n in range(8)]
    assert any(s.outcome is Outcome.BLOCKED for each in episodes for s in each.steps[:-1])
    rescored = agent.model.branches.auxiliary.rescore(episodes)
    for episode, steps in zip(episodes, rescored, strict=True):
        for step, logits in zip(episode.steps, steps, strict=True):
            assert logits.requires_grad
            assert logits.softmax(0).tolist() == pytest.approx(
                step.proposed.probabilities, abs=1e-5
            )


def test_it_names_its_parts(agent):
    policy = agent.model.branches.frozen
    groups = policy.parameter_groups()
    assert set(groups) == {"text", "trunk", "top", "norms", "head", "personal"}
    disjoint = [name for key, names in groups.items() if key != "norms" for name in names]
    assert sorted(disjoint) == sorted(dict(policy.named_parameters()))
    assert all(names for key, names in groups.items() if key != "personal")
    assert {type(policy.get_submodule(site)) for site in policy.attention_sites()} == {Attention}


def test_it_exposes_each_steps_summaries(agent):
    episode, policy = follow(agent), agent.model.branches.frozen
    situation = policy.planner(episode.instruction).observe(episode.steps[0].observation)
    scores = policy.score(policy.begin([episode.instruction]), [situation])
    assert scores.history.shape == scores.observation.shape == (1, 16)
    assert scores.features.shape == (1, len(situation.actions), 16)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade"),
        ({"architecture": "compakt"}, "Did you mean 'compact'"),
        ({"network": {"width": 32, "feature_width": 125}}, "misshapen: words.weight"),
    ],
)
def test_a_bad_policy_folder_is_named(tmp_path, change, message):
    folder = shutil.copytree(DEMO_POLICY, tmp_path / "policy")
    edit_json(folder / "config.json", lambda config: config.update(change))
    with pytest.raises(InputError, match=message):
        load_policy(folder)


def test_an_instruction_can_set_its_own_limits(agent):
    instruction = Instruction("go to the kitchen and stop", max_tokens=4, max_steps=1)
    episode = agent.follow(instruction, house_body())
    assert len(agent.model.branches.frozen.token_ids(instruction)) == 4
    assert len(episode.steps) == 1


@pytest.mark.parametrize("name", ["r2r-captions", "reverie-captions"])
def test_a_committed_policy_is_small(name):
    assert sum(path.stat().st_size for path in (ROOT / "models" / name).iterdir()) < 10e6
