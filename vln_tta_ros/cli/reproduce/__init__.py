"""Run a table of either paper, and print its figures beside the paper's. It resumes."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.reproduce.eam_tables import eam_tables
from vln_tta_ros.cli.reproduce.fednasp_tables import fednasp_tables
from vln_tta_ros.cli.reproduce.table import PaperTable
from vln_tta_ros.core.errors import InputError

_COMPACT_NOTE = (
    "These are our small policies on captions, with a small budget. The paper's figures are of "
    "other policies, so compare only the differences between rows."
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    names = list(_tables(False))
    parser.add_argument("table", nargs="?", choices=names, metavar="TABLE", help=", ".join(names))
    parser.add_argument("--list", action="store_true", help="show what each table still needs")
    parser.add_argument(
        "--compact", action="store_true", help="run our small policies, on the public data alone"
    )
    flags.add_data(parser)
    parser.add_argument(
        "--policies", type=flags.path, metavar="DIR", help="imported ones (default: DATA/policies)"
    )
    flags.add_limit(parser)
    flags.add_set(parser, "epochs=30")
    flags.add_device(parser)
    parser.add_argument(
        "--out", type=flags.path, default="runs/papers", metavar="DIR", help="default: runs/papers"
    )


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.cli.reproduce.runner import Runner
    from vln_tta_ros.storage import files

    if not args.table and not args.list:
        raise InputError("Name a table, such as eam-2. --list shows them all.")
    root = args.data or Path("DATA") if args.list else flags.data_root(args)
    runner, tables = Runner(args, root, args.policies or root / "policies"), _tables(args.compact)
    if args.list:
        for name in [args.table] if args.table else tables:
            missing = runner.missing(*tables[name].rows)
            print(f"{name}: {tables[name].title}. {_needs(missing) or 'It is ready.'}")
        return
    table = tables[args.table]
    needs = _needs(runner.missing(*table.rows))
    if all(map(runner.missing, table.rows)):
        other = "" if args.compact else "\n--compact runs it on our small policies."
        raise InputError(f"No row of {args.table} can run. {needs}{other}")
    with files.only_run_in(args.out), redirect_stdout(sys.stderr):  # each run's own summary
        parts = [f"{args.table}: {table.title}", runner.table(table)]
    parts += [f"Some rows have not run. {needs}"] if needs else []
    text = "\n\n".join(parts + [_COMPACT_NOTE] * args.compact) + "\n"
    path = args.out / f"{args.table}{'-compact' if args.compact else ''}.md"
    files.write_atomically(path, text.encode())
    print(f"{text}\nResults: {path}")


def _tables(compact: bool) -> dict[str, PaperTable]:
    return eam_tables(compact) | fednasp_tables(compact)


def _needs(missing: list[str]) -> str:
    return "\n  ".join(["It needs:", *missing]) if missing else ""
