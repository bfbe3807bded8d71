"""Run a fleet in one process, with a client for each building. Run it again to resume."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.federate import common
from vln_tta_ros.core import options
from vln_tta_ros.federated.plan import FROM_SCRATCH, Plan
from vln_tta_ros.policies.config import (
    LABELS,
    copy_speaker,
    policy_checksum,
    policy_folder,
    read_config,
)
from vln_tta_ros.storage import files

if TYPE_CHECKING:
    from sim_bridge.fleet.dataset import FleetDataset
    from vln_tta_ros.policies.policy import Policy


def add_flags(parser: argparse.ArgumentParser) -> None:
    common.add_plan(parser)
    parser.add_argument("--dataset", choices=("r2r", "reverie", "cvdn", "house"), default="r2r")
    parser.add_argument("--split", default="train", help="whose buildings join (default: train)")
    parser.add_argument("--buildings", default="", help="only these, with commas between")
    parser.add_argument(
        "--clients", type=flags.positive, metavar="N", help="only the split's first N buildings"
    )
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
    parser.add_argument(
        "--hold-out",
        action="store_true",
        help="ask a tenth of the split's routes in place of val_seen, to choose settings on",
    )
    flags.add_device(parser)
    parser.add_argument("--out", type=flags.path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    prepared = prepare(args)
    from sim_bridge.evaluation import metrics
    from sim_bridge.fleet.simulation import Simulation

    scores = Simulation(*prepared, args.out).run()
    for folder in (
        (*args.out.glob("policy"), *args.out.glob("clients/*/policy")) if args.policy else ()
    ):
        copy_speaker(args.policy, folder)
    print(f"Each client on other routes of its own building:\n{metrics.as_table(scores)}")
    print(f"Results: {args.out}")


def prepare(args: argparse.Namespace) -> tuple["FleetDataset", "Policy", Plan, dict[str, object]]:
    """Return the fleet's data, its first policy, its plan, and all else that decides the result."""
    common.require_flower()
    from sim_bridge.datasets.selection import Selection
    from sim_bridge.evaluation import metrics
    from sim_bridge.fleet import initial_policy
    from sim_bridge.fleet.dataset import Division, build_fleet_dataset
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.folder import load_policy

    values, known = common.plan_values(args, **_earlier_defaults(args)), options.describe(Plan)
    if not args.policy:
        values = FROM_SCRATCH | values
        known |= initial_policy.settings(values)
    options.refuse_unknown("fleet setting", values, known)
    plan, device = options.build(Plan, values), prepare_device(args.device or "auto", threads=1)
    config = (
        read_config(args.policy) if args.policy else initial_policy.new_config(args.dataset, values)
    )
    chosen = {name: getattr(args, name) for name in ("dataset", "split", "buildings")}
    selection = Selection(
        **chosen, data=str(args.data or ""), features=args.features, seed=plan.seed
    )
    division = Division(args.taught or 0, args.hold_out, args.clients or 0)
    fleet_dataset = build_fleet_dataset(selection, config, args.other_features, division)
    if args.policy:
        base, start = load_policy(args.policy), policy_checksum(args.policy)
    else:
        base, start = initial_policy.new_policy(config, fleet_dataset.taught, plan.seed), ""
    settings = chosen | {"taught": division.taught, "policy": start, "config": asdict(config)}
    settings |= {name: value for name, value in division._asdict().items() if value}
    if config.object_input == LABELS:
        settings["note"] = metrics.LABELS_NOTE
    return fleet_dataset, base.to(device), plan, settings


def _earlier_defaults(args: argparse.Namespace) -> dict[str, object]:
    """Let an earlier release's run resume with its own defaults, which need not be today's."""
    path = args.out / "run.json"
    if not path.exists() or "code" in (earlier := files.read_json(path)):
        return {}
    own = {"keep_moments": earlier["plan"].get("keep_moments", True)}
    if not (earlier["policy"] or args.policy):
        own["architecture"] = earlier["config"]["architecture"]
    return own
