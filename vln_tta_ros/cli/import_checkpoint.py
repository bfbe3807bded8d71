"""Turn the authors' HAMT checkpoint into a policy folder."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=flags.path, metavar="CHECKPOINT")
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="the view features that it expects: vit-b16, vit-b16-hamt-e2e or precomputed",
    )
    parser.add_argument(
        "--heads", type=flags.positive, metavar="N", help="attention heads (default: width / 64)"
    )
    parser.add_argument(
        "--vocab", type=flags.path, metavar="FILE", help="default: bert-base-uncased's, downloaded"
    )
    parser.add_argument(
        "--out", type=flags.path, required=True, metavar="DIR", help="the policy folder to write"
    )


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.policies.checkpoint import import_checkpoint
    from vln_tta_ros.policies.config import CONFIG_FILE
    from vln_tta_ros.policies.folder import save_policy

    if (args.out / CONFIG_FILE).exists():
        raise InputError(f"{args.out}: already holds a policy. Choose another --out.")
    policy = import_checkpoint(args.checkpoint, args.encoder, args.heads, args.vocab)
    save_policy(policy, args.out)
    count = sum(parameter.numel() for parameter in policy.parameters())
    print(f"Wrote {policy.config.architecture}, with {count:,} parameters, to {args.out}")
