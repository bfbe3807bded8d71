"""Two runs at once, a compressed bomb, Ctrl-C, and text that could steer a terminal."""

import gzip
import json
import signal
import subprocess
import sys
import tracemalloc

import pytest

from support import ROOT, edit_json
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.node_stats import NodeStats


@pytest.mark.parametrize("command", [["eval"], ["compare", "--adapt", "eam"]])
def test_a_second_run_on_one_out_is_refused(cli, toy_root, tmp_path, command):
    flags = "--data", toy_root, "--policy", "r2r-captions", "--out", tmp_path / "out"
    with files.only_run_in(tmp_path / "out"):
        assert "another run is using it" in cli(*command, *flags, fails=True)
    assert list((tmp_path / "out").iterdir()) == []


def test_a_compressed_file_past_the_limit_is_refused_without_being_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000_000)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(bytes(30_000_000)))
    tracemalloc.start()
    with pytest.raises(InputError, match="holds over"):
        files.read_text(tmp_path / "bomb.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_ctrl_c_during_the_imports_prints_nothing(tmp_path):
    (tmp_path / "slow.py").write_text("import time\nprint(flush=True)\ntime.sleep(60)\n")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from vln_tta_ros.start import start; start('slow')"
    )
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", -signal.SIGINT)
    assert all("start(" in path.read_text() for path in (ROOT / "scripts").iterdir())


def test_help_imports_no_large_library():
    code = "import sys, json, vln_tta_ros.cli.main; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert {"torch", "scipy", "cv2", "rclpy", "aiohttp"}.isdisjoint(loaded)


def test_status_escapes_control_characters(cli, tmp_path):
    stats = NodeStats(tmp_path, "adapter")
    stats.note_rollback("\x1b[2Jgone")
    stats.save()
    assert "\\x1b[2Jgone" in cli("status", "--state", tmp_path)


def test_a_null_image_id_is_named(cli, toy_root):
    edit_json(
        toy_root / "connectivity/hall_connectivity.json", lambda g: g[4].update(image_id=None)
    )
    error = cli("eval", "--data", toy_root, "--policy", "r2r-captions", fails=True)
    assert "viewpoint 4: its image_id is null" in error
