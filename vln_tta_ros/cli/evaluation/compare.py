"""Run several methods on the same streams, and pair each with the frozen policy."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.configuration import settings
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_data_flags(parser)
    running.add_shift_flag(parser, "; several with commas between give one table")
    running.add_mode_flags(parser)
    running.add_run_flags(
        parser,
        "runs/compare",
        adapt="methods with commas between; METHOD@KEY=VALUE gives one a setting of its own",
        order="by-building",
    )
    parser.add_argument(
        "--orders", type=flags.positive, default=3, metavar="N", help="streams to run (default: 3)"
    )
    parser.add_argument(
        "--jobs", type=flags.positive, default=1, metavar="N", help="runs at once (default: 1)"
    )


def run(args: argparse.Namespace) -> None:
    from sim_bridge.evaluation.comparison.study import Study, run_under_shifts
    from sim_bridge.evaluation.comparison.tables import FROZEN

    if not args.adapt:
        raise InputError("There is nothing to compare. Add --adapt, as in --adapt eam,eam+recall.")
    names = _listed(f"{FROZEN},{args.adapt}")
    methods = "+".join(name.split("@")[0] for name in names)
    shared = running.run_settings(args, adapt=methods)
    if shared["state_dir"]:
        raise InputError("Each run of a comparison starts from nothing. Leave out state_dir.")
    variants = {name: _variant(name, shared) for name in names}
    shifts, studies = _listed(args.shift or "") or [""], {}
    for shift in shifts:
        selection = running.selection(args, seed=shared["seed"], shift=shift)
        out = args.out / "shifts" / files.safe_name(shift) if len(shifts) > 1 else args.out
        studies[shift] = Study(selection, variants, args.orders, out, running.run_mode(args))
    with files.only_run_in(args.out):
        if len(shifts) > 1:
            print(run_under_shifts(studies, args.jobs, args.out))
        else:
            print(studies[shifts[0]].run(args.jobs).table)
    print(f"Results: {args.out}")


def _listed(text: str) -> list[str]:
    """Return the names between the commas, without repeats."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def _variant(name: str, shared: dict[str, object]) -> dict[str, object]:
    adapt, *assignments = name.split("@")
    own, known = flags.assignments(assignments), settings.method_fields(adapt)
    options.refuse_unknown(f"setting of '{adapt}'", own, known)
    kept = {key: value for key, value in shared.items() if "." not in key or key in known}
    return settings.complete(kept | own | {"adapt": adapt})
