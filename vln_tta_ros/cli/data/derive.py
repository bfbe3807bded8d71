"""Build R4R, R2R-Last and R2R-Back from R2R, Nav2 maps from floor plans, or object features."""

import argparse
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError

_DATASETS = ("r4r", "r2r-last", "r2r-back")


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_data(parser)
    parser.add_argument(
        "--dataset",
        nargs="+",
        choices=(*_DATASETS, "floors", "objects"),
        default=_DATASETS,
        help="default: r4r, r2r-last and r2r-back. objects converts ViLBERT's pickle",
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
    from sim_bridge.datasets.loading import load_dataset
    from sim_bridge.datasets.registry import find_annotation_reader
    from sim_bridge.datasets.selection import Selection
    from vln_tta_ros.storage import files

    root = flags.data_root(args)
    out = args.out or root
    if "floors" in args.dataset:
        _derive_floors(root, out / "floors")
    if "objects" in args.dataset:
        _derive_objects(root, out)
    names = [name for name in args.dataset if name in _DATASETS]
    for split in args.split if names else ():
        r2r = load_dataset(Selection("r2r", split, str(root)))
        [source] = r2r.sources["annotations"]
        if not r2r.references:
            raise InputError(f"{source}: has no paths to derive from. Choose another --split.")
        for name in names:
            reader = find_annotation_reader(name)
            # Also an official file in the authors' layout, which a derived one would hide.
            if reader.files.exists(out, split):
                print(f"{reader.files.find(out, split)}: is there already, and stays.")
                continue
            path = reader.files.own_path(out, split)
            records = list(reader.derive(files.read_json_records(source), r2r.graphs))
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write_json(path, records, indent=None)
            episodes = sum(len(record["instructions"]) for record in records)
            print(f"{path}: {len(records)} paths, {episodes} episodes.")
    if set(names) - {"r4r"}:
        print("R2R-Last and R2R-Back, as derived here, are not the official files.")


def _derive_objects(root: Path, out: Path) -> None:
    from sim_bridge.datasets.layout import feature_path
    from sim_bridge.features.object_pickle import convert_objects

    source = feature_path(root, "REVERIE_obj_feats.pkl", "--data")
    target = out / f"{source.stem}.hdf5"
    if target.exists():
        print(f"{target}: is there already, and stays.")
        return
    out.mkdir(parents=True, exist_ok=True)
    print(f"{target}: {convert_objects(source, target)} objects.")


def _derive_floors(root: Path, folder: Path) -> None:
    from sim_bridge.floors.derive.run import derive_floors
    from sim_bridge.floors.floor_set import ROUTES_FILE

    is_done = (folder / ROUTES_FILE).exists()
    print(f"{folder}: is there already, and stays." if is_done else derive_floors(root, folder))
