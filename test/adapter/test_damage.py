"""Damaged files and failing writes, in one process. `bench faults` does this to real nodes."""

import errno
import os
from dataclasses import replace

import numpy as np
import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from support import edit_json
from support.episodes import follow, quick_settings, same_tensors, snapshot
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.learning import Verdict
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage import files
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture
def learnt(tmp_path):
    with Lockstep(quick_settings(tmp_path)) as both:
        for number in range(4):
            follow(both, number)
    return both.learner


@pytest.mark.parametrize(
    ("pattern", "weights_survive"), [("weights-*", False), ("methods-*", True), ("*.json", True)]
)
def test_a_damaged_commit_is_set_aside(learnt, tmp_path, caplog, pattern, weights_survive):
    path = max(learnt.model.store.folder.glob(pattern))
    os.truncate(path, 100)
    with Lockstep(quick_settings(tmp_path)) as both:
        branches = both.agent.model.branches
        expected = learnt.model.branches.auxiliary if weights_survive else branches.frozen
        assert same_tensors(snapshot(branches.auxiliary), snapshot(expected))
        assert follow(both).steps[0].proposed.weights_version > learnt.weights.version
    assert (path.parent / "damaged" / path.name).stat().st_size == 100
    assert caplog.text.count("The old files are in") == 1
    Learner(quick_settings(tmp_path)).close()
    assert caplog.text.count("The old files are in") == 1


def test_a_newer_commit_is_refused_and_left_alone(learnt, tmp_path):
    folder = learnt.model.store.folder
    edit_json(folder / "manifest.json", lambda stored: stored.update(format_version=99))
    before = sorted(folder.glob("[!.]*"))
    with pytest.raises(InputError, match="Upgrade"):
        Learner(quick_settings(tmp_path))
    assert sorted(folder.glob("[!.]*")) == before


def test_what_a_full_disk_held_up_goes_out_later(learnt, tmp_path, monkeypatch):
    def full(path, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    episode, learner = follow(Agent(quick_settings(tmp_path))), Learner(quick_settings(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(files, "write_atomically", full)
        list(learner.catch_up())
    [answer] = learner.catch_up()
    assert (answer.episode_id, answer.verdict) == (episode.id, Verdict.UPDATED)
    assert answer.weights.version == learnt.weights.version + 1


def test_a_stored_nan_never_enters_the_reservoir(tmp_path):
    episode = follow(Agent(quick_settings(tmp_path / "elsewhere")))
    seen = episode.steps[0].observation
    views = replace(seen.views, vectors=np.full_like(seen.views.vectors, np.nan))
    step = replace(episode.steps[0], observation=replace(seen, views=views))
    Journal(tmp_path).append(replace(episode, steps=(step, *episode.steps[1:])))
    learner = Learner(quick_settings(tmp_path))
    assert [each.verdict for each in learner.catch_up()] == [Verdict.REJECTED]
    assert learner.model.method_chain.methods["eam"].kept_episodes() == ()


def test_verdicts_outlive_their_list(learnt, tmp_path):
    Journal(tmp_path).label("2", True)
    os.truncate(tmp_path / "journal/.labels", 1)
    assert Journal(tmp_path).labels() == [2]
