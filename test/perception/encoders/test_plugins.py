"""The encoder in docs/extending.md, installed through an entry point."""

import json
import re

import cv2
import numpy as np
import pytest

from support import ROOT, load


@pytest.fixture
def installed(tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    [example] = [each for each in examples if "ViewEncoder" in each]
    (tmp_path / "brightness_plugin.py").write_text(example)
    (record := tmp_path / "brightness-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: brightness\nVersion: 1\n")
    points = "[vln_tta_ros.encoders]\nbrightness = brightness_plugin:Brightness\n"
    (record / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)


def test_the_documented_encoder_describes_a_picture_and_drives(installed, cli, tmp_path):
    picture = np.random.default_rng(0).integers(0, 100, (180, 360, 3), np.uint8)
    picture[:, 220:320] += 155
    cv2.imwrite(str(tmp_path / "room.png"), picture)
    chosen = ["--policy", "r2r-captions", "--set", "encoder=brightness"]
    views = json.loads(cli("see", tmp_path / "room.png", *chosen, "--json"))["views"]
    assert [column for column in range(12) if views[12 + column] == "a window"] == [3]
    cli("eval", "--dataset", "house", "--limit", 1, *chosen, "--out", tmp_path / "out")
    assert load(tmp_path / "out/metrics.json")["episodes"] == 1


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("brightnes", "Did you mean 'brightness'"),
        ("brightness", "but the policy reads 'colour-histogram'"),
        ("json:JSONDecoder", "is not a ViewEncoder"),
    ],
)
def test_an_unfit_encoder_is_refused(installed, cli, tmp_path, name, problem):
    flags = ["--dataset", "house", "--limit", 1, "--out", tmp_path / "out"]
    assert problem in cli("eval", *flags, "--set", f"encoder={name}", fails=True)
