import numpy as np
import pytest

from support import edit_json
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.storage.weights import Manifest, WeightStore, kept_episodes


@pytest.fixture
def store(tmp_path):
    store = WeightStore(tmp_path, "encoder")
    store.lock()
    yield store
    store.unlock()


def write(store, value):
    return store.write_weights({"w": np.full(3, value, np.float32)}, "policy", after=0)


def test_old_versions_go_but_the_committed_one_stays(store, tmp_path):
    first = write(store, 1)
    store.commit(Manifest(first, cursor=7, kept_episodes=["a"]), {"m": np.ones(2)})
    assert [write(store, value).version for value in range(2, 9)] == list(range(2, 9))
    assert len(list(store.folder.glob("weights-*"))) == 4
    manifest = store.manifest()
    assert (manifest.weights, manifest.cursor) == (first, 7)
    assert store.read_weights(first)["w"].tolist() == [1, 1, 1]
    assert store.read_tensors(manifest)["m"].tolist() == [1, 1]
    assert kept_episodes(tmp_path) == {"a"}


def test_a_changed_file_is_refused(store):
    weights = write(store, 1)
    [path] = store.folder.glob("weights-*")
    path.write_bytes(path.read_bytes()[:-1] + b"\0")
    with pytest.raises(InputError, match="checksum differs"):
        store.read_weights(weights)


def test_a_second_adapter_is_refused(store, tmp_path):
    with pytest.raises(RunError, match="another adapter"):
        WeightStore(tmp_path, "encoder").lock()


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 2}, "Upgrade"), ({"weights": None}, "damaged")]
)
def test_a_bad_manifest_is_named(store, change, message):
    store.commit(Manifest(write(store, 1)), {})
    edit_json(store.folder / "manifest.json", lambda stored: stored.update(change))
    with pytest.raises(InputError, match=f"manifest.json.*{message}"):
        store.manifest()
