"""That `bench speed` compares like with like. No time is asserted."""

import operator

import pytest
import torch

from vln_tta_ros.bench.speed import policy_rows, workload
from vln_tta_ros.bench.speed.timing import compare_timings, time_interleaved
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


@pytest.mark.parametrize("one_dnn", {False, linear._ONE_DNN})
def test_each_quick_product_follows_changed_weights(monkeypatch, one_dnn):
    monkeypatch.setattr(linear, "_ONE_DNN", one_dnn)
    monkeypatch.setattr(linear, "_LEFT_FACTOR", not one_dnn)
    layer, tokens = linear.Linear(512, 96).requires_grad_(False), torch.randn(2, 512, 21).mT
    for _ in range(2):
        with torch.inference_mode():
            quick = layer(tokens)
        torch.testing.assert_close(quick, torch.nn.Linear.forward(layer, tokens))
        layer.weight.mul_(2)
    leaves = [tokens.requires_grad_(), *layer.requires_grad_().parameters()]
    both = layer(tokens), torch.nn.Linear.forward(layer, tokens)
    gradients = (torch.autograd.grad(each.square().sum(), leaves) for each in both)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)
