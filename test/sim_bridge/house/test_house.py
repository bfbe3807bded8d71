import pytest

from sim_bridge.house.splits import generate_split
from support import load


def test_the_demo_policy_needs_its_eyes_in_houses_that_it_never_saw(cli, tmp_path):
    def success(split):
        flags = ("--dataset", "house", "--split", split, "--adapt", "none", "--limit", 50)
        cli("eval", *flags, "--out", tmp_path)
        return load(tmp_path / "metrics.json")["sr"]

    assert success("val_unseen") >= 80
    assert success("val_unseen_blank") <= 50


@pytest.mark.parametrize("split", ["val_unseen", "demo"])
def test_no_house_is_one_of_trainings(split):
    def plans(name):
        return {
            tuple(graph.positions.values()) for graph in generate_split(name)[0].graphs.values()
        }

    assert not plans(split) & plans("train")


def test_the_seed_picks_the_demos_house():
    assert generate_split("demo", 1)[0].tasks == generate_split("demo", 1)[0].tasks
    assert generate_split("demo", 1)[0].tasks != generate_split("demo", 2)[0].tasks
