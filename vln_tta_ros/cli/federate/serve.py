"""Run a fleet's rounds on a Flower SuperLink, and end. Run it again to resume, or for more."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.federate import common
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.deployment.address import read_address
from vln_tta_ros.federated.plan import CENTRALISED, LOCAL, Plan


def add_flags(parser: argparse.ArgumentParser) -> None:
    common.add_plan(parser)
    parser.add_argument(
        "--policy", required=True, metavar="DIR", help="that all robots started from"
    )
    parser.add_argument(
        "--rounds",
        type=flags.positive,
        metavar="N",
        help="to have done in all (default: by epochs)",
    )
    parser.add_argument(
        "--clients",
        type=flags.positive,
        metavar="N",
        help="to wait for at the start (default: the registered robots, or the quorum)",
    )
    common.add_connection(parser, "--address", "server")
    parser.add_argument("--out", type=flags.path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    plan = options.build_strictly(Plan, common.plan_values(args))
    if plan.method == CENTRALISED or plan.actor_critic or plan.share_words:
        raise InputError(
            "The method centralised, actor_critic and share_words are for 'federate simulate' "
            "alone. Leave them out."
        )
    keys = common.key_folder(args)
    address = read_address(args.address, keys)
    common.require_flower()
    from vln_tta_ros.federated.app import server_app
    from vln_tta_ros.federated.deployment.keys import registered_robots
    from vln_tta_ros.federated.deployment.link import serve
    from vln_tta_ros.federated.server import Server
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.config import copy_speaker, policy_folder
    from vln_tta_ros.policies.folder import load_policy, save_policy
    from vln_tta_ros.storage import files

    prepare_device("cpu", threads=1)
    base, backbone = policy_folder(args.policy), args.out / "policy"
    if base.resolve() == backbone.resolve():
        raise InputError(f"{backbone}: would be overwritten. Choose another --out.")
    clients = args.clients or (len(registered_robots(keys)) if keys else plan.quorum)
    with files.exclusively(args.out, "another server is using it. Choose another --out."):
        server = Server(load_policy(base), plan, args.out, args.rounds or plan.rounds(clients))
        serve(server_app(server, clients), address, keys)
        if plan.method != LOCAL:
            save_policy(server.backbone(), backbone)
            copy_speaker(base, backbone)
    print(f"Round {len(server.history)} was the last. Results: {args.out}")
