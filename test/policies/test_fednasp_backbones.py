"""ViLBERT and CVDN's seq2seq agent, against the recorded outputs of their authors' networks."""

import math
import os
import pickle

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.nn import functional

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import Selection
from support import load
from support.policies import save_tiny_policy
from support.toy_benchmarks import WIDTH
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.importing import seq2seq, vilbert
from vln_tta_ros.policies.importing.any_policy import import_policy
from vln_tta_ros.policies.importing.checkpoint import Hints
from vln_tta_ros.policies.seq2seq.planner import DOWN, FORWARD, LEFT, RIGHT, UP, LowLevelPlanner
from vln_tta_ros.policies.tokenizer import DIALOGUE_TOKENS, SPECIAL_TOKENS
from vln_tta_ros.policies.vilbert.model import StepInputs

both_forms = pytest.mark.parametrize("form", ["plain", "personal"])


def imported(cli, folder, form, out, *flags):
    names = ["backbone.safetensors"] + ["personal.safetensors"] * (form == "personal")
    assert folder.name in cli("import", *(folder / name for name in names), *flags, "--out", out)
    trace = {k: torch.from_numpy(v)[None] for k, v in np.load(folder / "trace.npz").items()}
    return load_policy(out).requires_grad_(False), trace


def assert_close(found, trace, prefix):
    for name, ours in found.items():
        if ours is not None:
            np.testing.assert_allclose(ours, trace[prefix + name], atol=1e-4, rtol=0, err_msg=name)


@both_forms
def test_vilbert_matches(cli, golden, form, tmp_path):
    flags = "--heads", 4, "--text-heads", 3, "--vocab", golden / "vocab.txt"
    policy, trace = imported(cli, golden / "vilbert-reverie", form, tmp_path, *flags)
    state = policy.begin([Instruction("", tuple(trace["token_ids"][0].tolist()))])
    assert_close({"text": state["text"], "initial_state": state["state"]}, trace, "")
    for step in range(4):
        own = {k.partition("/")[2]: v for k, v in trace.items() if k.startswith(f"step{step}/")}
        parts = ("features", "angles", "boxes")
        objects = [functional.pad(own[f"object_{part}"], (0, 0, 0, 1)) for part in parts]
        real = [torch.ones(e.shape[:2], dtype=bool) for e in (own["candidate_inputs"], objects[0])]
        inputs = own["pose_angles"], own["candidate_inputs"], real[0], objects, real[1]
        scores = policy.step(state, StepInputs(*inputs, own["statistics"]))
        state = scores.pending
        found = {"logits": scores.logits, "object_logits": scores.objects, "gates": scores.gates}
        assert (scores.gates is None) == (form == "plain")
        assert_close(found | {"next_state": state["state"]}, own, f"{form}/")


@both_forms
def test_seq2seq_matches_from_the_dialogues_text(cli, golden, data_root, form, tmp_path):
    folder = golden / "seq2seq-cvdn"
    policy, trace = imported(cli, folder, form, tmp_path, "--vocab", folder / "vocab.txt")
    tasks = load_dataset(Selection("cvdn", "val_seen", str(data_root)), policy.config).tasks
    ids = {task.id: policy.token_ids(task.instruction) for task in tasks}
    assert ids == load(folder / "val_seen_token_ids.json")
    state = policy.begin([task.instruction for task in tasks if task.id == "546"])
    found = {"text": state["text"], "initial_state": state["state"], "initial_cell": state["cell"]}
    assert_close(found, trace, "")
    for step in (f"step{number}/" for number in range(6)):
        state["action"] = trace[step + "previous_action"]
        scores = policy.step(state, trace[step + "view_feature"], trace[step + "statistics"])
        state = scores.pending
        found = {"logits": scores.logits, "next_state": state["state"], "next_cell": state["cell"]}
        assert (scores.gates is None) == (form == "plain")
        assert_close(found | {"gates": scores.gates}, trace, f"{step}{form}/")


@pytest.mark.parametrize(
    ("model", "words", "opening", "unused"),
    [("vilbert-reverie", 30522, SPECIAL_TOKENS, 45.66), ("seq2seq-cvdn", 1126, DIALOGUE_TOKENS, 0)],
)
def test_at_full_size_the_manifests_keys_import(
    shared, model, words, opening, unused, tmp_path, monkeypatch
):
    def check_shapes(source, found, wanted):
        assert {k: v.shape for k, v in found.items()} == {k: v.shape for k, v in wanted.items()}

    for importer in (vilbert, seq2seq):  # tensors without data cannot be checked for NaN
        monkeypatch.setattr(importer, "check_tensors", check_shapes)
    vocabulary = [*opening, *map(str, range(words - len(opening)))]
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary))
    with torch.device("meta"):
        stored = {
            path: {name: torch.empty(shape) for name, shape in load(path).items()}
            for path in sorted(shared.glob(f"specs/manifests/{model}*.json"), reverse=True)
        }
        policy = import_policy(stored, Hints(vocabulary=tmp_path / "vocab.txt"))
    personal = policy.parameter_groups()["personal"]
    own = sum(each.numel() for name, each in policy.named_parameters() if name not in personal)
    backbone = sum(each.numel() for each in next(iter(stored.values())).values())
    assert personal and round((backbone - own) / 1e6, 2) == unused


def test_the_authors_two_files_and_a_pre_trained_file_import(cli, golden, tmp_path):
    tensors = safetensors.torch.load_file(golden / "seq2seq-cvdn/backbone.safetensors")
    for part, prefix in (("encoder", ""), ("decoder", "base.")):
        own = {prefix + k.partition(".")[2]: v for k, v in tensors.items() if k.startswith(part)}
        torch.save(own, tmp_path / part)
    flags = "--vocab", golden / "seq2seq-cvdn/vocab.txt", "--out", tmp_path / "seq2seq"
    assert "half of the agent" in cli("import", tmp_path / "encoder", *flags, fails=True)
    assert "seq2seq-cvdn" in cli("import", tmp_path / "encoder", tmp_path / "decoder", *flags)

    tensors = safetensors.torch.load_file(golden / "vilbert-reverie/backbone.safetensors")
    old = {
        name.replace("vln_bert.", "bert.").replace("LayerNorm.weight", "LayerNorm.gamma"): each
        for name, each in tensors.items()
        if name.startswith("vln_bert.") and "scene_encoder" not in name
    }
    torch.save(old | {"cls.bias": torch.zeros(3)}, tmp_path / "old.bin")
    flags = "--heads", 4, "--text-heads", 3, "--vocab", golden / "vocab.txt"
    cli("import", tmp_path / "old.bin", *flags, "--out", tmp_path / "vilbert")
    name = "vln_bert.embeddings.LayerNorm.weight"
    assert torch.equal(load_policy(tmp_path / "vilbert").state_dict()[name], tensors[name])


def test_the_low_level_teacher_levels_turns_tilts_and_goes():
    behind, upstairs = Candidate("behind", (0.5, -2, 0)), Candidate("upstairs", (0, 1, 1))
    seen = Observation("house", "here", Pose((0, 0, 0)), (behind, upstairs))

    def actions(planner, place):
        taken = []
        while place not in taken:
            planner.observe(seen)
            taken.append(planner.action_towards(place))
            planner.record(taken[-1], Outcome.ARRIVED)
        return taken

    planner = LowLevelPlanner(80)
    assert actions(planner, "upstairs") == [UP, "upstairs"]
    assert actions(planner, "behind") == [DOWN, *[RIGHT] * 5, "behind"]
    assert planner.observe(seen).observation.pose.heading == pytest.approx(math.radians(150))
    planner.record(LEFT, Outcome.ARRIVED)
    situation = planner.observe(seen)
    assert (situation.actions[4], situation.allowed[4]) == (FORWARD, False)


@pytest.mark.parametrize("model", ["vilbert-reverie", "seq2seq-cvdn"])
@pytest.mark.slow
def test_every_method_without_a_memory_adapts_them(cli, toy_benchmarks, model, tmp_path):
    save_tiny_policy(model, tmp_path / "policy", "resnet152-places365", WIDTH)
    flags = ["--dataset", model.partition("-")[2], "--data", toy_benchmarks, "--limit", 5]
    flags += ["--policy", tmp_path / "policy", "--out", tmp_path / "out"]
    eam = "--set", "eam.batch_size=2", "--set", "eam.entropy_threshold=2"
    for adapt in ("eam+guard", "davis", "feedback", "tent", "fstta"):
        cli("eval", *flags, "--adapt", adapt, *eam)
        run = load(tmp_path / "out/metrics.json")["run"]
        assert run["auxiliary_used"] > 0
        assert run["last_weights_version"] > 0 or adapt in ("tent", "fstta", "feedback")
    if model == "seq2seq-cvdn":
        assert "are turns" in cli("eval", *flags, "--adapt", "recall", fails=True)


def test_the_pickle_of_objects_cannot_run_code(cli, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "REVERIE_obj_feats.pkl").write_bytes(pickle.dumps({"scan": MakesAFolder()}))
    error = cli("data", "derive", "--data", tmp_path, "--dataset", "objects", fails=True)
    assert "not plain data" in error
    assert [each.name for each in tmp_path.iterdir()] == ["REVERIE_obj_feats.pkl"]
