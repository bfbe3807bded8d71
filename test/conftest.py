import gc
import json
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest
import torch

from support import ROOT, skip_or_fail
from support.isolation import use_own_shared_memory

use_own_shared_memory()
torch.set_num_threads(1)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randint(20, 101))
os.environ["HF_HUB_OFFLINE"] = "1"
# The tests get a cache of their own, but keep the downloaded models.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))
os.environ.pop("VLN_TTA_DATA", None)
_MULTIPROCESS_TESTS = ("test_deployment", "test_faults", "test_replay")
_CAUSE_CHARACTERS = 600


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker, and mark the tests of nodes and of real data as slow.

    The files that start many processes share one worker.
    """
    for item in items:
        is_node_test = item.path.is_relative_to(ROOT / "test" / "nodes")
        is_multiprocess = is_node_test or item.path.stem in _MULTIPROCESS_TESTS
        group = "processes" if is_multiprocess else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
        if is_multiprocess or "shared" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Hide the imported modules from the garbage collector, whose pauses stall a simulated Nav2."""
    gc.freeze()


def pytest_unconfigure(config):
    """End with the cause of each failure, as the end of a CI log may be all that is kept.

    The first failure comes last, since it may have caused the others.
    """
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    reports = terminal.getreports("failed") + terminal.getreports("error") if terminal else []
    for report in reversed(reports):
        crash = getattr(report.longrepr, "reprcrash", report.longrepr)
        cause = " ".join(str(crash).removeprefix(f"{ROOT}/").split())
        terminal.write_line(f"FAILED {report.head_line}: {cause[:_CAUSE_CHARACTERS]}")


@pytest.fixture(scope="session", autouse=True)
def _own_ros_home(tmp_path_factory):
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros_home"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        skip_or_fail("needs the Matterport-derived data in ../shared, which cannot ship")
    return folder


@pytest.fixture(scope="session")
def data_root(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name in ("benchmarks", "captions", "floors", "golden", "golden-more", "robot"):
        with tarfile.open(shared / "data" / f"{name}.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(root)
    return root


@pytest.fixture(scope="session")
def golden(data_root):
    return data_root / "golden"


@pytest.fixture(scope="session")
def siglip(shared):
    from vln_tta_ros.core.errors import InputError
    from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint

    try:
        return SiglipCheckpoint()
    except InputError:
        pytest.skip("needs google/siglip-base-patch16-224, which ./run test downloads where it can")


@pytest.fixture
def cli(capsys):
    """Runs vln-tta in this process. Returns its output, or its error if it `fails`."""
    from vln_tta_ros.cli.main import main

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(each) for each in arguments])
        output, errors = capsys.readouterr()
        assert bool(status) == fails, errors
        return errors if fails else output

    return run


@pytest.fixture
def toy_root(tmp_path) -> Path:
    """A data root of our own: two buildings of five viewpoints, 2 m apart along +x."""
    root = tmp_path / "data root"
    for folder in ("connectivity", "R2R", "captions/langnav"):
        (root / folder).mkdir(parents=True)
    places, records = list("abcde"), []
    for building in ("hall", "shed"):
        graph = [
            {
                "image_id": place,
                "included": True,
                "pose": [1, 0, 0, 2.0 * i, 0, 1, 0, 0, 0, 0, 1, 1.5, 0, 0, 0, 1],
                "unobstructed": [abs(i - j) == 1 for j in range(len(places))],
            }
            for i, place in enumerate(places)
        ]
        (root / f"connectivity/{building}_connectivity.json").write_text(json.dumps(graph))
        views = {str(view): {"global_cap": "a hallway with a door"} for view in range(36)}
        captions = json.dumps(dict.fromkeys(places, views))
        (root / f"captions/langnav/{building}.json").write_text(captions)
        for path in (places[:4], places[:1:-1]):
            texts = [f"Walk {len(path)} steps down the hallway.", "Go to the door and stop."]
            record = {"scan": building, "path": path, "heading": 1.0, "instructions": texts}
            records.append({"path_id": len(records), **record})
    for split in ("train", "val_unseen"):
        (root / f"R2R/R2R_{split}.json").write_text(json.dumps(records))
    return root


@pytest.fixture(scope="session")
def _taught(tmp_path_factory):
    from support.fleet import teach_robots

    return teach_robots(tmp_path_factory.mktemp("taught"))


@pytest.fixture
def robots(_taught, tmp_path):
    """Three state folders, each with five routes taught in a house of its own."""
    return [shutil.copytree(state, tmp_path / state.name) for state in _taught]


@pytest.fixture
def toy_benchmarks(toy_root, cli):
    """The toy data root with every benchmark and every kind of features."""
    from support.toy_benchmarks import add_benchmarks

    add_benchmarks(toy_root)
    cli("data", "derive", "--data", toy_root, "--dataset", "r4r", "r2r-last", "r2r-back", "objects")
    return toy_root
