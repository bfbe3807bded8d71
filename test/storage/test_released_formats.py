"""What a release wrote opens in every later one. Never rewrite test/stored; only add to it."""

import shutil

import pytest

from support import ROOT
from support.episodes import follow, quick_settings, same_tensors, snapshot
from vln_tta_ros.runtime.lockstep import Lockstep
from vln_tta_ros.storage.journal import Journal


@pytest.mark.parametrize("stored", sorted((ROOT / "test/stored").iterdir()), ids=lambda p: p.name)
def test_a_policy_its_journal_and_its_weights_carry_on(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "copy")
    first, second = (entry.read() for entry in Journal(folder / "state").entries())
    eam = {"eam.entropy_threshold": 1, "eam.batch_size": 2}
    with Lockstep(quick_settings(folder / "state", policy=str(folder / "policy"), **eam)) as both:
        branches, method = both.agent.model.branches, both.learner.model.stack.methods["eam"]
        for step, logits in zip(first.steps, branches.frozen.rescore([first])[0], strict=True):
            assert logits.softmax(0).tolist() == pytest.approx(
                step.proposed.probabilities, abs=1e-5
            )
        assert not same_tensors(snapshot(branches.auxiliary), snapshot(branches.frozen))
        assert method.kept_episodes() == (first.id, second.id)
        assert follow(both, 2).steps[0].proposed.weights_version == 1
        assert both.learner.weights.version == 2
        assert method.state().tensors["head.1.weight/step"] == 2
