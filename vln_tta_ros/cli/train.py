"""Train a compact policy from a config. Run it again to resume."""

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


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict, replace

    import torch

    from sim_bridge import metrics
    from sim_bridge.curriculum import build_curriculum
    from sim_bridge.dataset import ReferenceTeacher
    from vln_tta_ros.core import options
    from vln_tta_ros.policies.config import PolicyConfig
    from vln_tta_ros.policies.device import prepare_device
    from vln_tta_ros.policies.folder import build_policy
    from vln_tta_ros.policies.policy import Policy
    from vln_tta_ros.policies.tokenizer import WordTokenizer
    from vln_tta_ros.storage import files
    from vln_tta_ros.training.course import run_course
    from vln_tta_ros.training.imitation import Imitation
    from vln_tta_ros.training.recipe import build_recipe
    from vln_tta_ros.training.rollout import greedy_attempts

    values = options.flatten(files.read_yaml_mapping(args.config))
    recipe = build_recipe(values | flags.assignments(args.set))
    device = prepare_device(args.device or "auto", threads=1)
    course = build_curriculum(recipe.material, args.data)
    network = asdict(replace(recipe.network, feature_width=course.feature_width))
    config = PolicyConfig(
        "compact",
        "words",
        course.encoder,
        **asdict(recipe.limits),
        network=network,
        object_input=course.object_input,
    )
    torch.manual_seed(recipe.material.seed)
    policy = build_policy(config, WordTokenizer(course.vocabulary)).to(device)
    teacher = ReferenceTeacher(course.dataset)
    imitation = Imitation(
        policy, course.world, teacher, course.lessons, recipe.imitation, recipe.material.seed
    )

    def examine(candidate: Policy) -> dict[str, float]:
        attempts = greedy_attempts(candidate, course.world, course.exam)
        by_task = {task.id: each for task, each in zip(course.exam, attempts, strict=True)}
        return metrics.score_attempts(course.dataset, by_task)

    facts = {
        "held_out_buildings": sorted({task.building for task in course.exam}),
        "inputs": course.dataset.checksums(),
    }
    best = run_course(imitation, examine, recipe, facts, args.out)
    print(f"Kept epoch {best['epoch']} in {args.out}. On the held-out buildings:")
    print(metrics.as_table(best))
