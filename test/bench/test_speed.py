"""That `bench speed` compares like with like. No time is asserted."""

import json
import operator

import pytest
import torch

from sim_bridge.datasets.selection import Selection
from support import ROOT
from support.policies import save_tiny_policy
from support.toy_benchmarks import WIDTH
from vln_tta_ros.adaptation import branch_runner
from vln_tta_ros.bench import gpu
from vln_tta_ros.bench.journal import ROBOT_SETTINGS
from vln_tta_ros.bench.speed import evaluation_row, policy_rows, workload
from vln_tta_ros.bench.speed.timing import compare_timings, time_interleaved
from vln_tta_ros.configuration import settings
from vln_tta_ros.configuration.parameter_file import ParameterFile
from vln_tta_ros.inference import linear

TINY = {"width": 16, "feature_width": 8, "heads": 2, "feed_forward": 24, "vocabulary": 128}
TINY |= {"text_layers": 1, "cross_layers": 2}


@pytest.mark.parametrize("architecture", workload.MODELS.values())
@pytest.mark.parametrize("light", [False, True])
def test_both_sides_of_a_row_compute_the_same(architecture, light, tmp_path):
    case, rows = policy_rows.Case(architecture, TINY, light, tmp_path), policy_rows
    for sides in ((rows._step, rows._plain_step), (rows._update, rows._plain_update)):
        ours, plain = (side(case, torch.device("cpu"))() for side in sides)
        assert abs(ours - plain).max() < 1e-4 * abs(plain).max()


def test_the_workload_is_the_stated_one():
    policy = workload.random_policy("hamt-r2r", TINY)
    for episode in workload.straight_episodes(policy):
        assert len(policy.token_ids(episode.instruction)) == 32
        assert [len(step.observation.candidates) for step in episode.steps] == [4] * 6
    assert sum(map(sum, workload.passing_steps())) == round(0.7 * 8 * 6)


def test_a_side_runs_in_a_process_of_its_own():
    [timing] = time_interleaved([operator.attrgetter("type.upper")], "cpu", runs=1)
    assert timing.result == "CPU"
    assert compare_timings(timing, timing._replace(ms=3 * timing.ms))["ratio"] == pytest.approx(3)


@pytest.mark.parametrize("rows", [21, 40])
@pytest.mark.parametrize("adapts", [False, True])
def test_each_quick_product_follows_changed_weights(monkeypatch, adapts, rows):
    monkeypatch.setattr(linear, "_IS_AMD", True)
    layer, tokens = linear.Linear(512, 256).requires_grad_(adapts), torch.randn(2, 512, rows).mT
    for _ in range(2):
        exact = torch.nn.Linear.forward(layer, tokens).detach()
        with torch.inference_mode():
            torch.testing.assert_close(layer(tokens), exact)
        with torch.no_grad():
            with linear.reduced_precision(tokens.device):
                assert 0 < (layer(tokens) - exact).norm() < 0.02 * exact.norm()
            layer.weight.mul_(2)
    leaves = [tokens.requires_grad_(), *layer.requires_grad_().parameters()]
    both = layer(tokens), torch.nn.Linear.forward(layer, tokens)
    gradients = (torch.autograd.grad(each.square().sum(), leaves) for each in both)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_a_batched_evaluation_walks_the_same_paths(toy_benchmarks, tmp_path):
    save_tiny_policy("duet-r2r", tmp_path, "vit-b16", WIDTH)
    for policy in ("indoor", str(tmp_path)):
        values = settings.complete({"policy": policy, "adapt": "none", "lockstep": True})
        row = evaluation_row.measure(Selection(data=str(toy_benchmarks)), values)
        assert (row["episodes"], row["same_paths"]) == (8, 1)


@pytest.mark.slow
def test_the_gpu_check_runs_every_path_and_survives_half_precision(cli, monkeypatch):
    half = lambda device: torch.autocast("cpu", torch.float16)  # noqa: E731
    monkeypatch.setattr(branch_runner, "reduced_precision", half)
    rows = gpu.check_device(torch.device("cpu"), TINY)
    assert len(rows) == 18 and [row for row in rows if not row["ok"]] == []
    if not torch.cuda.is_available():
        assert "finds no GPU" in cli("bench", "gpu", fails=True)


def test_the_journals_bench_runs_with_the_launch_files_settings(cli):
    shipped = ParameterFile(ROOT / "config/robot.yaml", None).of_node("navigator")
    assert ROBOT_SETTINGS.items() <= shipped.items()
    figures = json.loads(cli("bench", "journal", "--limit", 5, "--json"))
    assert min(figures[name] for name in ("poll_ratio", "append_ratio", "written_kb")) > 0
