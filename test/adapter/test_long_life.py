"""What goes wrong on a robot after a long time: lost folders, full disks, failing plug-ins."""

import json
import shutil
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import follow, quick_settings, same_tensors, snapshot
from support.policies import save_tiny_policy
from vln_tta_ros.adaptation.method import Method, MethodState
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    agent = Agent(quick_settings(tmp_path_factory.mktemp("state"), adapt="none"))
    return [follow(agent, number) for number in range(6)]


def learn(state, episodes=(), **changes):
    with closing(Learner(quick_settings(state, **changes))) as learner:
        for episode in episodes:
            Journal(state).append(episode)
        learner.acknowledged = [each.episode_id for each in learner.catch_up()]
    return learner


def auxiliary(holder):
    return snapshot(holder.model.branches.auxiliary)


@pytest.mark.parametrize("also", [[], [".episodes"]])
def test_learning_goes_on_after_the_journal_is_removed(episodes, tmp_path, also):
    Journal(tmp_path).append(episodes[0])
    Journal(tmp_path).label("", True)
    learn(tmp_path, episodes[1:4], adapt="feedback")
    shutil.rmtree(tmp_path / "journal")
    for name in also:
        (tmp_path / name).unlink()
    Journal(tmp_path).append(episodes[4])
    Journal(tmp_path).label("", True)
    learner = learn(tmp_path, adapt="feedback")
    assert learner.acknowledged == [episodes[4].id]
    assert learner.stats.counts["updates"] == 2


def test_lockstep_goes_on_when_the_journal_is_removed_under_it(tmp_path):
    with Lockstep(quick_settings(tmp_path, adapt="davis")) as both:
        follow(both)
        shutil.rmtree(tmp_path / "journal")
        follow(both, 1)
        assert both.agent.model.weights.version == 2


@pytest.mark.slow
def test_labelled_episodes_over_the_cap_do_not_push_out_new_ones(tmp_path):
    agent, journal = Agent(quick_settings(tmp_path)), Journal(tmp_path)
    for number in range(6):
        journal.label(follow(agent, number).id, True)
    learn(tmp_path)
    agent = Agent(quick_settings(tmp_path, journal_cap_mb=0.9 * journal.size() / 1e6))
    new = [follow(agent, number).id for number in range(3)]
    assert learn(tmp_path).acknowledged == new
    more = [follow(agent, number).id for number in range(12)]  # with no adapter, the cap holds
    assert 3 < len(learn(tmp_path).acknowledged) < len(more)


def test_strays_and_a_damaged_index_change_nothing(episodes, tmp_path):
    journal = Journal(tmp_path)
    first, *_, last = entries = list(map(journal.append, episodes))
    (first.path.parent / "00000002_notes.txt").write_text("a file")
    (first.path.parent.parent / "README").write_text("another")
    (first.path / "dangling").symlink_to(tmp_path / "nowhere")
    (tmp_path / "journal/.index.sqlite").write_bytes(b"not a database" * 100)
    assert journal.entries() == entries
    shutil.rmtree(entries[2].path)
    assert journal.after(2, first.encoder) == entries[3:]
    assert journal.trim(last.size(), set)
    assert journal.entries() == [last]


def test_a_verdict_waits_for_a_method_that_learns_from_it(episodes, tmp_path):
    Journal(tmp_path).append(episodes[0])
    Journal(tmp_path).label("", True)
    assert learn(tmp_path, adapt="eam").weights.version == 0
    assert learn(tmp_path, adapt="eam+feedback", publish_every=25).weights.version == 1


class Failing(Method):
    hook = ""

    def _run(self, hook):
        if hook == self.hook:
            raise ZeroDivisionError(hook)

    def end_episode(self, episode):
        self._run("end_episode")

    def after_episode(self, episode, journal):
        self._run("after_episode")

    def after_feedback(self, episode, success, journal):
        self._run("after_feedback")

    def state(self):
        self._run("state")
        return MethodState({"known": 1})

    def restore(self, state):
        self._run("restore")


@pytest.fixture
def failing(monkeypatch):
    monkeypatch.setitem(sys.modules, "plug_in", type("Module", (), {"Failing": Failing}))
    return lambda hook: monkeypatch.setattr(Failing, "hook", hook) or "eam+plug_in:Failing"


@pytest.mark.parametrize("hook", ["after_episode", "after_feedback", "state", "restore"])
def test_the_adapter_sets_a_failing_method_aside_and_keeps_its_state(
    episodes, tmp_path, failing, hook
):
    learn(tmp_path, episodes[:2], adapt=failing(""))
    Journal(tmp_path).label("", True)
    learner = learn(tmp_path, episodes[2:], adapt=failing(hook))
    assert hook in learner.model.method_chain.failures["failing"]
    assert len(learner.acknowledged) == 4 and learner.weights.version > 0
    manifest = learner.model.store.manifest()
    assert manifest.methods["failing"] == {"known": 1}
    assert manifest.labels == (hook == "state")


def test_the_navigator_sets_it_aside_too_and_a_benchmark_ends(tmp_path, failing):
    agent = Agent(settings := quick_settings(tmp_path, adapt=failing("end_episode")))
    assert follow(agent).ending.complete and follow(agent, 1).ending.complete
    assert list(agent.model.method_chain.methods) == ["eam"]
    with Lockstep(settings) as both, pytest.raises(RunError, match="'failing' has failed"):
        follow(both)


def test_what_a_policy_had_learnt_returns_with_it(episodes, tmp_path):
    state, other = tmp_path / "state", tmp_path / "other"
    save_tiny_policy("compact", other)
    first = learn(state, episodes[:4])
    between = learn(state, episodes[4:], policy=str(other))
    again = learn(state)
    assert same_tensors(auxiliary(again), auxiliary(first))
    assert again.weights.version > between.weights.version
    assert same_tensors(auxiliary(Agent(quick_settings(state))), auxiliary(first))
    assert same_tensors(auxiliary(learn(state, policy=str(other))), auxiliary(between))


@pytest.mark.parametrize("adapt", ["tent+guard", "fstta"])
def test_what_the_navigator_learns_outlives_it(tmp_path, adapt):
    before = Agent(settings := quick_settings(tmp_path, adapt=adapt))
    for number in range(3):
        follow(before, number)
    assert not same_tensors(auxiliary(before), snapshot(before.model.branches.frozen))
    assert same_tensors(auxiliary(Agent(settings)), auxiliary(before))
    assert same_tensors(auxiliary(learn(tmp_path)), auxiliary(Agent(settings)))  # newer weights win


def test_the_guards_checkpoint_outlives_the_adapter(episodes, tmp_path):
    changes = {"adapt": "eam+guard", "guard.checkpoint_every": 1, "eam.learning_rate": 1e-5}
    before, after = (
        learn(tmp_path, own, **changes).model.method_chain.methods["guard"].state().tensors
        for own in (episodes, ())
    )
    assert before and same_tensors(before, after)


def test_long_names_in_any_script_fit_in_file_names(cli, tmp_path):
    long = "ห้องปฏิบัติการหุ่นยนต์" * 8
    with Lockstep(quick_settings(tmp_path, robot_name=long, adapt="davis+tent")) as both:
        episode = follow(both)
        assert both.learner.stats.counts["updates"] == 1
    assert Journal(tmp_path).label(episode.id, True).episode_id == episode.id
    assert json.loads(cli("status", "--state", tmp_path, "--json"))["episodes"] == 1
    for building in (f"{long}1", f"{long}2"):
        with Buildings(tmp_path)[building].edit() as edit:
            edit.names.give({f"desk {building[-1]}": PlaceMatch("", 0.0, 0.0, 0.0)})
    listed = cli("places", "list", "--state", tmp_path, "--building", f"{long}2")
    assert "desk 2" in listed and "desk 1" not in listed


def test_export_and_list_pass_over_a_damaged_bag(cli, episodes, tmp_path):
    entries = [Journal(tmp_path).append(replace(episodes[0], id=f"e{n}")) for n in range(3)]
    next(entries[0].path.glob("*.mcap")).write_bytes(b"")
    flags = "--state", tmp_path, "--out", tmp_path / "out", "--format", "json"
    assert "1 damaged" in cli("episodes", "export", *flags, fails=True)
    assert len(list((tmp_path / "out").iterdir())) == 2
    rows = json.loads(cli("episodes", "list", "--state", tmp_path, "--json"))
    assert [row["ending"] == "unreadable" for row in rows] == [True, False, False]
