import json
from dataclasses import asdict

import pytest

from sim_bridge.training.training_data import build_training_data
from support import ROOT, load
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.config import policy_checksum
from vln_tta_ros.storage.files import read_yaml_mapping
from vln_tta_ros.training.imitation import ImitationTrainer
from vln_tta_ros.training.mirror import MirroredWorld, mirror_task
from vln_tta_ros.training.recipe import DataSettings, MixSettings, build_recipe


@pytest.fixture
def train(cli, toy_root):
    def run(out, *more, fails=False):
        small = ("held_out=1", "network.width=16", "imitation.epochs=20", "imitation.batch_size=1")
        small += (
            "imitation.averaging=0",
            "imitation.student_share=0.1",
            "imitation.mirror=false",
            "imitation.learning_rate=0.01",
            "network.dropout=0",
            "network.word_dropout=0",
            "instruction_word_count=1",
        )
        flags = [part for each in small + more for part in ("--set", each)]
        config = ROOT / "config/train_r2r.yaml"
        return cli(
            "train", "--config", config, "--data", toy_root, "--out", out, *flags, fails=fails
        )

    return run


def test_a_mix_continues_a_policy_on_floors_and_adds_goals_and_a_calibration(
    cli, data_root, tmp_path
):
    root, scans = tmp_path / "data", ("17DRP5sb8fy", "GdvgFV5R1Z5", "i5noydFURQK")
    for name in ("R2R", "REVERIE"):
        (root / name).mkdir(parents=True)
        records = load(data_root / name / f"{name}_train.json")
        kept = [each for scan in scans for each in [r for r in records if r["scan"] == scan][:4]]
        (root / name / f"{name}_train.json").write_text(json.dumps(kept))
    for name in ("connectivity", "captions", "floors", "REVERIE/BBox"):
        (root / name).symlink_to(data_root / name)
    small = ["held_out=1", "mix.described_routes=16", "mix.described_in_epoch=8"]
    small += [f"{part}.epochs=1" for part in ("imitation", "speaking", "goal_training")]
    flags = ["train", "--config", ROOT / "config/train_indoor.yaml", "--data", root]
    flags += ["--out", tmp_path / "out", *(part for each in small for part in ("--set", each))]
    assert "calibrated on" in cli(*flags)
    assert load(tmp_path / "out/config.json")["architecture"] == "compact-prompt-stop"
    assert load(tmp_path / "out/training.json")["kept"]["sr"] > 50  # it began as r2r-captions
    assert load(tmp_path / "out/calibration.json")["weights"].keys() == {"policy", "route", "goal"}
    before = policy_checksum(tmp_path / "out/goals")
    assert "Kept epoch" not in cli(*flags) and policy_checksum(tmp_path / "out/goals") == before


def test_training_learns_and_resumes_exactly(train, tmp_path, monkeypatch):
    train(tmp_path / "whole")
    assert load(tmp_path / "whole/training.json")["kept"]["sr"] == 100
    run_epoch = ImitationTrainer.run_epoch

    def interrupted(self):
        if self.epoch == 1:
            raise KeyboardInterrupt
        return run_epoch(self)

    with monkeypatch.context() as patch:
        patch.setattr(ImitationTrainer, "run_epoch", interrupted)
        train(tmp_path / "broken", fails=True)
    assert "other settings" in train(tmp_path / "broken", "seed=1", fails=True)
    train(tmp_path / "broken")
    assert load(tmp_path / "broken/training.json")["kept"]["epoch"] > 1
    assert policy_checksum(tmp_path / "broken") == policy_checksum(tmp_path / "whole")
    assert "already holds a policy" in train(tmp_path / "whole", fails=True)


def test_held_out_buildings_teach_nothing(toy_root):
    data = build_training_data(DataSettings(held_out=1), toy_root)
    assert data.held_out_tasks
    assert not {task.building for task in data.held_out_tasks} & {
        task.building for task in data.demonstrations
    }


def test_a_mirror_swaps_left_and_right(toy_root):
    task = Task("t", "hall", "a", 0.0, Instruction("Turn right, and stop right by the left door"))
    assert mirror_task(task).instruction.text == "turn left, and stop right by the right door"
    world = build_training_data(DataSettings(held_out=1), toy_root).world
    assert world.start(task).candidate_views == (15,)
    assert MirroredWorld(world).start(task).candidate_views == (21,)


@pytest.mark.parametrize(
    ("config", "policy"),
    [
        ("r2r", "models/r2r-captions"),
        ("reverie", "models/reverie-captions"),
        ("demo", "vln_tta_ros/policies/demo"),
        ("indoor", "models/indoor"),
        ("indoor_v2", "models/indoor-v2"),
    ],
)
def test_the_committed_policies_were_trained_with_the_committed_configs(config, policy):
    recipe = build_recipe(options.flatten(read_yaml_mapping(ROOT / f"config/train_{config}.yaml")))
    stored = load(ROOT / policy / "training.json")["recipe"]
    assert {"mix": asdict(MixSettings())} | stored == asdict(recipe)
