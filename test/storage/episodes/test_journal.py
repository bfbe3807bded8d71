import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from support.episodes import assert_same_episode, failing_at, follow, quick_settings
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import SeenObject, ViewFeatures
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage.episodes import bag
from vln_tta_ros.storage.episodes.journal import LABEL_FILE, Journal


@pytest.fixture(scope="module")
def episode(tmp_path_factory):
    agent = Agent(quick_settings(tmp_path_factory.mktemp("state")))
    return follow(agent, kind=failing_at(2, Outcome.BLOCKED))


def test_an_episode_reads_back_exactly(episode, tmp_path):
    assert_same_episode(Journal(tmp_path).append(episode).read(), episode)


def test_objects_captions_and_limits_read_back(episode, tmp_path):
    labelled = SeenObject("7", 0.5, -0.5, (1.0, 2.0, 3.0, 4.0), "vase")
    objects = labelled, replace(labelled, id="8", label="", vector=np.ones(3, np.float32))
    views = ViewFeatures("blip-captions", captions=("ein Flur, eine Tür",) * 36)
    step = episode.steps[0]
    step = replace(step, observation=replace(step.observation, objects=objects, views=views))
    changed = replace(episode, steps=(step,), instruction=Instruction("go", (101, 102), 250, 20))
    assert_same_episode(Journal(tmp_path).append(changed).read(), changed)


def test_steps_keep_their_order_when_the_clock_jumps_back(episode, tmp_path):
    steps = tuple(replace(step, decided_ns=1000 - i) for i, step in enumerate(episode.steps))
    assert_same_episode(
        Journal(tmp_path).append(replace(episode, steps=steps)).read(),
        replace(episode, steps=steps),
    )


def test_the_rosbags_reader_opens_a_bag_with_no_help(episode, tmp_path):
    path = Journal(tmp_path).append(episode).path
    with AnyReader([path]) as reader:
        messages = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    assert [step.executed for step in messages[:-1]] == [step.executed for step in episode.steps]
    assert messages[-1].instruction == episode.instruction.text
    assert sorted(file.suffix for file in path.iterdir()) == [".mcap", ".yaml"]


def test_numbers_are_never_used_twice(episode, tmp_path):
    journal = Journal(tmp_path)
    journal.delete(journal.append(episode))
    assert journal.append(episode).number == 2


def test_writers_can_share_a_journal(episode, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Journal(tmp_path).append(replace(episode, id=f"e{n}")), range(12)))
    entries = Journal(tmp_path).entries()
    assert [entry.number for entry in entries] == list(range(1, 13))
    assert {entry.read().id for entry in entries} == {f"e{n}" for n in range(12)}


def test_a_failed_write_leaves_no_entry(episode, tmp_path, monkeypatch):
    def write_half(folder, episode):
        folder.mkdir()
        raise OSError("disk full")

    monkeypatch.setattr(bag, "write_bag", write_half)
    with pytest.raises(OSError, match="disk full"):
        Journal(tmp_path).append(episode)
    assert Journal(tmp_path).entries() == []


def test_ids_stay_inside_the_journal(episode, tmp_path):
    journal = Journal(tmp_path / "state")
    journal.append(replace(episode, id="../../up", encoder=".."))
    [entry] = journal.entries("..")
    assert entry.episode_id == entry.read().id == "../../up"
    assert entry.path.resolve().parents[1] == tmp_path / "state" / "journal"


def test_the_cap_drops_the_oldest_that_are_neither_kept_nor_labelled(episode, tmp_path):
    journal = Journal(tmp_path)
    entries = [journal.append(replace(episode, id=f"e{n}")) for n in range(6)]
    (entries[0].path / LABEL_FILE).touch()
    assert journal.trim(int(4.5 * entries[0].size()), lambda: {"e2"})
    assert [entry.episode_id for entry in journal.entries()] == ["e0", "e2", "e4", "e5"]
    assert not journal.trim(0, lambda: {"e2"})
    assert [entry.episode_id for entry in journal.entries()] == ["e0", "e2", "e5"]


def test_a_truncated_bag_is_named(episode, tmp_path):
    entry = Journal(tmp_path).append(episode)
    [data] = entry.path.glob("*.mcap")
    data.write_bytes(data.read_bytes()[:-500])
    with pytest.raises(InputError, match=f"{entry.path.name}: not a whole episode bag"):
        entry.read()


def test_a_newer_format_is_refused(episode, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(bag, "FORMAT_VERSION", 99)
        entry = Journal(tmp_path).append(episode)
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        entry.read()


def test_a_bag_opens_under_another_name(episode, tmp_path):
    shutil.copytree(Journal(tmp_path).append(episode).path, tmp_path / "copy")
    assert_same_episode(bag.read_bag(tmp_path / "copy"), episode)
