import shutil

import pytest

from support import edit_json
from support.episodes import failing_at, follow, quick_settings, same_tensors, snapshot
from support.policies import save_tiny_policy
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.learning import Verdict
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    agent = Agent(quick_settings(tmp_path_factory.mktemp("state"), adapt="none"))
    return [follow(agent, number) for number in range(9)]


@pytest.fixture
def learn(tmp_path):
    """Starts a learner, gives it episodes one by one, and then closes it or lets it crash."""

    def run(episodes, state=tmp_path, crash=False, **changes):
        learner = Learner(quick_settings(state, commit_every=4, **changes))
        learner.acknowledgements = list(learner.catch_up())
        for episode in episodes:
            Journal(state).append(episode)
            learner.acknowledgements += learner.catch_up()
        learner.model.store.unlock() if crash else learner.close()
        return learner

    return run


def auxiliary(holder):
    return snapshot(holder.model.branches.auxiliary)


@pytest.mark.parametrize("crash", [False, True])
def test_a_restart_changes_nothing_that_is_learnt(learn, episodes, tmp_path, crash):
    unbroken = learn(episodes, tmp_path / "unbroken")
    first = learn(episodes[:6], crash=crash)
    second = learn(episodes[6:])
    assert same_tensors(auxiliary(second), auxiliary(unbroken))
    assert len(second.acknowledgements) == 3 + 2 * crash
    assert min(each.weights.version for each in second.acknowledgements) > first.weights.version


def test_a_backlog_teaches_the_same_with_fewer_versions(learn, episodes, tmp_path):
    in_step = learn(episodes, tmp_path / "in_step")
    for episode in episodes:
        Journal(tmp_path).append(episode)
    late = learn([])
    assert same_tensors(auxiliary(late), auxiliary(in_step))
    assert [each.episode_id for each in late.acknowledgements] == [each.id for each in episodes]
    assert (late.weights.version, in_step.weights.version) == (3, 7)


def test_every_episode_gets_a_verdict(learn, episodes, tmp_path):
    agent = Agent(quick_settings(tmp_path))
    follow(agent, kind=failing_at(2, Outcome.CANCELLED))
    next(Journal(tmp_path).append(episodes[8]).path.glob("*.mcap")).write_bytes(b"")
    verdicts = [each.verdict for each in learn(episodes[:3]).acknowledgements]
    skipped = Verdict.SKIPPED
    assert verdicts == [skipped, Verdict.REJECTED, skipped, skipped, Verdict.UPDATED]


def test_a_navigator_starts_from_the_committed_weights(learn, episodes, tmp_path):
    learner = learn(episodes[:5])
    agent = Agent(quick_settings(tmp_path))
    assert agent.model.weights == learner.weights
    assert same_tensors(auxiliary(agent), auxiliary(learner))


def test_reset_is_a_new_version_of_the_source_weights(learn, episodes, tmp_path):
    version = learn(episodes[:5]).weights.version
    agent, learner = Agent(quick_settings(tmp_path)), Learner(quick_settings(tmp_path))
    Journal(tmp_path).append(episodes[5])
    assert [each.verdict for each in learner.reset()] == [Verdict.SKIPPED]
    learner.close()
    agent.adopt(learner.weights)
    assert agent.model.weights.version == version + 1
    assert same_tensors(auxiliary(agent), snapshot(agent.model.branches.frozen))
    assert learn([]).model.method_chain.methods["eam"].kept_episodes() == ()


def test_a_new_policy_starts_afresh_and_keeps_the_episodes(learn, episodes, tmp_path):
    old = learn(episodes[:5])
    policy = shutil.copytree(DEMO_POLICY, tmp_path / "policy")
    edit_json(policy / "config.json", lambda config: config.update(max_steps=14))
    agent = Agent(quick_settings(tmp_path, policy=str(policy)))
    with pytest.raises(InputError, match="another policy"):
        agent.adopt(old.weights)
    new = learn([], policy=str(policy))
    assert same_tensors(auxiliary(new), snapshot(new.model.branches.frozen))
    assert same_tensors(auxiliary(agent), auxiliary(new))
    assert new.weights.version > old.weights.version
    assert learn(episodes[5:6], policy=str(policy)).acknowledgements[0].verdict is Verdict.UPDATED


def test_a_run_without_eam_keeps_its_state(learn, episodes, tmp_path):
    unbroken = learn(episodes[:5] + episodes[7:], tmp_path / "unbroken")
    learn(episodes[:5])
    learn(episodes[5:7], adapt="none")
    assert same_tensors(auxiliary(learn(episodes[7:])), auxiliary(unbroken))


def test_a_jump_over_duets_map_is_rejected_by_a_policy_that_cannot_jump(learn, tmp_path):
    save_tiny_policy("duet-r2r", tmp_path / "duet")
    agent = Agent(quick_settings(tmp_path, policy=str(tmp_path / "duet")))
    jumps = [
        any(
            step.executed not in ("STOP", *(c.place for c in step.observation.candidates))
            for step in follow(agent, number).steps
        )
        for number in range(4)
    ]
    assert any(jumps)
    assert [each.verdict is Verdict.REJECTED for each in learn([]).acknowledgements] == jumps
