"""The public surface as lines of text. Run it at a release to add a file to test/released/."""

import argparse
import enum
import importlib
import inspect
import re
from pathlib import Path
from xml.etree import ElementTree

import vln_tta_ros
from sim_bridge.datasets.selection import BridgeSettings
from sim_bridge.nodes.robot import SimRobotSettings
from vln_tta_ros.cli.main import build_parser
from vln_tta_ros.core import options
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.runtime import settings
from vln_tta_ros.training import recipe

ROOT = Path(vln_tta_ros.__file__).parents[1]
DATA_MODULES = ("core.observation", "core.decision", "core.episode")


def surface(python_names):
    lines = [line for name in python_names for line in python_lines(name)]
    return {*lines, *flag_lines(build_parser(), "vln-tta"), *ros_lines(), *setting_lines()}


def documented_python_names():
    """Those in the table of docs/extending.md. 'Class: members' makes only these stable."""
    table = (ROOT / "docs/extending.md").read_text().partition("## What stays stable")[2]
    for module, cell in re.findall(r"^\| `([\w.]+)` \| (.+) \|$", table, re.M):
        for part in cell.split(";"):
            first, *rest = re.findall(r"`(\w+)`", part)
            members = [f"{first}.{name}" for name in rest] if ":" in part else [first, *rest]
            yield from (f"{module}:{name}" for name in members)
    for module in DATA_MODULES:
        found = importlib.import_module(f"vln_tta_ros.{module}")
        for name, value in vars(found).items():
            if getattr(value, "__module__", "") == found.__name__ and not name.startswith("_"):
                yield f"{module}:{name}"
    yield "core.observation:STOP"


def python_lines(name):
    module, _, path = name.partition(":")
    owner, _, member = path.partition(".")
    value = getattr(importlib.import_module(f"vln_tta_ros.{module}"), owner)
    if member and not hasattr(value, member):  # an attribute of instances
        assert re.search(rf"self\.{member}\b[^=\n]*=", inspect.getsource(value)), name
        value = None
    elif member:
        value = getattr(value, member)
    yield f"python {name}"
    if inspect.isfunction(value):
        yield from argument_lines(name, value)
    elif isinstance(value, enum.EnumMeta):
        yield from (f"member {name}.{each.name} = {each.value}" for each in value)
    elif inspect.isclass(value) and value.__module__.startswith("vln_tta_ros"):
        if not issubclass(value, Exception):
            yield from argument_lines(name, value)
        is_named_tuple = issubclass(value, tuple)
        for key, each in vars(value).items():
            if not key.startswith("_") and not is_named_tuple:
                yield f"member {name}.{key}"
                if inspect.isfunction(each):
                    yield from argument_lines(f"{name}.{key}", each)


def argument_lines(name, function):
    """A new optional argument at the end adds a line, and changes none."""
    arguments = inspect.signature(function).parameters.values()
    required = [each.name for each in arguments if each.default is each.empty]
    yield f"requires {name}({', '.join(required)})"
    for index, each in enumerate(arguments):
        if each.name not in required:
            position = "keyword" if each.kind is each.KEYWORD_ONLY else index
            yield f"accepts {name} {position} {each.name}"


def flag_lines(parser, command):
    yield f"command {command}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, each in action.choices.items():
                yield from flag_lines(each, f"{command} {name}")
        elif not isinstance(action, argparse._HelpAction):
            yield from (f"flag {command} {flag}" for flag in action.option_strings or [action.dest])


def ros_lines():
    """A message is one line, as any change to its fields breaks recorded bags."""
    for path in (each for kind in ("msg", "srv", "action") for each in (ROOT / kind).iterdir()):
        lines = (" ".join(line.partition("#")[0].split()) for line in path.read_text().splitlines())
        entries = list(filter(None, lines))
        yield f"fields {path.name}: {'; '.join(each for each in entries if '=' not in each)}"
        yield from (f"constant {path.name} {each}" for each in entries if "=" in each)
    yield from (f"executable {path.name}" for path in (ROOT / "scripts").iterdir())
    for path in ROOT.glob("launch/*.xml"):
        yield from (
            f"launch {path.name} {a.get('name')}" for a in ElementTree.parse(path).iter("arg")
        )
    # test_docs.py checks that these rows are the nodes' real names and types.
    page = (ROOT / "docs/ros.md").read_text()
    for name, kind in re.findall(r"^\| `([\w/~]+)` \| `(?:\w+/)?([A-Z][a-z]\w*)` \|", page, re.M):
        yield f"interface {name} {kind}"


def setting_lines():
    groups = {
        "node": settings.known_fields("eam") | settings.robot_fields(),
        "bridge": options.describe(BridgeSettings),
        "sim_robot": options.describe(SimRobotSettings),
        "fleet": options.describe(Plan),
        "training": {
            key: field
            for prefix, part in (recipe._POLICY | recipe._SPEAKER).items()
            for key, field in options.describe(part, prefix).items()
        },
    }
    for group, fields in groups.items():
        for key, field in fields.items():
            yield f"setting {group} {key} {type(field.default).__name__}"
            yield from (f"choice {group} {key} {each}" for each in field.metadata["choices"])


if __name__ == "__main__":
    print("\n".join(sorted(surface(documented_python_names()))))
