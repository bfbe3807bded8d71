"""Be a robot's client in a fleet: train while it is idle, and hand it each new policy."""

import argparse
import logging
from contextlib import suppress

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.cli import robot_config
from vln_tta_ros.cli.federate import common
from vln_tta_ros.core import options
from vln_tta_ros.federated.deployment.address import read_address
from vln_tta_ros.storage.state import state_folder

_log = logging.getLogger(__name__)


def add_flags(parser: argparse.ArgumentParser) -> None:
    common.add_connection(parser, "--server", "robots/NAME")
    robot_config.add_flags(parser, with_state=True)
    robot_config.add_namespace(parser)
    parser.add_argument(
        "--default-policy", default="", metavar="DIR", help="if the config names none"
    )


def run(args: argparse.Namespace) -> None:
    values = {"policy": args.default_policy} | robot_config.checked_values(args)
    settings = options.build(SharedSettings, values)
    keys = common.key_folder(args)
    server = read_address(args.server, keys)
    common.require_flower()
    from vln_tta_ros.federated.app import client_app
    from vln_tta_ros.federated.client import Client, IncompatibleClientError
    from vln_tta_ros.federated.deployment.executor import join
    from vln_tta_ros.federated.robot_data import RobotData
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.config import policy_folder
    from vln_tta_ros.policies.folder import load_policy
    from vln_tta_ros.storage import files

    base, state = policy_folder(settings.policy), state_folder(settings.state_dir)
    policy = load_policy(base).to(prepare_device(settings.device, settings.threads))
    data, refusals = RobotData(state, base), list[IncompatibleClientError]()

    def check() -> None:
        if refusals:
            raise refusals[0]

    app = client_app(Client(policy), lambda each: data.within(each.metadata.ttl), refusals.append)
    with files.exclusively(data.folder, "another client is using it. Stop that one."):
        _log.info(
            "Joining %s, with %d routes from %s.", server, len(data.demonstrations(policy)), state
        )
        with suppress(KeyboardInterrupt):  # its only way to end well
            join(app, server, keys, check)
