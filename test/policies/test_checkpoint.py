import os

import pytest
import torch

from support import load
from support.golden import import_flags
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.policies.tokenizer import read_tokenizer


@pytest.fixture
def run_import(cli, golden, tmp_path):
    def run(checkpoint, task="r2r", fails=False):
        flags = import_flags(golden, tmp_path / "policy")
        return cli("import", checkpoint, "--task", task, *flags, fails=fails)

    return run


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
    flags = ("--task", "r2r", "--heads", 4, "--out", tmp_path)
    assert "Add --encoder" in cli("import", golden / "hamt-r2r/checkpoint.pt", *flags, fails=True)


def test_duets_leftovers_from_pre_training_are_ignored(run_import, golden, tmp_path):
    stored = torch.load(golden / "duet-reverie/checkpoint.pt", weights_only=True)
    leftover = "vln_bert.local_encoder.encoder.x_layers.0.lang_inter.dense.bias"
    stored["vln_bert"]["state_dict"][leftover] = torch.zeros(80)
    torch.save(stored, tmp_path / "duet.pt")
    assert "Wrote duet-reverie" in run_import(tmp_path / "duet.pt", "reverie")
