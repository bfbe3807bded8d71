"""Check topics, QoS, frames, clocks, device and policy, and name each remedy."""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from vln_tta_ros.cli import flags, robot_config
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.configuration.parameter_file import NODES, shipped_robot_config
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.navigator.checks import Check, CheckWarning, local_checks
from vln_tta_ros.pilot.settings import PilotSettings


def add_flags(parser: argparse.ArgumentParser) -> None:
    robot_config.add_flags(parser, with_state=False)
    flags.add_robot(parser, wait=5)


def run(args: argparse.Namespace) -> None:
    failures = count_failures(args)
    if failures:
        raise RunError(f"{failures} of the checks failed. Fix the first, and run this again.")


def count_failures(args: argparse.Namespace) -> int:
    """Run and print every check."""
    compares_nodes = args.config is not None
    args.config = args.config or shipped_robot_config()  # as for the launch file
    pilot, navigator = (robot_config.values(args, node) for node in ("pilot", "navigator"))
    robot_checks = _robot_checks(args, pilot, compares_nodes)
    checks = chain([("settings", lambda: _settings(args))], robot_checks)
    return _report(chain(checks, local_checks(navigator)))


def _settings(args: argparse.Namespace) -> str:
    robot_config.check(args)
    robot_config.require_section(args)
    return "All names are known."


def _robot_checks(
    args: argparse.Namespace, values: Mapping[str, object], compares_nodes: bool
) -> Iterator[tuple[str, Check]]:
    try:
        running.require_ros(for_pilot=True)
    except RunError as error:
        yield "ROS", partial(_fail, error)
        return
    from vln_tta_ros.nodes.clients import running_parameters
    from vln_tta_ros.nodes.clients.doctor import Doctor
    from vln_tta_ros.nodes.common.process import own_node

    pilot, sim_time = options.build(PilotSettings, values), robot_config.uses_sim_time(values)
    with own_node("doctor", args.namespace) as node:
        yield from Doctor(node, pilot, sim_time, args.wait).checks()
        for name in NODES if compares_nodes else ():
            wanted = robot_config.values(args, name)
            yield name, partial(running_parameters.compare, node, name, wanted, args.wait)


def _fail(error: RunError) -> str:
    raise error


def _report(checks: Iterable[tuple[str, Check]]) -> int:
    failures = 0
    for name, check in checks:
        try:
            verdict, text = "ok", check()
        except CheckWarning as warning:
            verdict, text = "warn", str(warning)
        except (VlnTtaError, OSError) as error:
            verdict, text, failures = "FAIL", describe_error(error), failures + 1
        print(f"{verdict:<5}{name}: {text}", flush=True)
    return failures
