"""Build R4R, R2R-Last and R2R-Back from the R2R files in a data root."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError

_DATASETS = ("r4r", "r2r-last", "r2r-back")


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_data(parser)
    parser.add_argument(
        "--dataset", nargs="+", choices=_DATASETS, default=_DATASETS, help="default: all three"
    )
    parser.add_argument(
        "--split",
        nargs="+",
        default=["val_seen", "val_unseen"],
        metavar="NAME",
        help="default: val_seen and val_unseen",
    )
    parser.add_argument(
        "--out", type=flags.path, metavar="DIR", help="another data root to write to"
    )


def run(args: argparse.Namespace) -> None:
    from sim_bridge.datasets import layout
    from sim_bridge.datasets.derive import DERIVATIONS
    from sim_bridge.datasets.loading import load_dataset
    from sim_bridge.datasets.selection import Selection
    from vln_tta_ros.storage import files

    root = flags.data_root(args)
    out = args.out or root
    for split in args.split:
        r2r = load_dataset(Selection("r2r", split, str(root)))
        [source] = r2r.sources["annotations"]
        if not r2r.references:
            raise InputError(f"{source}: has no paths to derive from. Choose another --split.")
        for name in args.dataset:
            # Also an official file in the authors' layout, which a derived one would hide.
            if layout.has_annotations(out, name, split):
                print(f"{layout.annotation_file(out, name, split)}: is there already, and stays.")
                continue
            path = layout.own_annotation_file(out, name, split)
            records = list(DERIVATIONS[name](files.read_json_records(source), r2r.graphs))
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write_json(path, records, indent=None)
            episodes = sum(len(record["instructions"]) for record in records)
            print(f"{path}: {len(records)} paths, {episodes} episodes.")
    if set(args.dataset) - {"r4r"}:
        print("R2R-Last and R2R-Back, as derived here, are not the official files.")
