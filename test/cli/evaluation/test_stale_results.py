"""Whatever changes a result keeps an earlier run from being reused or resumed."""

import importlib
import json
import shutil
import sys
from types import SimpleNamespace

import pytest

from sim_bridge.evaluation.identity import model_checksums, uses_plug_in
from support import R2R_POLICY, load, require_flower
from vln_tta_ros.configuration.settings import complete
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.storage import provenance

METHOD = """
from vln_tta_ros.adaptation.method import Method

class Halt(Method):
    def propose(self, instruction, situation):
        return [] if len(situation.trail) >= int(open("moves.txt").read()) + {} else None
"""


@pytest.fixture
def edit_our_code(monkeypatch):
    return lambda: monkeypatch.setattr(provenance, "_own_checksum", lambda: "edited")


def test_compare_follows_a_plug_ins_code_and_its_files(cli, toy_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def metres(in_code, in_file):
        (tmp_path / "halting.py").write_text(METHOD.format(in_code))
        (tmp_path / "moves.txt").write_text(str(in_file))
        importlib.invalidate_caches()
        flags = ["--data", toy_root, "--policy", R2R_POLICY, "--limit", 1, "--orders", 1]
        cli("compare", *flags, "--adapt", "halting:Halt", "--out", "out")
        del sys.modules["halting"]
        return load(tmp_path / "out/comparison.json")["methods"]["halting:Halt"]["scores"]["tl"]

    assert metres(1, 0) == 2
    frozen = tmp_path / "out/runs/none/0/metrics.json"
    written = frozen.stat().st_mtime_ns
    assert (metres(0, 0), metres(0, 1)) == (0, 2)
    assert frozen.stat().st_mtime_ns == written


def test_compare_runs_again_after_a_change_to_our_code_or_a_model_file(
    cli, toy_root, tmp_path, edit_our_code
):
    policy = shutil.copytree(R2R_POLICY, tmp_path / "policy")

    def written():
        flags = ["--data", toy_root, "--policy", policy, "--limit", 1, "--orders", 1]
        cli("compare", *flags, "--adapt", "none", "--out", tmp_path / "out")
        return (tmp_path / "out/runs/none/0/metrics.json").stat().st_mtime_ns

    times = [written()]
    assert written() == times[0]
    edit_our_code()
    times.append(written())
    shutil.copy(R2R_POLICY.parent / "indoor/calibration.json", policy)
    times.append(written())
    assert len(set(times)) == 3


def test_an_encoders_phrases_count_by_their_contents(tmp_path):
    settings, checksums = complete({"encoder_phrases": str(tmp_path / "phrases.txt")}), []
    for text in ("a lathe", "a drill"):
        (tmp_path / "phrases.txt").write_text(text)
        checksums.append(model_checksums(settings, remembers=False, sees_pictures=True))
    assert checksums[0] != checksums[1]


def test_policies_and_encoders_are_plug_ins_too():
    ours, theirs = (PolicyConfig(each, "words", "vit-b16", 9, 9) for each in ("compact", "mine"))
    assert not uses_plug_in(complete({"adapt": "auto"}), ours, sees_pictures=True)
    assert uses_plug_in(complete({}), theirs, sees_pictures=False)
    assert uses_plug_in(complete({"encoder": "my:Encoder"}), ours, sees_pictures=True)


def test_a_checksum_covers_every_module_of_a_plug_ins_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "outside_package/deep").mkdir(parents=True)
    kind, stamps = SimpleNamespace(__module__="outside_package.method"), []
    for text in ("RATE = 1", "RATE = 2"):
        (tmp_path / "outside_package/deep/helper.py").write_text(text)
        stamps.append(provenance.code_stamp(kind))
    with pytest.raises(InputError, match="other code"):
        provenance.refuse_other_code(tmp_path, *stamps)
    provenance.refuse_other_code(tmp_path, {"0.0.1": "an earlier release's"}, stamps[1])


def test_reproduce_runs_again_when_its_data_has_changed(cli, toy_benchmarks, tmp_path):
    flags = ["reproduce", "eam-6", "--compact", "--limit", 1, "--data", toy_benchmarks]
    cli(*flags, "--out", tmp_path)
    path = toy_benchmarks / "R2R/R2R_val_unseen.json"
    path.write_text(json.dumps([each | {"instructions": ["Stop."]} for each in load(path)]))
    cli(*flags, "--out", tmp_path)
    texts = {load(each)[0]["instruction"] for each in tmp_path.glob("runs/*/episodes.json")}
    assert texts == {"Stop."}


@pytest.mark.slow
def test_a_simulated_fleet_refuses_the_results_of_other_code(
    cli, toy_benchmarks, tmp_path, edit_our_code
):
    require_flower()
    flags = ["federate", "simulate", "--data", toy_benchmarks, "--out", tmp_path / "run"]
    flags += ["--set", "epochs=1", "--set", "network.width=12"]
    assert cli(*flags) == cli(*flags)
    edit_our_code()
    assert "other code" in cli(*flags, fails=True)
