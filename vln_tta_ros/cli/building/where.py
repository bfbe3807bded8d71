"""List the remembered places that fit a description. Nothing moves."""

import argparse
import json
import math
from collections.abc import Sequence
from typing import Any

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import common
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError

_FIELDS = ("place", "name", "x", "y", "yaw", "score")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parser.add_argument("--json", action="store_true", help="print JSON")
    flags.add_robot(parser, wait=10)
    stored = parser.add_argument_group("to search a state folder, and not ask a running robot")
    stored.add_argument("--state", default="", metavar="DIR", help="the state_dir")
    stored.add_argument(
        "--building", default="", metavar="NAME", help="needed if there are several"
    )
    stored.add_argument("--policy", metavar="DIR", help="default: indoor, or demo for its house")


def run(args: argparse.Namespace) -> None:
    limits.check_instruction(text := " ".join(args.text))
    is_offline = args.state or args.building or args.policy
    matches, unknown, message = (_search_state if is_offline else _ask_robot)(args, text)
    if args.json:
        rows = [{field: getattr(each, field) for field in _FIELDS} for each in matches]
        print(json.dumps({"matches": rows, "unknown_words": list(unknown), "message": message}))
        return
    if unknown:
        print(f"Unknown words: {', '.join(unknown)}")
    if not matches:
        raise InputError(message)
    for each in matches:
        pose = f"({each.x:.1f}, {each.y:.1f}), facing {math.degrees(each.yaw):.0f} degrees"
        print(flags.printable(f"{each.score:4.0%}  {pose}  {each.name or each.place}"))


def _ask_robot(args: argparse.Namespace, text: str) -> tuple[Sequence[Any], Sequence[str], str]:
    found = common.ask_navigator(args, "Where", text=text)
    return found.matches, found.unknown_words, found.message


def _search_state(args: argparse.Namespace, text: str) -> tuple[Sequence[Any], Sequence[str], str]:
    from vln_tta_ros.core.feature_names import COLOURS
    from vln_tta_ros.language.parser import describe
    from vln_tta_ros.navigator.finder import Finder
    from vln_tta_ros.policies.config import policy_folder, read_config
    from vln_tta_ros.policies.folder import load_goal_scorer

    state = flags.state(args)
    building = common.one_building(state, args.building)
    usual = "demo" if building.encoders() == [COLOURS] else "indoor"
    folder = policy_folder(args.policy or usual)
    finder = Finder(
        state, read_config(folder).view_encoder, load_goal_scorer(folder), _embed_phrase
    )
    found = finder.where(describe(text), building.name)
    return found.choices, found.unknown_words, found.message


def _embed_phrase(text: str) -> Any:
    """Called only for places that a camera has seen, whose robot has the model already."""
    from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint

    return SiglipCheckpoint().embed_texts([text])[0].numpy()
