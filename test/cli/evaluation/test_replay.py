import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import R2R_POLICY, ROOT, load, require_ros

require_ros()

from support.golden import assert_results_match, import_flags, run_flags
from support.ros import wait_for

COMMAND = [sys.executable, ROOT / "scripts/vln-tta"]


def run(*flags):
    return subprocess.check_output([*COMMAND, *map(str, flags)], text=True, timeout=400)


def test_replay_equals_eval_on_fifty_real_episodes(cli, data_root, tmp_path):
    flags = ["--dataset", "r2r", "--split", "val_unseen", "--data", data_root, "--limit", 50]
    flags += ["--policy", R2R_POLICY, "--device", "cpu"]
    # A rate at which one version too few or too many would change some path.
    eam = ["--adapt", "eam", "--set", "eam.learning_rate=1e-3"]
    run("replay", *flags, *eam, "--out", tmp_path / "replay")
    cli("eval", *flags, *eam, "--out", tmp_path / "eval")
    cli("eval", *flags, "--adapt", "none", "--out", tmp_path / "frozen")
    replayed = load(tmp_path / "replay/trajectories.json")
    assert len(replayed) == 50
    assert replayed == load(tmp_path / "eval/trajectories.json")
    assert replayed != load(tmp_path / "frozen/trajectories.json")
    assert load(tmp_path / "replay/metrics.json") == load(tmp_path / "eval/metrics.json")


@pytest.mark.parametrize("model", ["duet-reverie", "hamt-reverie"])
def test_recorded_decisions_match_over_topics(cli, golden, tmp_path, model):
    cli("import", golden / model / "checkpoint.pt", *import_flags(golden, tmp_path / "policy"))
    flags = ["--policy", tmp_path / "policy", "--adapt", "none", "--out", tmp_path]
    run("replay", *run_flags(golden, model), *flags)
    assert_results_match(golden, model, tmp_path)


def test_the_demo_writes_a_self_contained_report(tmp_path):
    output = run("demo", "--out", tmp_path)
    assert f"Report: {tmp_path / 'report.html'}" in output
    page, metrics = (tmp_path / "report.html").read_text(), load(tmp_path / "metrics.json")
    assert page.count("<svg") == metrics["episodes"] == 12
    visits = sum(len(each["trajectory"]) for each in load(tmp_path / "trajectories.json"))
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * (visits + 1)  # and the curve
    assert metrics["sr"] >= 80
    assert metrics["run"]["last_weights_version"] > 0


def is_running(process_id):
    status = Path(f"/proc/{process_id}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize("victim", ["adapter", "bridge"])
def test_when_one_process_dies_the_others_end(tmp_path, victim):
    flags = ["replay", "--dataset", "house", "--out", tmp_path, "--set", f"state_dir={tmp_path}"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(COMMAND + flags, stderr=subprocess.PIPE, env=environment) as bridge:
        try:
            wait_for(lambda: len(list(tmp_path.glob("journal/[!.]*/*"))) >= 3)
            listing = Path(f"/proc/{bridge.pid}/task/{bridge.pid}/children").read_text()
            navigator, adapter = map(int, listing.split())
            os.kill(adapter if victim == "adapter" else bridge.pid, signal.SIGKILL)
            errors = bridge.communicate(timeout=90)[1].decode()
        finally:
            bridge.kill()
    wait_for(lambda: not is_running(navigator) and not is_running(adapter))
    if victim == "adapter":
        assert bridge.returncode == 1
        assert "The adapter has exited with status -9" in errors
        assert len(load(tmp_path / "trajectories.partial.json")) >= 2
