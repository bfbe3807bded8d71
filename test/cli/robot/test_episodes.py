import json

import pytest

from support import load
from support.episodes import assert_same_episode, follow, quick_settings
from vln_tta_ros.console.tracks import Tracks
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage.episodes.bag import read_bag
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture
def walked(tmp_path):
    agent = Agent(quick_settings(tmp_path / "state", adapt="none"))
    return [follow(agent, number) for number in range(3)]


@pytest.fixture
def episodes(cli, tmp_path):
    return lambda *flags, fails=False: cli(
        "episodes", *flags, "--state", tmp_path / "state", fails=fails
    )


def test_list_shows_damaged_episodes_too(episodes, walked, tmp_path):
    next(Journal(tmp_path / "state").entries()[1].path.glob("*.mcap")).unlink()
    rows = json.loads(episodes("list", "--json"))
    assert [row["id"] for row in rows] == [episode.id for episode in walked]
    assert [row["ending"] for row in rows] == ["stopped", "unreadable", "stopped"]
    assert walked[0].instruction.text in episodes("list")


def test_export_gives_bags_or_json_and_overwrites_nothing(episodes, walked, tmp_path):
    episodes("export", walked[1].id, "--out", tmp_path / "out")
    [path] = (tmp_path / "out").iterdir()
    assert_same_episode(read_bag(path), walked[1])
    assert "exists already" in episodes("export", "--out", tmp_path / "out", fails=True)
    episodes("export", "--format", "json", "--out", tmp_path / "json")
    exported = [load(path) for path in sorted((tmp_path / "json").iterdir())]
    assert [len(each["steps"]) for each in exported] == [len(each.steps) for each in walked]


def test_delete_removes_only_what_is_named(episodes, walked, tmp_path):
    (folder := tmp_path / "state" / "console").mkdir()
    tracks = Tracks(folder)
    tracks.add({each.id: [(0, 0), (1, 1)] for each in walked})
    assert "Nothing was deleted" in episodes("delete", fails=True)
    assert "no episode 'nine'" in episodes("delete", "1", "nine", fails=True)
    episodes("delete", "2")
    assert [row["number"] for row in json.loads(episodes("list", "--json"))] == [1, 3]
    assert list(tracks.read()) == [walked[0].id, walked[2].id]
    episodes("delete", "--all")
    assert episodes("list", "--json") == "[]\n"
