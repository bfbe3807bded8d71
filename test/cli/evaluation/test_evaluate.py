import json
import subprocess
import sys

import pytest

from support import R2R_POLICY, ROOT, edit_json, load


@pytest.fixture
def evaluate(cli, toy_root, tmp_path):
    flags = ("--data", toy_root, "--policy", R2R_POLICY, "--out", tmp_path / "out")
    return lambda *more, fails=False: cli("eval", *flags, *more, fails=fails)


def test_a_run_writes_three_files_that_agree(cli, evaluate, toy_root, tmp_path):
    evaluate("--set", "eam.batch_size=2", "--seed", 3)
    out = tmp_path / "out"
    assert sorted(path.stem for path in out.iterdir()) == ["episodes", "metrics", "trajectories"]
    metrics = load(out / "metrics.json")
    run = metrics.pop("run")
    scored = cli("score", out / "trajectories.json", "--data", toy_root, "--json")
    assert metrics == pytest.approx(json.loads(scored))
    assert (metrics["episodes"], run["seed"], run["settings"]["eam.batch_size"]) == (8, 3, 2)
    assert set(run["inputs"]) == {"code", "policy", "annotations", "connectivity", "features"}


@pytest.mark.slow
def test_without_goals_it_walks_the_same_and_gives_no_scores(evaluate, toy_root, tmp_path):
    flags = ("--set", "eam.batch_size=2", "--set", "eam.learning_rate=0.01")
    evaluate(*flags)
    walked = load(tmp_path / "out/trajectories.json")
    edit_json(
        toy_root / "R2R/R2R_val_unseen.json",
        lambda records: [record.update(path=record["path"][:1]) for record in records],
    )
    assert "no scores" in evaluate(*flags)
    assert load(tmp_path / "out/trajectories.json") == walked
    assert set(load(tmp_path / "out/metrics.json")) == {"episodes", "run"}


def test_a_failure_keeps_the_episodes_that_finished(evaluate, toy_root, tmp_path):
    edit_json(toy_root / "captions/langnav/shed.json", lambda places: places.pop("a"))
    assert "shed.json: lacks viewpoint 'a'" in evaluate("--order", "file", fails=True)
    assert len(load(tmp_path / "out/trajectories.partial.json")) == 4
    assert not (tmp_path / "out/metrics.json").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--policy", "nowhere"), "nowhere: not a policy folder"),
        (("--policy", ""), "Add --policy r2r-captions"),
        (("--dataset", "house"), "Leave out --policy"),
        (("--split", "val"), "has no R2R/R2R_val.json"),
        (("--set", "threads"), "Write --set KEY=VALUE"),
        (("--config", ROOT / "config/train_r2r.yaml"), "train_r2r.yaml: Unknown setting"),
        (("--out", ROOT / "README.md"), "README.md: File exists"),
    ],
)
def test_bad_flags_get_one_message(evaluate, flags, message):
    [line] = evaluate(*flags, fails=True).splitlines()
    assert message in line


@pytest.mark.slow
def test_eval_imports_no_ros(tmp_path):
    program = (
        "import sys; from vln_tta_ros.cli.main import main; main(sys.argv[1:]);"
        "print([name for name in ('rclpy', 'vln_tta_ros.msg') if name in sys.modules])"
    )
    flags = ["eval", "--dataset", "house", "--limit", "1", "--out", tmp_path]
    output = subprocess.check_output([sys.executable, "-c", program, *flags], cwd=ROOT, text=True)
    assert output.splitlines()[-1] == "[]"
    assert (tmp_path / "metrics.json").exists()
