import math
from statistics import fmean

import pytest

from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.comparison.learning import learning_curve
from support import R2R_POLICY, load


@pytest.mark.slow
def test_each_episode_has_a_record_and_any_two_methods_an_interval(cli, toy_root, tmp_path):
    flags = ["--data", toy_root, "--policy", R2R_POLICY, "--orders", 2, "--out", tmp_path]
    flags += ["--set", "eam.batch_size=2", "--set", "eam.entropy_threshold=2"]
    table = cli("compare", *flags, "--adapt", "eam,tent@tent.learning_rate=0.3")
    frozen, eam = (load(tmp_path / f"runs/{name}/0/episodes.json") for name in ("none", "eam"))
    walked, metrics = (load(tmp_path / f"runs/eam/0/{n}.json") for n in ("trajectories", "metrics"))
    assert [each["instr_id"] for each in eam] == [each["instr_id"] for each in walked]
    assert [each["number_in_building"] for each in eam] == [1, 2, 3, 4] * 2
    assert 100 * fmean(each["success"] for each in eam) == metrics["sr"]
    assert all(0 < each["entropy"] < math.log(3) for each in eam)
    assert {each["gate"] for each in frozen} == {0} and {each["gate"] for each in eam} == {1}
    assert [list(each["loss"]) for each in eam] == [[]] * 2 + [["eam"]] * 6

    methods = load(tmp_path / "comparison.json")["methods"]
    (first, one), (second, other) = list(methods.items())[1:]
    ahead, behind = one["against"][second]["spl"], other["against"][first]["spl"]
    assert ahead["mean"] == pytest.approx(one["scores"]["spl"] - other["scores"]["spl"])
    assert ahead["mean"] and (ahead["low"], ahead["high"]) == pytest.approx(
        (-behind["high"], -behind["low"])
    )
    assert "| Gain in SR of | over `eam` |" in table
    assert [each["last"] for each in one["learning"]] == [1, 2, 3, 4]
    for own, base in zip(one["learning"], methods["none"]["learning"], strict=True):
        assert own["gain"]["mean"] == pytest.approx(own["sr"] - base["sr"])
    assert "<svg" in (tmp_path / "learning.svg").read_text()


def test_a_learning_curve_rises_where_the_method_begins_to_succeed():
    records = [
        {"instr_id": n, "number": n, "success": n > 50, "entropy": 1, "gate": 0, "loss": {"m": n}}
        for n in range(1, 101)
    ]
    own = {n: gains.Scored(n, 0, {"sr": 100 * (n > 50)}) for n in range(1, 101)}
    frozen = {n: each._replace(scores={"sr": 0}) for n, each in own.items()}
    curve = learning_curve([records], [(own, frozen)], "number")
    assert len(curve) > 20 and (curve[-1].first, curve[-1].last) == (81, 100)
    for point in curve:
        expected = min(max(point.last - 50, 0) * 5, 100)
        assert (point.sr, point.gain.mean) == pytest.approx((expected, expected))
        assert point.loss == point.last - 9.5
