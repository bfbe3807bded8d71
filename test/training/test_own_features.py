"""Training a policy on a feature file that no data root knows."""

import base64

import h5py
import numpy as np
import pytest

from support import ROOT, load
from vln_tta_ros.storage import provenance
from vln_tta_ros.training.imitation import ImitationTrainer

KEYS = [(building, place) for building in ("hall", "shed") for place in "abcde"]
SMALL = ("held_out=1", "network.width=16", "imitation.epochs=2", "speaking.epochs=1")


def write_features(path, seed=0, spoil=lambda views: None):
    rng = np.random.default_rng(seed)
    views = {key: rng.random((36, 12), np.float32) for key in KEYS}
    spoil(views)
    if path.suffix == ".tsv":
        rows = (
            [*key, "640", "480", "60", base64.b64encode(v).decode()] for key, v in views.items()
        )
        path.write_text("\n".join(map("\t".join, rows)))
    else:
        with h5py.File(path, "w") as file:
            file.update({"_".join(key): each for key, each in views.items()})
    return path


@pytest.fixture
def train(cli, toy_root, tmp_path):
    def run(features, *settings, fails=False):
        flags = ["--config", ROOT / "config/train_r2r.yaml", "--data", toy_root]
        flags += [part for each in SMALL + settings for part in ("--set", each)]
        return cli("train", *flags, "--features", features, "--out", tmp_path / "out", fails=fails)

    return run


@pytest.mark.parametrize(
    ("name", "settings", "width"),
    [("mine.hdf5", (), 12), ("mine.tsv", (), 12), ("mine.h5", ("network.feature_width=5",), 5)],
)
def test_a_policy_and_its_speaker_train_on_the_file_and_then_run_on_it(
    train, cli, toy_root, tmp_path, name, settings, width
):
    train(features := write_features(tmp_path / name), *settings)
    for folder in ("out", "out/speaker"):
        assert load(tmp_path / folder / "config.json")["network"]["feature_width"] == width
    flags = ["eval", "--data", toy_root, "--policy", tmp_path / "out", "--out", tmp_path / "eval"]
    cli(*flags, "--features", features, "--adapt", "recall", "--shift", "noise", "--limit", 2)
    assert load(tmp_path / "eval/metrics.json")["episodes"] == 2
    assert "--features" in cli(*flags, fails=True)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda views: views.pop(("shed", "e")), "lacks 'shed_e'"),
        (lambda views: views["hall", "b"].fill(np.nan), "viewpoint b of hall"),
        (lambda views: views.update({key: each.T for key, each in views.items()}), "36 rows"),
        (lambda views: views.clear(), "36 rows"),
    ],
)
def test_a_bad_file_is_named_before_any_training(train, tmp_path, spoil, words):
    message = train(write_features(tmp_path / "mine.hdf5", spoil=spoil), fails=True)
    assert "mine.hdf5" in message and words in message and not (tmp_path / "out").exists()


def test_training_does_not_resume_on_other_features_or_other_code(train, tmp_path, monkeypatch):
    features, run_epoch = write_features(tmp_path / "mine.tsv"), ImitationTrainer.run_epoch

    def interrupted(self):
        if self.epoch == 1:
            raise KeyboardInterrupt
        return run_epoch(self)

    with monkeypatch.context() as patch:
        patch.setattr(ImitationTrainer, "run_epoch", interrupted)
        train(features, fails=True)
        patch.setattr(provenance, "_own_checksum", lambda: "edited")
        assert "other code" in train(features, fails=True)
    assert "other settings or data" in train(write_features(features, seed=1), fails=True)
    assert "Kept epoch" in train(write_features(features))
