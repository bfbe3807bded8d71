"""Serve the operator's web page for a running robot, or pair, list and revoke its browsers."""

import argparse
import re
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError

if TYPE_CHECKING:
    from vln_tta_ros.console.pairing import Browser

_FLAGS = {
    "host": ("ADDRESS", "to listen on; 0.0.0.0 admits phones, over TLS (default: 127.0.0.1)"),
    "port": ("N", "0 takes any free one (default: 8080)"),
    "names": ("NAMES", "further host names that browsers may use, with commas between"),
    "url": ("URL", "the public https address, behind a proxy that ends TLS"),
    "certificate": ("FILE", "a PEM certificate, in place of the one that the console makes"),
    "key": ("FILE", "its private key, if that is in another file"),
}
# A User-Agent also names the browsers and systems that its own descends from, so order matters.
_BROWSERS = {
    "Edg": "Edge",
    "Firefox|FxiOS": "Firefox",
    "Chrome|CriOS": "Chrome",
    "Safari": "Safari",
}
_SYSTEMS = ("Android", "iPhone", "iPad", "Windows", "Mac", "Linux")


def add_server_flags(parser: argparse.ArgumentParser) -> None:
    for name, (kind, about) in _FLAGS.items():
        parser.add_argument(f"--{name}", metavar=kind, help=about)


def server_values(args: argparse.Namespace) -> dict[str, object]:
    given = {f"console_{name}": getattr(args, name) for name in _FLAGS}
    return {name: value for name, value in given.items() if value is not None}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_server_flags(parser)
    parser.add_argument("--map", default="", metavar="MAP.yaml", help="in place of the topic map")
    parser.add_argument("--namespace", default="/", metavar="NAME", help="the robot's (default: /)")
    flags.add_state(parser)
    instead = parser.add_argument_group("instead of serving").add_mutually_exclusive_group()
    instead.add_argument(
        "--pair", action="store_true", help="print a new pairing link for the running console"
    )
    instead.add_argument("--browsers", action="store_true", help="list the paired browsers")
    instead.add_argument("--revoke", metavar="ID", help="unpair one of them, or all")


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.console.pairing import Pairing

    values = server_values(args) | {"map_file": args.map, "state_dir": args.state}
    settings = options.build(ConsoleSettings, values)
    if not (args.pair or args.browsers or args.revoke is not None):
        _serve(settings, args.namespace)
        return
    if server_values(args) or args.map:
        raise InputError("--pair, --browsers and --revoke start no console. Give only --state.")
    if not settings.folder.is_dir():
        raise InputError(f"{settings.folder.parent}: no console has used it. Check --state.")
    pairing = Pairing(settings.make_folder())
    if args.pair:
        _print_links(settings)
    elif args.browsers:
        print("\n".join(map(_describe, pairing.browsers())) or "No browser is paired.")
    else:
        count = pairing.revoke(args.revoke)
        print(f"Browsers revoked: {count}. Earlier pairing links no longer work.")


def _serve(settings: ConsoleSettings, namespace: str) -> None:
    running.require_ros()
    from vln_tta_ros.nodes.common.process import own_node
    from vln_tta_ros.nodes.console.node import serve

    failed = threading.Event()
    with own_node("console", namespace, failed) as node, suppress(KeyboardInterrupt):
        serve(node, settings, failed)


def _print_links(settings: ConsoleSettings) -> None:
    from vln_tta_ros.console.address import announcement, running_consoles
    from vln_tta_ros.console.pairing import Pairing

    addresses = running_consoles(settings.folder)
    if not addresses:
        raise InputError(
            f"{settings.folder.parent}: no running console uses it. Start one, or check --state."
        )
    token = Pairing(settings.folder).new_token()
    print("\n\n".join(announcement(settings, address, token) for address in addresses))


def _describe(browser: "Browser") -> str:
    agent = browser.user_agent
    program = next(
        (name for mark, name in _BROWSERS.items() if re.search(mark, agent)), "A browser"
    )
    system = next((name for name in _SYSTEMS if name in agent), "another system")
    date = time.strftime("%Y-%m-%d %H:%M", time.localtime(browser.paired))
    return f"{browser.id}  paired {date}  {program} on {system}, from {browser.address}"
