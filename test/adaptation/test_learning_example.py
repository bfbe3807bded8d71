"""The manual's method that learns does learn."""

import re
import shlex
import sys

import pytest
import torch

from support import ROOT, load
from support.episodes import follow, quick_settings
from support.manual import code_blocks
from vln_tta_ros.navigator.agent import Agent

PAGE = (ROOT / "docs/extending.md").read_text()


@pytest.fixture(autouse=True)
def _saved_example(tmp_path, monkeypatch):
    [source] = [each for each in code_blocks(PAGE, "python") if "class Rehearse(" in each]
    (tmp_path / "rehearse.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("rehearse", None)


def test_a_success_makes_its_moves_likelier_and_a_failure_changes_nothing(tmp_path):
    agent = Agent(quick_settings(tmp_path / "state", adapt="rehearse:Rehearse"))
    episode, method = follow(agent), agent.model.method_chain.methods["rehearse"]

    @torch.no_grad()
    def surprise(policy):
        steps = zip(policy.rescore([episode])[0], policy.trace(episode).moves, strict=True)
        return -sum(logits.log_softmax(0)[move] for logits, move in steps)

    before = surprise(method.branches.frozen)
    assert not method.after_feedback(episode, False, {})
    assert surprise(method.branches.auxiliary) == before
    assert all(method.after_feedback(episode, True, {}) for _ in range(5))
    assert surprise(method.branches.auxiliary) < before / 2
    assert surprise(method.branches.frozen) == before


@pytest.mark.slow
def test_the_pages_command_hands_its_weights_over_and_records_its_loss(cli, tmp_path):
    [command] = re.findall(r"^\./run (.*rehearse:Rehearse)$", PAGE, re.M)
    cli(*shlex.split(command), "--limit", 6)
    [path] = tmp_path.glob("runs/compare/runs/rehearse*/0/episodes.json")
    records = load(path)
    assert [bool(each["loss"]) for each in records] == [each["success"] for each in records]
    assert records[-1]["weights_version"] == sum(each["success"] for each in records[:-1]) > 0
    assert (tmp_path / "runs/compare/learning.svg").is_file()
