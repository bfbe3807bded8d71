import json
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest
import torch

from sim_bridge.evaluation.comparison import gains
from sim_bridge.features.views import CaptionFolder
from sim_bridge.simulator.world import TurnedViewSource
from support import R2R_POLICY, ROOT, load, require_ros
from vln_tta_ros.adaptation.method import CombinedLogits, Method
from vln_tta_ros.core.errors import InputError

OUTSIDE_PACKAGE = """
    from dataclasses import dataclass

    import torch

    from vln_tta_ros.adaptation.method import Method
    from vln_tta_ros.core.options import option
    from vln_tta_ros.policies.policy import Policy, PolicyOutput

    @dataclass(frozen=True)
    class Patience:
        moves: int = option(5, "Moves before it stops.")

    class Impatient(Method):
        Settings = Patience

        def propose(self, instruction, situation):
            return [] if len(situation.trail) >= self.settings.moves else None

    class Eastward(Policy):
        def __init__(self, config, tokenizer):
            super().__init__(config, tokenizer)
            self.zeal = torch.nn.Parameter(torch.tensor(5.0))

        def begin(self, instructions):
            return {"nothing": torch.zeros(len(instructions), 1)}

        def score(self, state, situations):
            seen = [each.observation for each in situations]
            rows = [[c.position[0] - o.pose.position[0] for c in o.candidates] + [0] for o in seen]
            east = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
            return PolicyOutput(self.zeal * east, state["nothing"], state["nothing"], east, state)

        def advance(self, pending, situations, actions):
            return pending

        def attention_sites(self):
            return []

        def parameter_groups(self):
            return self.groups_by_prefix((), (), ("zeal",))
"""
MAKE_POLICY = """
    import pathlib, outside
    from vln_tta_ros.policies.config import PolicyConfig
    from vln_tta_ros.policies.folder import save_policy
    from vln_tta_ros.policies.tokenizer import WordTokenizer

    config = PolicyConfig("eastward", "words", "blip-captions", 60, 9)
    tokenizer = WordTokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]"])
    save_policy(outside.Eastward(config, tokenizer), pathlib.Path("policy"))
"""
PROJECT = """
    [project]
    name = "outside"
    version = "1"
    entry-points."vln_tta_ros.methods".impatient = "outside:Impatient"
    entry-points."vln_tta_ros.policies".eastward = "outside:Eastward"
"""


@pytest.mark.slow
def test_an_installed_method_and_policy_run_through_eval_replay_and_compare(toy_root, tmp_path):
    require_ros()
    (source := tmp_path / "source").mkdir()
    (source / "outside.py").write_text(textwrap.dedent(OUTSIDE_PACKAGE))
    (source / "pyproject.toml").write_text(textwrap.dedent(PROJECT))
    paths = [tmp_path / "site", ROOT, os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    def python(*words):
        command = [sys.executable, *map(str, words)]
        subprocess.run(command, check=True, cwd=tmp_path, env=environment, timeout=300)

    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", "site", source)
    python("-c", textwrap.dedent(MAKE_POLICY))
    flags = ["--data", toy_root, "--policy", "policy", "--order", "file"]
    flags += ["--set", "impatient.moves=3", "--set", "eam.batch_size=2"]
    for verb, adapt, more in (
        ("eval", "impatient+eam+feedback", ()),
        ("replay", "outside:Impatient+eam+feedback", ()),
        ("compare", "outside:Impatient,impatient@impatient.moves=0", ("--orders", 1, "--jobs", 2)),
    ):
        python(ROOT / "scripts/vln-tta", verb, *flags, "--adapt", adapt, *more, "--out", verb)
    walked = load(tmp_path / "eval/trajectories.json")
    assert [place for place, *_ in walked[0]["trajectory"]] == list("abcd")
    assert walked == load(tmp_path / "replay/trajectories.json")
    runs = [load(tmp_path / verb / "metrics.json")["run"] for verb in ("eval", "replay")]
    assert runs[0]["last_weights_version"] == runs[1]["last_weights_version"] > 7
    assert "operator" in runs[0]["note"]
    methods = load(tmp_path / "compare/comparison.json")["methods"]
    assert [each["scores"]["tl"] for each in methods.values()] == [4, 3, 0]


def test_compare_walks_as_eval_does_and_repeats_no_finished_run(cli, data_root, tmp_path):
    flags = ["--data", data_root, "--policy", R2R_POLICY, "--buildings", "8194nk5LbLH"]
    flags += ["--once-per-route", "--set", "eam.learning_rate=1e-3", "--set", "eam.batch_size=2"]
    compare = ["compare", *flags, "--adapt", "eam+recall", "--orders", 2, "--out", tmp_path]
    table = cli(*compare)
    alone = ["--adapt", "eam+recall", "--order", "by-building", "--seed", 1]
    cli("eval", *flags, *alone, "--out", tmp_path / "eval")
    runs = [tmp_path / f"runs/eam%2Brecall/{seed}/trajectories.json" for seed in (0, 1)]
    assert load(runs[0]) != load(runs[1]) == load(tmp_path / "eval/trajectories.json")
    assert (
        len({each["instr_id"].split("_")[0] for each in load(runs[0])}) == len(load(runs[0])) == 15
    )
    frozen, adapted = load(tmp_path / "comparison.json")["methods"].values()
    difference = adapted["scores"]["sr"] - frozen["scores"]["sr"]
    assert adapted["gains"]["sr"]["mean"] == pytest.approx(difference)
    assert list(adapted["curve"]) == ["1-5", "6-10", "11-15"]
    assert all("<svg" in (tmp_path / name).read_text() for name in ("gains.svg", "curve.svg"))
    written = runs[0].stat().st_mtime_ns
    assert cli(*compare) == table and runs[0].stat().st_mtime_ns == written


class Spoiling(Method):
    uses_auxiliary = True

    def combine(self, frozen, auxiliary):
        return CombinedLogits(auxiliary, True)

    @torch.no_grad()
    def after_episode(self, episode, journal):
        for parameter in self.branches.adaptable.values():
            parameter.fill_(torch.nan)
        return True


@pytest.mark.slow
def test_compare_hands_weights_over_as_eval_does(cli, toy_root, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "spoiling", SimpleNamespace(Spoiling=Spoiling))
    flags = ["--data", toy_root, "--policy", R2R_POLICY, "--order", "file"]
    for setting in ("publish_every=3", "eam.batch_size=1", "eam.entropy_threshold=2"):
        flags += ["--set", setting]
    cli("eval", *flags, "--out", tmp_path / "eval")
    cli("compare", *flags, "--adapt", "eam", "--orders", 1, "--out", tmp_path)
    runs = [load(tmp_path / name / "metrics.json")["run"] for name in ("eval", "runs/eam/0")]
    assert runs[0]["last_weights_version"] == runs[1]["last_weights_version"] == 2
    cli("compare", *flags, "--adapt", "spoiling:Spoiling", "--orders", 1, "--out", tmp_path)
    spoilt = load(tmp_path / "comparison.json")["methods"]["spoiling:Spoiling"]
    assert spoilt["activity"]["rollbacks"] == 8


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Add --adapt"),
        (["--adapt", "eam,recal"], "Did you mean 'recall'"),
        (["--adapt", "eam@eam.robot=3"], "Did you mean 'eam.robots'"),
        (["--adapt", "json:JSONDecoder"], "is not a method"),
        (["--adapt", "nowhere:Method"], "cannot be loaded"),
        (["--adapt", "eam", "--buildings", "halls"], "Did you mean 'hall'"),
        (["--adapt", "eam", "--heading-error", 10], "multiple of 30"),
    ],
)
def test_a_bad_comparison_is_refused(cli, toy_root, tmp_path, flags, words):
    inputs = ["--data", toy_root, "--policy", R2R_POLICY, "--out", tmp_path]
    assert words in cli("compare", *inputs, *flags, fails=True)


def test_intervals_resample_whole_routes():
    def interval(route_of):
        own = {n: gains.Scored(route_of(n), n, {"sr": 100 * (n // 9 % 2)}) for n in range(900)}
        frozen = {n: each._replace(scores={"sr": 0}) for n, each in own.items()}
        found = gains.gain([(own, frozen)] * 3, "sr")
        assert (found.mean, found.episodes) == (50, 900)
        return found.high - found.low

    assert interval(lambda n: n) == pytest.approx(2 * 1.96 * 50 / 30, rel=0.1)
    assert interval(lambda n: n // 9) == pytest.approx(2 * 1.96 * 50 / 10, rel=0.1)


def test_navgpts_captions_and_a_turned_camera(tmp_path):
    texts = [f"down: d{n}\nmiddle: m{n}\ntop: t{n}" for n in range(8)]
    (tmp_path / "hall.json").write_text(json.dumps({"a": texts}))
    folder = CaptionFolder(tmp_path, ["hall"])
    captions = folder.look("hall", "a", 0.0).captions
    assert (captions[0], captions[15], captions[35]) == ("d0", "m2", "t7")
    assert TurnedViewSource(folder, 3).look("hall", "a", 0.0).captions[12] == "m2"
    (tmp_path / "hall.json").write_text(json.dumps({"a": texts[:7]}))
    with pytest.raises(InputError, match="7 headings"):
        CaptionFolder(tmp_path, ["hall"])
