"""Turn a published checkpoint into a folder: RecBERT, HAMT, DUET, ViLBERT, seq2seq or a ViT."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError

_TASKS = ("r2r", "reverie", "rxr", "cvdn", "r4r", "r2r-last", "r2r-back")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=flags.path, metavar="CHECKPOINT")
    parser.add_argument(
        "more", type=flags.path, nargs="*", metavar="FILE", help="its decoder, or personal parts"
    )
    parser.add_argument("--task", choices=_TASKS, help="what it was trained for; HAMT needs it")
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="vit-b16, vit-b16-hamt-e2e, clip-vit-b32, resnet152-places365 or precomputed",
    )
    parser.add_argument(
        "--heads", type=flags.positive, metavar="N", help="attention heads (default: as released)"
    )
    parser.add_argument(
        "--text-heads", type=flags.positive, metavar="N", help="those of ViLBERT's text encoder"
    )
    parser.add_argument(
        "--vocab", type=flags.path, metavar="FILE", help="default: BERT's or XLM-R's, downloaded"
    )
    parser.add_argument(
        "--out", type=flags.path, required=True, metavar="DIR", help="the folder to write"
    )


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.perception.encoders.vit import weights
    from vln_tta_ros.policies.config import WEIGHTS_FILE
    from vln_tta_ros.policies.folder import save_policy
    from vln_tta_ros.policies.importing.any_policy import import_policy
    from vln_tta_ros.policies.importing.checkpoint import Hints, read_checkpoint

    if (args.out / WEIGHTS_FILE).exists():
        raise InputError(f"{args.out}: already holds weights. Choose another --out.")
    stored = {path: read_checkpoint(path) for path in (args.checkpoint, *args.more)}
    if weights.holds_vit(stored[args.checkpoint]):
        weights.import_vit(args.checkpoint, stored[args.checkpoint], args.out)
        print(f"Wrote HAMT's end-to-end ViT to {args.out}. It is a view encoder, and no policy.")
        return
    policy = import_policy(
        stored, Hints(args.task, args.encoder, args.heads, args.text_heads, args.vocab)
    )
    save_policy(policy, args.out)
    count = sum(parameter.numel() for parameter in policy.parameters())
    print(
        f"Wrote {policy.config.architecture}, with {count:,} parameters, to {args.out}. "
        f"It reads '{policy.config.view_encoder}' features."
    )
