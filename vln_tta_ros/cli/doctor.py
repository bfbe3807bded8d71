"""Check topics, QoS, frames, clocks, device and policy, and name each remedy."""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from vln_tta_ros.cli import flags, running
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import RunError, VlnTtaError, describe_error
from vln_tta_ros.runtime import settings
from vln_tta_ros.runtime.checkup import Check, Doubt, local_checks
from vln_tta_ros.runtime.pilot.settings import PilotSettings
from vln_tta_ros.storage import files


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=flags.path, metavar="FILE", help="as config/robot.yaml")
    flags.add_set(parser, "camera=spin")
    parser.add_argument("--policy", metavar="DIR", help="default: the config's")
    flags.add_device(parser)
    flags.add_robot(parser, wait=5)


def run(args: argparse.Namespace) -> None:
    stored = options.flatten(files.read_yaml_mapping(args.config)) if args.config else {}
    values = {key.rpartition("ros__parameters.")[2]: value for key, value in stored.items()}
    values |= flags.assignments(args.set)
    values |= {name: getattr(args, name) for name in ("policy", "device") if getattr(args, name)}
    checks = chain([("settings", lambda: _settings(values))], _robot_checks(args, values))
    if failures := _report(chain(checks, local_checks(values))):
        raise RunError(f"{failures} of the checks failed. Mend the first, and ask again.")


def _settings(values: Mapping[str, object]) -> str:
    own = options.describe(settings.NavigatorSettings) | options.describe(settings.AdapterSettings)
    known = [*own, *settings.robot_fields(), "use_sim_time"]
    options.refuse_unknown("setting", (key for key in values if "." not in key), known)
    return "All names are known."


def _robot_checks(
    args: argparse.Namespace, values: Mapping[str, object]
) -> Iterator[tuple[str, Check]]:
    try:
        running.require_ros(for_pilot=True)
    except RunError as error:
        yield "ROS", partial(_fail, error)
        return
    from vln_tta_ros.nodes.doctor import Doctor
    from vln_tta_ros.nodes.process import own_node

    pilot, sim_time = options.build(PilotSettings, values), str(values.get("use_sim_time")).lower()
    with own_node("doctor", args.namespace) as node:
        yield from Doctor(node, pilot, sim_time == "true", args.wait).checks()


def _fail(error: RunError) -> str:
    raise error


def _report(checks: Iterable[tuple[str, Check]]) -> int:
    failures = 0
    for name, check in checks:
        try:
            verdict, text = "ok", check()
        except Doubt as doubt:
            verdict, text = "warn", str(doubt)
        except (VlnTtaError, OSError) as error:
            verdict, text, failures = "FAIL", describe_error(error), failures + 1
        print(f"{verdict:<5}{name}: {text}", flush=True)
    return failures
