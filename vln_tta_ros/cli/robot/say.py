"""Give a running robot a request, and follow its decisions. Ctrl-C cancels."""

import argparse
import json
import sys
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.plan import Intent, Plan
from vln_tta_ros.policies.config import VOCABULARY_FILE, policy_folder, read_config
from vln_tta_ros.storage import files
from vln_tta_ros.storage.state import state_folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="+", metavar="TEXT")
    flags.add_robot(parser, wait=10)
    parser.add_argument(
        "--ask",
        action="store_true",
        help="answer the robot's questions from standard input, even without a terminal",
    )
    dry = parser.add_argument_group("without a robot")
    dry.add_argument("--dry-run", action="store_true", help="only print how the request is read")
    dry.add_argument("--json", action="store_true", help="print that as JSON")
    dry.add_argument(
        "--policy", default="indoor-v2", metavar="DIR", help="for its words (default: indoor-v2)"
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
    from vln_tta_ros.navigator.dialogue import parse_with_names

    vocabulary = _vocabulary(policy_folder(args.policy))
    state = flags.state(args) if args.state else state_folder("")
    try:
        limits.check_instruction(text)
    except InputError as error:
        plan = Plan("", Intent.REFUSED, message=str(error))
    else:
        plan = parse_with_names(text, state)
    # A search by sight takes any words.
    descriptions = [e.description for e in plan.steps if e.description and e.task == "route"]
    unknown = [word for each in descriptions for word in each.key_words if word not in vocabulary]
    parts = _parts(plan)
    if args.json:
        printed = {"kind": plan.kind, "parts": parts, "unknown_words": unknown}
        print(json.dumps(printed | {"message": plan.message, "repeats": plan.repeats}))
        return
    if plan.intent is Intent.CONFIRM:
        print(flags.printable(f"confirm: {plan.message}"))
    for part in parts:
        print(flags.printable(f"{part['kind']}: {part['subject'] or part['text']}"))
    if plan.repeats:
        print("These steps repeat until the robot is stopped.")
    if unknown:
        print(f"Unknown words: {', '.join(unknown)}")


def _parts(plan: Plan) -> list[dict[str, str]]:
    """Return an entry for each step, or one for a request that has no steps."""
    if plan.steps:
        return [{"kind": e.kind, "text": e.text, "subject": e.subject} for e in plan.steps]
    subject = plan.question.subject if plan.question else plan.message
    return [{"kind": plan.kind, "text": plan.text, "subject": subject}]


def _vocabulary(policy: Path) -> set[str]:
    """Return the words that a policy knows."""
    read_config(policy)  # names a folder that holds no policy
    path = policy / VOCABULARY_FILE
    return set(files.read_text(path).split()) if path.exists() else set()
