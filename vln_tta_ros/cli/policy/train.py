"""Train a compact policy and its speaker from a config. Run it again to resume."""

import argparse

from vln_tta_ros.cli import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=flags.path, required=True, metavar="FILE", help="as config/train_r2r.yaml"
    )
    flags.add_data(parser)
    flags.add_set(parser, "imitation.epochs=5")
    flags.add_device(parser)
    parser.add_argument(
        "--out", type=flags.path, required=True, metavar="DIR", help="the policy folder to write"
    )
    parser.add_argument(
        "--speaker-only", action="store_true", help="add a speaker to the policy that is in --out"
    )
    parser.add_argument(
        "--features", default="", metavar="PATH", help="in place of the data root's"
    )


def run(args: argparse.Namespace) -> None:
    from sim_bridge.evaluation import metrics
    from sim_bridge.training.training_data import build_training_data
    from sim_bridge.training.training_run import TrainingRun
    from vln_tta_ros.core import options
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.config import read_config
    from vln_tta_ros.storage import files
    from vln_tta_ros.training.recipe import build_recipe, build_speaker_recipe

    values = options.flatten(files.read_yaml_mapping(args.config)) | flags.assignments(args.set)
    recipe, speaker = build_recipe(values), build_speaker_recipe(values)
    device = prepare_device(args.device or "auto", threads=1)
    policy = read_config(args.out) if args.speaker_only else None
    data = build_training_data(recipe.material, args.data, policy, args.features, recipe.mix)
    training = TrainingRun(data, device, args.out)
    if not args.speaker_only and not training.awaits_speaker(recipe, speaker):
        best = training.train_policy(recipe)
        print(f"Kept epoch {best['epoch']} in {args.out}. On the held-out buildings:")
        print(metrics.as_table(best))
    best = training.train_speaker(speaker)
    print(
        f"Kept epoch {best['epoch']} of the speaker. On the held-out buildings it picks the right "
        f"one of eight routes {best['picked']:.1f}% of the time."
    )
