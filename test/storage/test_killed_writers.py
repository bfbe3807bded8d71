"""The temporary files that a killed navigator leaves are removed by the next one."""

from types import SimpleNamespace

from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.weights import WeightStore


def test_a_half_written_episode_counter_is_removed(tmp_path):
    (tmp_path / "..episodes.123.partial").write_text("7")
    Journal(tmp_path).prepare()
    assert not list(tmp_path.rglob(".*.partial"))


def test_a_navigator_removes_its_own_half_written_state_and_not_the_adapters(tmp_path):
    store = WeightStore(tmp_path, "colours")
    base = SimpleNamespace(checksum="base", policy_checksum="policy")
    store.write_navigator_state("robot", base, {}, {})
    [own] = store.folder.glob("navigator-*")
    adapters = store.folder / ".manifest.json.456.partial"
    adapters.touch()
    own.with_name(f".{own.name}.123.partial").touch()
    store.write_navigator_state("robot", base, {}, {})
    assert list(store.folder.glob(".*.partial")) == [adapters]
