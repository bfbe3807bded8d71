"""Give a running robot a request, and follow its decisions. Ctrl-C cancels."""

import argparse
import json
import sys

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.errands.sorting import RequestSorter
from vln_tta_ros.policies.config import policy_folder, read_config
from vln_tta_ros.requests.parsing import Kind, Request, key_words
from vln_tta_ros.storage.state import state_folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="+", metavar="TEXT")
    flags.add_robot(parser, wait=10)
    parser.add_argument(
        "--ask",
        action="store_true",
        help="choose between equally good places, even without a terminal",
    )
    dry = parser.add_argument_group("without a robot")
    dry.add_argument("--dry-run", action="store_true", help="only print the kind of request")
    dry.add_argument("--json", action="store_true", help="print that as JSON")
    dry.add_argument(
        "--policy", default="indoor", metavar="DIR", help="for its words (default: indoor)"
    )
    flags.add_state(dry)


def run(args: argparse.Namespace) -> None:
    text = " ".join(args.instruction)
    if args.dry_run:
        _dry_run(args, text)
        return
    if args.json:
        raise InputError("--json prints the kind of a request. Add --dry-run.")
    limits.check_instruction(text)
    running.require_ros()
    from vln_tta_ros.nodes.clients.say import say
    from vln_tta_ros.nodes.common.process import own_node

    with own_node("say", args.namespace) as node:
        say(node, text, args.wait, args.ask or sys.stdin.isatty())


def _dry_run(args: argparse.Namespace, text: str) -> None:
    read_config(policy := policy_folder(args.policy))
    sorter = RequestSorter(policy, flags.state(args) if args.state else state_folder(""))
    try:
        limits.check_instruction(text)
    except InputError as error:
        parts = [Request(Kind.REFUSED, "", str(error))]
    else:
        parts = sorter.sort(text)
    searched = (each.text for each in parts if each.kind in (Kind.GOAL, Kind.ROUTE))
    unknown = [word for own in searched for word in key_words(own) if word not in sorter.vocabulary]
    if args.json:
        rows = [{"kind": e.kind.value, "text": e.text, "subject": e.subject} for e in parts]
        print(json.dumps({"kind": parts[0].kind.value, "parts": rows, "unknown_words": unknown}))
        return
    for each in parts:
        print(flags.printable(f"{each.kind.value}: {each.subject or each.text}"))
    if unknown:
        print(f"Unknown words: {', '.join(unknown)}")
