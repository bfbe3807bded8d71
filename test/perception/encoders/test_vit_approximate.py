"""The GPU's shortcuts run here on the CPU, where only the CUDA graph must fall back."""

import cv2
import numpy as np
import pytest
import torch

from vln_tta_ros.bench.speed import baseline
from vln_tta_ros.perception.encoders.vit.approximate import GpuVit, least_cosine
from vln_tta_ros.perception.encoders.vit.crops import crop_on_device, crop_on_host, crop_views
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.perception.encoders.vit.token_merging import merge

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def panorama():
    spots = np.random.default_rng(0).integers(0, 256, (64, 128, 3), np.uint8)
    return cv2.resize(spots, (1024, 512), interpolation=cv2.INTER_CUBIC)


def test_crops_from_tables_equal_those_of_whole_views(panorama):
    difference = crop_views(panorama, 2.0).astype(int) - baseline.crop_views(panorama, 2.0)
    assert np.abs(difference).max() <= 2
    assert np.abs(difference).mean() < 0.02


def test_crops_on_the_device_equal_the_hosts(panorama):
    difference = crop_on_device(panorama, 2.0, CPU) - crop_on_host(panorama, 2.0, CPU)
    assert difference.abs().mean() < 0.5


def test_merging_keeps_the_class_token_and_each_patchs_weight():
    torch.manual_seed(0)
    tokens, sizes = torch.randn(2, 21, 8), torch.randint(1, 4, (2, 21)).float()
    merged, merged_sizes = merge(tokens, sizes, tokens, None, kept=15)
    assert merged.shape == (2, 15, 8)
    torch.testing.assert_close(merged[:, 0], tokens[:, 0])
    torch.testing.assert_close(merged_sizes[:, None] @ merged, sizes[:, None] @ tokens)


def test_a_shortcut_that_fails_its_check_is_left_out_and_named(panorama, caplog):
    torch.manual_seed(0)
    vit = Vit(8, 1).eval()
    vit.blocks[0].mlp["fc1"].weight.data *= 1e6  # too large for half precision
    quick = GpuVit(vit)
    assert least_cosine(quick.encode(panorama, 1.0), vit.encode(panorama, 1.0)) > 0.999
    assert quick.shortcuts == ["views cut on the device"]
    assert "without half precision: its features have a cosine of nan" in caplog.text
    assert "without a CUDA graph" in caplog.text
