"""Withdraw the fleet's newest policy from a robot. Its next episode uses the one before."""

import argparse

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.cli import robot_config
from vln_tta_ros.core import options
from vln_tta_ros.policies.config import policy_checksum, policy_folder, read_config
from vln_tta_ros.storage.fleet.policy_store import PolicyStore
from vln_tta_ros.storage.state import state_folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    robot_config.add_flags(parser, with_state=True)
    robot_config.add_namespace(parser)


def run(args: argparse.Namespace) -> None:
    settings = options.build(SharedSettings, robot_config.checked_values(args))
    read_config(base := policy_folder(settings.policy))
    policy_store = PolicyStore(state_folder(settings.state_dir), policy_checksum(base))
    print(f"The next episode uses {policy_store.go_back() or base}.")
