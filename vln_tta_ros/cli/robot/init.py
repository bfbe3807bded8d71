"""Write a robot's config from its live topics and Nav2's parameters, and check it."""

import argparse
import getpass
import os
import shlex
import shutil
import sys
from pathlib import Path

from vln_tta_ros.cli import flags, robot_config
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.cli.robot import doctor
from vln_tta_ros.configuration import settings
from vln_tta_ros.configuration.robot_setup import nav2, systemd
from vln_tta_ros.configuration.robot_setup.draft import Draft, Question
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.pilot.settings import names
from vln_tta_ros.storage import files


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=flags.path, default="robot.yaml", metavar="FILE", help="default: robot.yaml"
    )
    parser.add_argument(
        "--nav2-params",
        type=flags.path,
        action="append",
        default=[],
        metavar="FILE",
        help="Nav2's params_file, in place of its running nodes; may be repeated",
    )
    parser.add_argument(
        "--systemd",
        type=flags.path,
        metavar="FILE",
        help="also write a unit that starts the nodes at boot; a config that exists is kept",
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    flags.add_set(parser, "camera_topic=front/image_raw")
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    keeps_config = _check_outputs(args)
    running.require_ros(for_pilot=True)
    if keeps_config:
        print(f"{args.out} exists, and is kept.")
    else:
        draft = _draft(args)
        _write(args.out, draft.text())
        print(f"Wrote {args.out}:\n\n{draft.text()}")
        for warning in draft.warnings:
            print(f"Note: {warning}")
    if args.systemd:
        _write_unit(args)
    _check(args)
    print(f"\nThe robot is ready. Start it with:\n{_start_command(args)}")


def _check_outputs(args: argparse.Namespace) -> bool:
    """Refuse to lose a file, before anything is asked. Return whether the config is kept."""
    outputs = [args.out, args.systemd] if args.systemd else [args.out]
    if args.systemd and args.systemd.suffix != ".service":
        raise InputError(f"{args.systemd}: is no unit's name. Use one such as vln-tta.service.")
    resolved = [path.resolve() for path in (*outputs, *set(args.nav2_params))]
    for path in outputs:
        if path.is_dir() or resolved.count(path.resolve()) > 1:
            raise InputError(f"{path}: is a folder, or is named twice. Choose another file.")
    if args.force:
        return False
    keeps_config = args.out.exists() and args.systemd and not (args.set or args.nav2_params)
    for path in outputs[1:] if keeps_config else outputs:
        if path.exists():
            raise InputError(f"{path}: exists. Choose another file, or add --force to replace it.")
    return bool(keeps_config)


def _draft(args: argparse.Namespace) -> Draft:
    from vln_tta_ros.configuration.robot_setup import choices
    from vln_tta_ros.nodes.clients.surveyor import Surveyor
    from vln_tta_ros.nodes.common.process import own_node

    given = _given(args)
    of_nav2: nav2.NodeParameters = {}
    for path in args.nav2_params:
        for name, values in nav2.read_file(path, args.namespace).items():
            of_nav2[name] = of_nav2.get(name, {}) | values
    with own_node("init", args.namespace) as node:
        print(f"Listening to the robot in {node.get_namespace()}. Nothing moves.", flush=True)
        surveyor = Surveyor(node, args.wait)
        cameras = names(str(given.get("camera_topic", "")))
        survey = surveyor.survey(cameras, str(given.get("tf_topic", "")))
        of_nav2 |= surveyor.nav2_parameters(known=of_nav2)
    draft = Draft(given, _ask)
    choices.fill(draft, survey, nav2.Nav2Parameters(of_nav2))
    return draft


def _given(args: argparse.Namespace) -> dict[str, object]:
    """Return the values of --set, checked, and with their types."""
    given = flags.assignments(args.set)
    fields = robot_config.node_fields()
    if any("." in key for key in given):
        fields |= settings.known_fields(str(given.get("adapt", "none")))
    options.refuse_unknown("setting", given, fields)
    return {key: options.convert(key, text, fields[key]) for key, text in given.items()}


def _ask(question: Question) -> str:
    if not sys.stdin.isatty():
        return _unattended(question)
    by_number = {str(number): value for number, value in enumerate(question.choices, 1)}
    print(question.text)
    for number, value in by_number.items():
        about = question.choices[value]
        print(f"  {number}. {value}{f' ({about})' if about else ''}")
    prompt = f"[{question.default}] " if question.default else f"[1-{len(by_number)}] "
    while True:
        try:
            answer = input(prompt).strip() or question.default
        except EOFError as error:
            raise RunError("The question has had no answer, so nothing is written.") from error
        answer = by_number.get(answer, answer)
        if answer in question.choices or (not question.choices and _suits(question, answer)):
            return answer


def _suits(question: Question, answer: str) -> bool:
    try:
        options.convert(question.setting, answer, robot_config.node_fields()[question.setting])
    except InputError as error:
        print(error)
        return False
    return True


def _unattended(question: Question) -> str:
    remedy = f"--set {question.setting}="
    if question.default:
        print(f"{question.text} Taking {question.default}. For another, add {remedy}VALUE.")
        return question.default
    choices = " or ".join(f"{remedy}{value}" for value in question.choices)
    raise RunError(f"{question.text} Run this in a terminal, or add {choices}.")


def _write_unit(args: argparse.Namespace) -> None:
    user = getpass.getuser()
    _write(
        args.systemd, systemd.unit_text(args.out, args.namespace, user, sys.executable, os.environ)
    )
    print(f"Wrote {args.systemd}.")
    if not shutil.which("ros2"):
        print("Note: The unit needs the command ros2. Source your ROS, and write it again.")


def _check(args: argparse.Namespace) -> None:
    """Run the doctor. If it fails, the config stays, so it is the doctor that must run again."""
    own = argparse.Namespace(config=args.out, set=[], namespace=args.namespace, wait=args.wait)
    failures = doctor.count_failures(own)
    if failures:
        again = ["vln-tta", "doctor", "--config", str(args.out), "--namespace", args.namespace]
        raise RunError(
            f"{failures} of the checks of {args.out} failed. Fix the first, and run: "
            f"{shlex.join(again)}"
        )


def _start_command(args: argparse.Namespace) -> str:
    if args.systemd:
        install = ["sudo", "cp", str(args.systemd), "/etc/systemd/system/"]
        enable = ["sudo", "systemctl", "enable", "--now", args.systemd.name]
        return f"  {shlex.join(install)}\n  {shlex.join(enable)}"
    words = ["ros2", "launch", "vln_tta_ros", "robot.launch.xml", f"config:={args.out}"]
    if args.namespace.strip("/"):
        words.append(f"namespace:={args.namespace}")
    return f"  {shlex.join(words)}"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomically(path.resolve(), text.encode())
