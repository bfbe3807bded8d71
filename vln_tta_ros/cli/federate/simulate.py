"""Run a fleet in one process, with a client for each building. Run it again to resume."""

import argparse
from dataclasses import asdict

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.federate import common
from vln_tta_ros.policies.config import policy_folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    common.add_plan(parser)
    parser.add_argument("--dataset", choices=("r2r", "reverie", "house"), default="r2r")
    parser.add_argument("--split", default="train", help="whose buildings join (default: train)")
    parser.add_argument("--buildings", default="", help="only these, with commas between")
    flags.add_data(parser)
    parser.add_argument("--features", default="", metavar="PATH", help="in place of the root's")
    parser.add_argument(
        "--other-features", type=flags.path, metavar="PATH", help="for every second building"
    )
    parser.add_argument(
        "--policy", type=policy_folder, metavar="DIR", help="to start from (default: from scratch)"
    )
    parser.add_argument(
        "--taught",
        type=flags.positive,
        metavar="N",
        help="teach N drives from half of each building's routes, and ask the other half",
    )
    flags.add_device(parser)
    parser.add_argument("--out", type=flags.path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    common.require_flower()
    from sim_bridge.datasets.selection import Selection
    from sim_bridge.evaluation import metrics
    from sim_bridge.fleet import initial_policy
    from sim_bridge.fleet.dataset import build_fleet_dataset
    from sim_bridge.fleet.simulation import Simulation
    from vln_tta_ros.core import options
    from vln_tta_ros.federated.plan import FROM_SCRATCH, Plan
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.compact.model import CompactSizes
    from vln_tta_ros.policies.config import copy_speaker, policy_checksum, read_config
    from vln_tta_ros.policies.folder import load_policy

    values, known = common.plan_values(args), options.describe(Plan)
    if not args.policy:
        values = FROM_SCRATCH | initial_policy.SIZES | values
        known |= options.describe(CompactSizes, "network.")
    options.refuse_unknown("fleet setting", values, known)
    plan, sizes = options.build(Plan, values), options.build(CompactSizes, values, "network.")
    device = prepare_device(args.device or "auto", threads=1)
    config = (
        read_config(args.policy) if args.policy else initial_policy.new_config(args.dataset, sizes)
    )
    chosen = {name: getattr(args, name) for name in ("dataset", "split", "buildings")}
    selection = Selection(
        **chosen, data=str(args.data or ""), features=args.features, seed=plan.seed
    )
    fleet_dataset = build_fleet_dataset(selection, config, args.other_features, args.taught or 0)
    if args.policy:
        base, start = load_policy(args.policy), policy_checksum(args.policy)
    else:
        base, start = initial_policy.new_policy(config, fleet_dataset.taught, plan.seed), ""
    settings = chosen | {"taught": args.taught or 0, "policy": start, "config": asdict(config)}
    if config.object_input:
        settings["note"] = metrics.LABELS_NOTE
    scores = Simulation(fleet_dataset, base.to(device), plan, settings, args.out).run()
    for folder in (*args.out.glob("policy"), *args.out.glob("clients/*/policy")) if start else ():
        copy_speaker(args.policy, folder)
    print(f"Each client on other routes of its own building:\n{metrics.as_table(scores)}")
    print(f"Results: {args.out}")
