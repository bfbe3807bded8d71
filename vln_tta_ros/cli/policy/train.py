"""Train a compact policy, its speaker and its goal scorer. Run it again to resume."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError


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
    only = parser.add_mutually_exclusive_group()
    only.add_argument(
        "--speaker-only", action="store_true", help="add a speaker to the policy that is in --out"
    )
    only.add_argument("--goals-only", action="store_true", help="add a goal scorer to it")
    parser.add_argument(
        "--features", default="", metavar="PATH", help="your own captions, or an HDF5 or TSV file"
    )


def run(args: argparse.Namespace) -> None:
    from sim_bridge.evaluation import metrics
    from sim_bridge.training.goals.run import add_goal_scorer
    from sim_bridge.training.training_data import build_training_data
    from sim_bridge.training.training_run import TrainingRun
    from vln_tta_ros.core import options
    from vln_tta_ros.inference.device import prepare_device
    from vln_tta_ros.policies.config import read_config
    from vln_tta_ros.storage import files
    from vln_tta_ros.training.recipe import build_goal_recipe, build_recipe, build_speaker_recipe

    values = options.flatten(files.read_yaml_mapping(args.config)) | flags.assignments(args.set)
    recipe, speaker = build_recipe(values), build_speaker_recipe(values)
    if (goals := build_goal_recipe(values)) is None and args.goals_only:
        raise InputError(f"{args.config}: has no 'goals' settings. See config/train_indoor.yaml.")
    device = prepare_device(args.device or "auto", threads=1)
    policy = read_config(args.out) if args.speaker_only or args.goals_only else None
    width = recipe.network.feature_width
    data = build_training_data(recipe.material, args.data, policy, args.features, recipe.mix, width)
    training = TrainingRun(data, device, args.out)
    has_both = bool(goals) and (args.goals_only or training.has_finished(recipe, speaker))
    if not has_both and not args.speaker_only and not training.awaits_speaker(recipe, speaker):
        best = training.train_policy(recipe)
        print(f"Kept epoch {best['epoch']} in {args.out}. On the held-out buildings:")
        print(metrics.as_table(best))
    if not has_both:
        best = training.train_speaker(speaker)
        print(
            f"Kept epoch {best['epoch']} of the speaker. On the held-out buildings it picks the "
            f"right one of eight routes {best['picked']:.1f}% of the time."
        )
    if goals and not args.speaker_only:
        print(add_goal_scorer(goals, data, args.data, device, args.out))
