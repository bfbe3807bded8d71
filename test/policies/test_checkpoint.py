import os
from dataclasses import asdict

import numpy as np
import pytest
import torch

from support import load
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.folder import build_policy, load_policy
from vln_tta_ros.policies.hamt import HamtSizes
from vln_tta_ros.policies.tokenizer import SPECIAL_TOKENS, WordTokenizer, read_tokenizer
from vln_tta_ros.storage.journal import Journal


@pytest.fixture
def run_import(cli, golden, tmp_path):
    def run(checkpoint, fails=False):
        flags = ["--encoder", "precomputed", "--heads", 4, "--vocab", golden / "vocab.txt"]
        return cli("import", checkpoint, *flags, "--out", tmp_path / "policy", fails=fails)

    return run


@pytest.mark.parametrize("adapt", ["none", "eam"])
def test_it_decides_as_the_authors_agent_did(cli, run_import, golden, tmp_path, adapt):
    run_import(golden / "hamt-r2r/checkpoint.pt")
    cli(
        *("eval", "--policy", tmp_path / "policy", "--adapt", adapt, "--spl", "annotated"),
        *("--annotations", golden / "annotations/R2R_val_unseen_enc.json"),
        *("--connectivity", golden / "connectivity", "--features", golden / "features/views.hdf5"),
        *("--set", "eam.learning_rate=0", "--set", "eam.entropy_threshold=1"),
        *("--set", f"state_dir={tmp_path / 'state'}", "--out", tmp_path),
    )
    recorded = load(golden / "hamt-r2r/rollouts.json")
    expected = {episode["instr_id"]: episode for episode in recorded["episodes"]}
    results, policy = load(tmp_path / "trajectories.json"), load_policy(tmp_path / "policy")
    assert {result["instr_id"] for result in results} == set(expected)
    episodes = [entry.read() for entry in Journal(tmp_path / "state").entries()]
    for result, episode, logits in zip(results, episodes, policy.rescore(episodes), strict=True):
        theirs = expected[result["instr_id"]]
        for ours, visit in zip(result["trajectory"], theirs["trajectory"], strict=True):
            assert ours == pytest.approx(visit, abs=1e-6)
        for step, ours, their_step in zip(episode.steps, logits, theirs["steps"], strict=True):
            assert list(step.proposed.actions) == their_step["actions"]
            np.testing.assert_allclose(ours.detach(), their_step["logits"], atol=1e-4, rtol=0)
            probabilities = torch.tensor(their_step["logits"]).softmax(0).tolist()
            assert step.proposed.probabilities == pytest.approx(probabilities, abs=1e-4)
    metrics = load(tmp_path / "metrics.json")
    names = {"tl": "lengths", "ne": "nav_error", "osr": "oracle_sr", "ndtw": "nDTW", "cls": "CLS"}
    for ours, theirs in names.items():
        assert metrics[ours] == pytest.approx(recorded["summary_metrics"][theirs])
    assert (metrics["run"]["last_weights_version"] > 0) == (adapt == "eam")


def test_at_full_size_it_has_the_released_keys_and_shapes(shared):
    config = PolicyConfig("hamt-r2r", "words", "vit-b16", 60, 15, asdict(HamtSizes()))
    with torch.device("meta"):
        policy = build_policy(config, WordTokenizer(SPECIAL_TOKENS))
    shapes = {k: list(v.shape) for k, v in policy.state_dict(prefix="vln_bert.").items()}
    assert shapes == load(shared / "specs/manifests/hamt-r2r.json")


def test_text_is_split_into_the_stored_ids(golden):
    tokenizer = read_tokenizer("wordpiece", golden / "vocab.txt")
    for record in load(golden / "annotations/R2R_val_unseen_enc.json"):
        ids = [tokenizer.encode(Instruction(text)) for text in record["instructions"]]
        assert ids == record["instr_encodings"]


def test_tensors_that_do_not_fit_are_all_named(run_import, golden, tmp_path):
    stored = torch.load(golden / "hamt-r2r/checkpoint.pt", weights_only=True)
    tensors = stored["vln_bert"]["state_dict"]
    del tensors["vln_bert.next_action.net.0.bias"]
    tensors["vln_bert.renamed"] = tensors.pop("vln_bert.img_embeddings.ang_linear.weight")
    tensors["vln_bert.embeddings.LayerNorm.weight"] = torch.zeros(5)
    torch.save(stored, tmp_path / "bad.pt")
    assert run_import(tmp_path / "bad.pt", fails=True).splitlines()[1:] == [
        "  missing: vln_bert.img_embeddings.ang_linear.weight",
        "  missing: vln_bert.next_action.net.0.bias",
        "  unexpected: vln_bert.renamed",
        "  misshapen: vln_bert.embeddings.LayerNorm.weight is [5], not [48]",
    ]
    assert not (tmp_path / "policy").exists()


def test_multi_gpu_keys_in_the_old_serialisation_load(run_import, golden, tmp_path):
    stored = torch.load(golden / "hamt-r2r/checkpoint.pt", weights_only=True)["vln_bert"]
    prefixed = {f"module.{name}": tensor for name, tensor in stored["state_dict"].items()}
    container = {"vln_bert": {"state_dict": prefixed}}
    torch.save(container, tmp_path / "old", _use_new_zipfile_serialization=False)
    assert "Wrote hamt-r2r" in run_import(tmp_path / "old")


def test_a_checkpoint_cannot_run_code(cli, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"vln_bert": {"state_dict": {}, "extra": MakesAFolder()}}, tmp_path / "code.pt")
    error = cli("import", tmp_path / "code.pt", "--out", tmp_path / "policy", fails=True)
    assert "tensors and plain data alone" in error
    assert not (tmp_path / "made").exists()


def test_the_encoder_must_be_named(cli, golden, tmp_path):
    flags = ("--heads", 4, "--out", tmp_path)
    assert "Add --encoder" in cli("import", golden / "hamt-r2r/checkpoint.pt", *flags, fails=True)
