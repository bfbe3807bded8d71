"""Running the recorded, tiny and random checkpoints."""

import pytest

from support import load

MODELS = ("recbert-r2r", "hamt-r2r", "hamt-reverie", "duet-r2r", "duet-reverie")


def import_flags(golden, out):
    return ["--encoder", "precomputed", "--heads", 4, "--vocab", golden / "vocab.txt", "--out", out]


def run_flags(golden, model):
    config = load(golden / model / "config.json")
    inputs = {"annotations": config["annotations"], "features": config["view_features"]}
    inputs["connectivity"] = "connectivity"
    if "object_features" in config:
        inputs |= {"objects": config["object_features"], "boxes": "annotations/BBoxes.json"}
    flags = ["--dataset", model.partition("-")[2], "--device", "cpu"]
    flags += ["--spl", "shortest" if model == "recbert-r2r" else "annotated"]
    return flags + [part for key, name in inputs.items() for part in (f"--{key}", golden / name)]


def assert_results_match(golden, model, out):
    recorded = load(golden / model / "rollouts.json")
    expected = {episode["instr_id"]: episode for episode in recorded["episodes"]}
    results = load(out / "trajectories.json")
    assert {result["instr_id"] for result in results} == set(expected)
    for result in results:
        theirs = expected[result["instr_id"]]
        assert [visit[0] for visit in result["trajectory"]] == theirs["path"]
        assert result.get("predObjId") == theirs.get("predicted_object")
        if not model.startswith("duet"):
            for ours, visit in zip(result["trajectory"], theirs["trajectory"], strict=True):
                assert ours == pytest.approx(visit, abs=1e-6)
    metrics, summary = load(out / "metrics.json"), recorded["summary_metrics"]
    names = {"lengths": "tl", "nav_error": "ne", "oracle_sr": "osr", "oracle_rate": "osr"}
    names["success_rate"] = "sr"
    for name in summary.keys() - {"steps", "action_steps", "oracle_error"}:
        ours = names.get(name, name.lower())
        scale = 100 if model == "recbert-r2r" and ours not in ("tl", "ne") else 1
        assert metrics[ours] == pytest.approx(scale * summary[name]), name
