"""Record a person's drive as the right way to follow an instruction. Ctrl-C discards it."""

import argparse
import select
import sys

from vln_tta_ros.cli import flags, robot_config
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core import limits, options
from vln_tta_ros.pilot.settings import PilotSettings


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="+", metavar="TEXT")
    robot_config.add_flags(parser, with_state=True)
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    limits.check_instruction(text := " ".join(args.instruction).strip())
    values, pilot = robot_config.checked_values(args), robot_config.values(args, "pilot")
    running.require_ros(for_pilot=True)
    from vln_tta_ros.navigator.demonstration_writer import DemonstrationWriter
    from vln_tta_ros.nodes.clients.teach import record_drive
    from vln_tta_ros.nodes.common.process import own_node
    from vln_tta_ros.storage import activity

    values["robot_name"] = values.get("robot_name") or args.namespace.strip("/")
    writer, settings = DemonstrationWriter(values), options.build(PilotSettings, pilot)
    with activity.busy(writer.state):
        with own_node("teach", args.namespace) as node:
            sim_time = robot_config.uses_sim_time(pilot)
            route = record_drive(node, settings, sim_time, args.wait, _has_input)
        sys.stdin.readline()
        print(f"Encoding {len(route)} panoramas.", flush=True)
        entry = writer.write(text, route)
    print(f"Episode {entry.number}, {entry.episode_id}, is taught, in {writer.state}.")


def _has_input() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])
