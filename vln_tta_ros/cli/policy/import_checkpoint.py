"""Turn the authors' RecBERT, HAMT or DUET checkpoint, or HAMT's tuned ViT, into a folder."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=flags.path, metavar="CHECKPOINT")
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="its features: vit-b16, vit-b16-hamt-e2e, resnet152-places365 or precomputed",
    )
    parser.add_argument(
        "--heads", type=flags.positive, metavar="N", help="attention heads (default: width / 64)"
    )
    parser.add_argument(
        "--vocab", type=flags.path, metavar="FILE", help="default: bert-base-uncased's, downloaded"
    )
    parser.add_argument(
        "--out", type=flags.path, required=True, metavar="DIR", help="the folder to write"
    )


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.perception.encoders.vit import weights
    from vln_tta_ros.policies.checkpoint import import_policy, read_checkpoint
    from vln_tta_ros.policies.config import WEIGHTS_FILE
    from vln_tta_ros.policies.folder import save_policy

    if (args.out / WEIGHTS_FILE).exists():
        raise InputError(f"{args.out}: already holds weights. Choose another --out.")
    stored = read_checkpoint(args.checkpoint)
    if weights.holds_vit(stored):
        weights.import_vit(args.checkpoint, stored, args.out)
        print(f"Wrote HAMT's end-to-end ViT to {args.out}. It is a view encoder, and no policy.")
        return
    policy = import_policy(args.checkpoint, stored, args.encoder, args.heads, args.vocab)
    save_policy(policy, args.out)
    count = sum(parameter.numel() for parameter in policy.parameters())
    print(
        f"Wrote {policy.config.architecture}, with {count:,} parameters, to {args.out}. "
        f"It reads '{policy.config.view_encoder}' features."
    )
