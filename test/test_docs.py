import argparse
import json
import re
from xml.etree import ElementTree

import pytest

from sim_bridge.datasets.registry import DATASETS, find_reader
from sim_bridge.datasets.selection import BridgeSettings
from sim_bridge.robot.rig import RobotSpec
from support import ROOT, require_ros
from vln_tta_ros import __version__
from vln_tta_ros.adaptation.method_chain import built_in_methods
from vln_tta_ros.bench.faults.kinds import KINDS
from vln_tta_ros.cli.main import build_parser
from vln_tta_ros.configuration.settings import complete, method_fields, read_settings
from vln_tta_ros.core import limits, options
from vln_tta_ros.federated.plan import FROM_SCRATCH, METHODS, Plan

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("models/*/README.md")]


def page(name):
    return (ROOT / "docs" / name).read_text()


def anchors(path):
    titles = re.findall(r"^#+ (.+)", path.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_parse(path):
    text = path.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), anchor
    for command in re.findall(r"^\./run (?!test|exec)([^#\n]+)", text.replace("\\\n", ""), re.M):
        assert build_parser().parse_args(command.split()).run


def test_every_flag_is_documented():
    def flags(parser):
        for action in parser._actions:
            yield from action.option_strings
            if isinstance(action, argparse._SubParsersAction):
                yield from (flag for each in action.choices.values() for flag in flags(each))

    assert [
        flag for flag in set(flags(build_parser())) - {"-h"} if flag not in page("command.md")
    ] == []


def test_every_interface_and_launch_argument_is_documented():
    folders = ("msg", "srv", "action", "scripts")
    names = [path.stem for folder in folders for path in (ROOT / folder).iterdir()]
    names.remove("vln-tta")
    names += options.describe(BridgeSettings) | options.describe(RobotSpec)
    for launch in ROOT.glob("launch/*.xml"):
        names += (each.get("name") for each in ElementTree.parse(launch).iter("arg"))
    assert [name for name in names if f"`{name}`" not in page("ros.md")] == []


def test_the_nodes_names_and_types_are_as_documented():
    require_ros()
    from vln_tta_ros.nodes.common import topics
    from vln_tta_ros.nodes.navigator import markers
    from vln_tta_ros.nodes.pilot import display

    rows = re.findall(r"^\| `([\w/]+)` \| `(?:\w+/)?(\w+)` \|", page("ros.md"), re.M)
    documented = {row for row in rows if row[1][0].isupper() and row[1] != "DIR"}
    known = [*vars(topics).values(), *vars(display).values(), markers.MARKERS]
    found = {(each.name, each.kind.__name__) for each in known if isinstance(each, topics.Topic)}
    found |= {(topics.FOLLOW_INSTRUCTION, "FollowInstruction"), (topics.FEEDBACK, "Feedback")}
    found |= {(topics.TOUR, "Tour"), (topics.ERRAND, "Errand")}
    found |= {(topics.WHERE, "Where"), (topics.NAME_PLACE, "NamePlace")}
    found |= {(topics.RENAME_PLACE, "RenamePlace"), (topics.LIST_PLACES, "ListPlaces")}
    found |= {(topics.LIST_EPISODES, "ListEpisodes"), (topics.GET_EVIDENCE, "GetEvidence")}
    found |= {(name, "Trigger") for name in (topics.STOP, topics.PAUSE, topics.RESUME)}
    assert documented == found | {(topics.APPROVE, "SetBool")}


def test_every_page_is_in_the_readme_and_every_fault_on_its_page():
    readme = (ROOT / "README.md").read_text()
    assert [path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in readme] == []
    assert [kind for kind in KINDS if f"`{kind}`" not in page("troubleshooting.md")] == []


def test_the_input_limits_are_as_documented():
    for name, limit in vars(limits).items():
        assert not name.isupper() or f"| {limit:,} " in page("storage.md")


def test_the_jetson_preset_names_real_settings():
    assert complete(read_settings(ROOT / "config/jetson.yaml"))["light"] is True


def test_every_methods_settings_are_documented_with_their_defaults():
    rows = re.findall(r"^\| `(\w+\.\w+)` \| (\S+) \|", page("adaptation.md"), re.M)
    fields = method_fields(built_in_methods())
    documented = {name: json.loads(default) for name, default in rows}
    shared = {n.replace("study", "hindsight"): v for n, v in documented.items() if "study." in n}
    assert shared | documented == {name: field.default for name, field in fields.items()}


def test_the_benchmarks_limits_are_as_documented():
    for name in DATASETS:
        limits = find_reader(name).limits
        if limits.max_steps:
            row = rf"\| `{name}` \|.*\| {limits.max_tokens} \| {limits.max_steps} \|"
            assert re.search(row, page("benchmarks.md"))


def test_the_package_has_one_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__


def test_a_fleets_settings_and_methods_are_documented_with_their_defaults():
    text = page("fleet.md")
    rows = re.findall(r"^\| `(\w+)` \| (true|false|[\d.e-]+) \| ([^ |]*) ?\|", text, re.M)
    defaults = {name: field.default for name, field in options.describe(Plan).items()}
    documented = {name: json.loads(default) for name, default, _ in rows}
    assert documented | {"method": "fednasp", "seed": 0} == defaults
    assert {name: json.loads(other) for name, _, other in rows if other} == FROM_SCRATCH
    assert [name for name in METHODS if f"| `{name}` |" not in text] == []
