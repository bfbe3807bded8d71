"""Extract view features from panoramas or skyboxes. Run it again to resume."""

import argparse
import os

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import VIT
from vln_tta_ros.perception.encoders.plugins import BUILT_IN, load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--panoramas", type=flags.path, required=True, metavar="DIR")
    flags.add_data(parser)
    parser.add_argument(
        "--connectivity", type=flags.path, metavar="DIR", help="in place of the data root's"
    )
    parser.add_argument(
        "--encoder",
        default=VIT,
        metavar="NAME",
        help=f"{', '.join(BUILT_IN)} or a plug-in (default: {VIT})",
    )
    parser.add_argument(
        "--encoder-phrases", default="", metavar="FILE", help="phrases to add to siglip's bank"
    )
    parser.add_argument(
        "--encoder-weights", default="", metavar="NAME", help="a folder or a hub name"
    )
    flags.add_device(parser)
    parser.add_argument(
        "--out",
        type=flags.path,
        required=True,
        metavar="PATH",
        help="the HDF5 file, or the folder of captions, to write",
    )


def run(args: argparse.Namespace) -> None:
    from sim_bridge.datasets.layout import connectivity_folder
    from sim_bridge.features.extraction import extract, open_pictures
    from vln_tta_ros.inference.device import prepare_device

    if args.out.exists():
        raise InputError(f"{args.out}: exists already. Choose another --out.")
    connectivity = args.connectivity or connectivity_folder(flags.data_root(args))
    pictures = open_pictures(args.panoramas, connectivity)
    device = prepare_device(args.device or "auto", threads=len(os.sched_getaffinity(0)))
    options = EncoderOptions(args.encoder_weights, str(device), args.encoder_phrases)
    extract(pictures, load_encoder(args.encoder, options), args.out)
    print(f"Wrote '{args.encoder}' features of {len(pictures.files)} viewpoints to {args.out}")
