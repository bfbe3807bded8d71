"""HAMT on RxR, CVDN, R4R and R2R-Back, and those benchmarks' scores."""

import json

import numpy as np
import pytest
import tokenizers
import torch

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import Selection
from support import load
from support.golden import import_flags, run_flags
from support.policies import save_tiny_policy
from support.toy_benchmarks import WIDTH
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.policies.folder import load_policy, save_policy
from vln_tta_ros.storage.episodes.journal import Journal


def test_fixed_text_gives_the_authors_logits(cli, golden, tmp_path):
    checkpoint = golden / "hamt-r2r/checkpoint.pt"
    for task in ("r2r", "r4r", "cvdn"):
        cli("import", checkpoint, "--task", task, *import_flags(golden, tmp_path / task))
    flags = "--adapt", "none", "--set", f"state_dir={tmp_path}", "--policy", tmp_path / "r2r"
    cli("eval", *run_flags(golden, "hamt-r2r"), *flags, "--out", tmp_path / "out")
    names = [each["instr_id"] for each in load(tmp_path / "out/trajectories.json")]
    index = names.index(load(golden / "hamt-r2r/config.json")["trace_instr_id"])
    traced = Journal(tmp_path).entries()[index].read()
    expected = np.load(golden / "hamt-fixed-text/trace.npz")
    for task in ("r4r", "cvdn"):
        policy = load_policy(tmp_path / task)
        [logits] = policy.rescore([traced])
        for step in range(3):
            np.testing.assert_allclose(
                logits[step].detach(), expected[f"step{step}/logits"], atol=1e-4
            )
        logits[-1].max().backward()
        assert policy.hist_embeddings.cls_token.grad.any()
        assert policy.embeddings.word_embeddings.weight.grad.any()


def test_the_task_must_be_named(cli, golden, tmp_path):
    checkpoint = golden / "hamt-r2r/checkpoint.pt"
    flags = import_flags(golden, tmp_path / "out")
    assert "Add --task" in cli("import", checkpoint, *flags, fails=True)
    assert "not reverie" in cli("import", checkpoint, "--task", "reverie", *flags, fails=True)
    assert not (tmp_path / "out").exists()
    assert "hamt-r2r," in cli("import", checkpoint, "--task", "r2r", *flags)


def test_rxr_reads_other_scripts_and_prefers_its_stored_ids(cli, golden, toy_benchmarks, tmp_path):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁दरवाज़ा", *map(str, range(292))]
    words = tokenizers.Tokenizer(tokenizers.models.Unigram([(each, -1.0) for each in pieces], 3))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    ends = [("<s>", 0), ("</s>", 2)]
    words.post_processor = tokenizers.processors.TemplateProcessing("<s> $A </s>", None, ends)
    words.save(str(tmp_path / "tokenizer.json"))
    flags = "--task", "rxr", "--heads", 4, "--vocab", tmp_path / "tokenizer.json"
    output = cli("import", golden / "hamt-r2r/checkpoint.pt", *flags, "--out", tmp_path / "rxr")
    assert "clip-vit-b32" in output
    policy = load_policy(tmp_path / "rxr")
    assert policy.token_ids(Instruction("दरवाज़ा")) == [0, 4, 2]
    assert (policy.embeddings.LayerNorm.eps, policy.img_embeddings.layer_norm.eps) == (1e-5, 1e-12)
    records = load(toy_benchmarks / "RxR/rxr_val_unseen_guide.json")
    lines = (json.dumps(each | {"instr_encoding": [0, 9, 2]}) for each in records)
    (toy_benchmarks / "RxR/rxr_val_unseen_guide_enc_xlmr.jsonl").write_text("\n".join(lines))
    tasks = load_dataset(Selection("rxr", data=str(toy_benchmarks)), policy.config).tasks
    assert policy.token_ids(tasks[0].instruction) == [0, 9, 2]


def test_cvdns_stored_files_keep_their_end_and_score_by_the_region(cli, golden, toy_root, tmp_path):
    record = {"instr_id": "1", "scan": "hall", "start_pano": "a", "start_heading": 0.0}
    record |= {"end_panos": ["c", "d"], "instr_encoding": list(range(5, 200))}
    (toy_root / "CVDN/annotations/ndh").mkdir(parents=True)
    (toy_root / "CVDN/annotations/ndh/val_unseen_enc.json").write_text(json.dumps([record]))
    cli(
        "import",
        golden / "hamt-r2r/checkpoint.pt",
        "--task",
        "cvdn",
        *import_flags(golden, tmp_path),
    )
    policy = load_policy(tmp_path)
    [task] = load_dataset(Selection("cvdn", data=str(toy_root)), policy.config).tasks
    assert policy.token_ids(task.instruction) == list(range(100, 200))
    flags = "--dataset", "cvdn", "--data", toy_root
    for path, success, spl in (("ab", 0, 0), ("abcd", 100, 100 * 4 / 6)):
        (tmp_path / "r.json").write_text(json.dumps([{"instr_id": "1", "trajectory": list(path)}]))
        scores = json.loads(cli("score", tmp_path / "r.json", *flags, "--json"))
        assert (scores["sr"], scores["spl"]) == (success, pytest.approx(spl))
    assert "no text" in cli("eval", *flags, "--policy", "r2r-captions", fails=True)


def test_cvdns_scores_are_those_that_its_authors_logged(cli, data_root, tmp_path):
    flags = "--dataset", "cvdn", "--split", "val_seen", "--data", data_root, "--json"
    path = data_root / "reference/results/cvdn_val_seen_seq2seq.json"
    scores = json.loads(cli("score", path, *flags))
    assert [round(scores[name], 2) for name in ("sr", "opsr")] == [15.97, 38.22]
    assert round(scores["der"], 4) == 0.6636
    scores = json.loads(cli("score", path, *flags, "--success", "region"))
    assert [round(scores[name], 2) for name in ("sr", "spl")] == [3.40, 2.19]

    dataset = load_dataset(Selection("cvdn", "val_seen", str(data_root)))
    there = [task for task in dataset.tasks if dataset.references[task.id].path[-1] == task.start]
    stays = [{"inst_idx": task.id, "trajectory": [task.start]} for task in there]
    (tmp_path / "stays.json").write_text(json.dumps(stays))
    scores = json.loads(cli("score", tmp_path / "stays.json", *flags))
    assert (scores["episodes"], scores["spl"]) == (3, 100)


def test_r2r_back_has_two_stops(cli, toy_benchmarks, tmp_path):
    save_tiny_policy("hamt-r2r-back", tmp_path / "policy", "vit-b16", WIDTH)
    policy = load_policy(tmp_path / "policy")
    flags = "--dataset", "r2r-back", "--data", toy_benchmarks
    head = policy.next_action.net[-1].weight
    results = []
    for _ in range(2):  # with one of the two signs, it stops somewhere
        with torch.no_grad():
            head.neg_()
        save_policy(policy, tmp_path / "policy")
        cli("eval", *flags, "--policy", tmp_path / "policy", "--out", tmp_path / "out")
        results += load(tmp_path / "out/trajectories.json")
    assert any("midstop" in each for each in results)

    for midstop, success in (("d", 100), ("c", 100), ("b", 0), (None, 0)):
        record = {"instr_id": "0_0", "trajectory": list("abcdcba"), "midstop": midstop}
        (tmp_path / "r.json").write_text(json.dumps([record]))
        assert json.loads(cli("score", tmp_path / "r.json", *flags, "--json"))["sr"] == success


def test_an_input_of_other_buildings_is_refused(cli, toy_benchmarks, golden, tmp_path):
    save_tiny_policy("hamt-reverie", tmp_path / "policy", "precomputed", WIDTH)
    features = next(toy_benchmarks.glob("pth_vit*"))
    flags = "--dataset", "reverie", "--data", toy_benchmarks, "--policy", tmp_path / "policy"
    config = load(golden / "hamt-reverie/config.json")
    for flag, other in (
        ("--objects", config["object_features"]),
        ("--boxes", "annotations/BBoxes.json"),
        ("--features", config["view_features"]),
    ):
        given = "--features", features, flag, golden / other, "--out", tmp_path / "out"
        assert str(golden / other) in cli("eval", *flags, *given, fails=True)
