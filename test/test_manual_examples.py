"""The manual's examples run as it says, and the names that it calls stable exist."""

import importlib
import re
import shlex
import sys

import numpy as np
import pytest

from support import ROOT, load, require_ros
from support.manual import code_blocks, table_rows
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import Method
from vln_tta_ros.core.episode import EndReason, Episode, Instruction
from vln_tta_ros.perception.encoders.plugins import load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
from vln_tta_ros.policies.config import policy_folder
from vln_tta_ros.policies.folder import load_policy

EXTENDING = (ROOT / "docs/extending.md").read_text()
WALK_THROUGH = (ROOT / "docs/first-plug-in.md").read_text()


def quoted(text):
    return re.findall(r"`([\w.]+)`", text)


@pytest.fixture
def save_example(tmp_path, monkeypatch):
    """Saves a page's example of a class as a module, in a new working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    modules = []

    def save(page, class_name, module):
        [source] = [each for each in code_blocks(page, "python") if f"class {class_name}(" in each]
        (tmp_path / f"{module}.py").write_text(source)
        importlib.invalidate_caches()
        modules.append(module)

    yield save
    for module in modules:
        sys.modules.pop(module, None)


def test_the_method_stops_after_as_many_moves_as_its_setting_says(save_example, cli, tmp_path):
    save_example(EXTENDING, "Impatient", "my_package")

    def moves_with(*flags):
        cli("eval", "--dataset", "house", "--limit", 2, "--out", "out", *flags)
        records = load(tmp_path / "out/trajectories.json")
        return [len(record["trajectory"]) - 1 for record in records]

    assert min(moves_with("--adapt", "none")) > 2
    assert moves_with("--adapt", "my_package:Impatient", "--set", "impatient.moves=2") == [2, 2]


def test_the_view_encoder_sees_a_window_only_where_the_panorama_is_bright(save_example):
    save_example(EXTENDING, "Brightness", "my_package")
    encoder = load_encoder("my_package:Brightness", EncoderOptions(), "blip-captions")
    panorama = np.zeros((180, 360, 3), np.uint8)
    panorama[:, 220:320] = 255  # from 40 to 140 degrees clockwise of the centre

    views = encoder.encode(panorama, 0.0)

    views.check()
    assert views.captions[12:24] == ("a wall",) * 3 + ("a window",) + ("a wall",) * 8


def portable(output):
    """Return a command's output without its CPU times and its absolute paths."""
    output = re.sub(r"\d+ \|$", "ms |", output, flags=re.M)
    return re.sub(r"^Report: .*/runs/", "Report: runs/", output, flags=re.M)


@pytest.mark.slow
def test_the_walk_through_prints_what_the_page_shows(save_example, cli, tmp_path):
    [module] = re.findall(r"Save it as `(\w+)\.py`", WALK_THROUGH)
    save_example(WALK_THROUGH, "GiveUp", module)
    commands = code_blocks(WALK_THROUGH, "bash")
    outputs = code_blocks(WALK_THROUGH, "text")

    for command, shown in zip(commands, outputs, strict=True):
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        assert program == "./run"
        assert portable(cli(*arguments)) == portable(shown)

    assert (tmp_path / "runs/eval/report.html").is_file()
    assert portable((tmp_path / "runs/compare/comparison.md").read_text()) in portable(outputs[-1])
    # The page draws these two conclusions from its table.
    gains = load(tmp_path / "runs/compare/comparison.json")["methods"][f"{module}:GiveUp"]["gains"]
    assert gains["spl"]["low"] > 0
    assert gains["sr"]["low"] <= 0 < gains["sr"]["mean"]


@pytest.fixture(scope="module")
def instances():
    """One object of each stable class that gets members only when it is built."""
    branches = Branches(load_policy(policy_folder("demo")))
    return {
        Branches: branches,
        MemoryMethod: MemoryMethod(branches, None, 0, MemoryContext(None, None)),
        Episode: Episode("id", Instruction("Stop."), (), EndReason.STOPPED),
    }


STABLE_NAMES = {
    module.strip("`"): names for module, names in table_rows(EXTENDING, "What stays stable")
}


@pytest.mark.parametrize("module_name", STABLE_NAMES)
def test_every_stable_name_and_member_exists(module_name, instances):
    if module_name.startswith("nodes."):
        require_ros()
    module = importlib.import_module(f"vln_tta_ros.{module_name}")
    cell = STABLE_NAMES[module_name]

    checked = []
    for name, members in re.findall(r"`(\w+)`(?: \((.*?)\))?", cell):
        owner = getattr(module, name)
        if isinstance(owner, type):
            owner = instances.get(owner, owner)
        assert [member for member in quoted(members) if not hasattr(owner, member)] == []
        checked += [name, *quoted(members)]
    assert checked == quoted(cell)


def test_every_documented_hook_exists_and_runs_where_the_manual_says():
    rows = table_rows(EXTENDING, "A method")
    nodes = {hook: node for hooks, node, _ in rows for hook in quoted(hooks)}
    assert {"propose", "on_idle", "idle_progress"} <= nodes.keys()
    for hook, node in nodes.items():
        # Most hooks name their node in their docstrings.
        named = re.findall(r"\((navigator|adapter)\)", getattr(Method, hook).__doc__)
        assert named in ([], [node]), hook
