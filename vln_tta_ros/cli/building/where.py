"""List what the robot has seen that fits a description. Nothing moves."""

import argparse
import json
from collections.abc import Sequence

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import common
from vln_tta_ros.cli.matches import add_pictures_flag, match_line, match_rows
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch

Found = tuple[Sequence[PlaceMatch], Sequence[str], str]
"""The matches, the unknown words, and why there is no match."""


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_pictures_flag(parser)
    flags.add_robot(parser, wait=10)
    stored = parser.add_argument_group("to search a state folder, and not ask a running robot")
    stored.add_argument("--state", default="", metavar="DIR", help="the state_dir")
    stored.add_argument(
        "--building", default="", metavar="NAME", help="needed if there are several"
    )
    stored.add_argument(
        "--policy", metavar="DIR", help="for places without pictures (default: indoor-v2, or demo)"
    )


def run(args: argparse.Namespace) -> None:
    limits.check_instruction(text := " ".join(args.text))
    is_offline = args.state or args.building or args.policy
    matches, unknown, message = (_search_state if is_offline else _ask_robot)(args, text)
    rows = match_rows(matches, args.pictures)
    if args.json:
        print(json.dumps({"matches": rows, "unknown_words": list(unknown), "message": message}))
        return
    if unknown:
        print(f"Unknown words: {', '.join(unknown)}")
    if not matches:
        raise InputError(message)
    for row in rows:
        print(match_line(row))


def _ask_robot(args: argparse.Namespace, text: str) -> Found:
    found = common.ask_navigator(args, "Where", text=text)
    from vln_tta_ros.nodes.common.match_messages import read_match

    return list(map(read_match, found.matches)), found.unknown_words, found.message


def _search_state(args: argparse.Namespace, text: str) -> Found:
    from vln_tta_ros.core.feature_names import COLOURS
    from vln_tta_ros.language.parser import describe
    from vln_tta_ros.navigator.finder import Finder
    from vln_tta_ros.navigator.sight import Sight
    from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
    from vln_tta_ros.policies.config import policy_folder, read_config
    from vln_tta_ros.policies.folder import load_goal_scorer

    state = flags.state(args)
    building = common.one_building(state, args.building)
    finder = Finder(state, "", None, Sight(state, EncoderOptions(), pictures_mb=None))
    if not finder.has_sightings(building.name):
        folder = policy_folder(
            args.policy or ("demo" if building.encoders() == [COLOURS] else "indoor-v2")
        )
        finder = Finder(state, read_config(folder).view_encoder, load_goal_scorer(folder))
    found = finder.where(describe(text), building.name)
    return found.choices, found.unknown_words, found.message
