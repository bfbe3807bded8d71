"""The compact policy that a simulated fleet trains from scratch."""

from dataclasses import asdict, replace

import torch

from sim_bridge.curriculum import build_vocabulary, usual_features
from sim_bridge.fleet.estate import Stage
from vln_tta_ros.policies.compact import CompactSizes
from vln_tta_ros.policies.config import LABELS, Limits, PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tokenizer import WordTokenizer
from vln_tta_ros.training.recipe import Material

SIZES: dict[str, object] = {"network.width": 80, "network.dropout": 0.0}


def new_config(dataset: str, sizes: CompactSizes) -> PolicyConfig:
    encoder, width = usual_features(dataset)
    network, objects = asdict(replace(sizes, feature_width=width)), LABELS * (dataset == "reverie")
    return PolicyConfig(
        "compact", "words", encoder, **asdict(Limits()), network=network, object_input=objects
    )


def new_policy(config: PolicyConfig, stage: Stage, seed: int) -> Policy:
    """Its vocabulary comes from all buildings at once. A real fleet starts from a given policy."""
    dataset, captioned = stage.dataset, () if config.feature_width else stage.dataset.tasks
    graphs = {task.building: dataset.graphs[task.building] for task in captioned}
    vocabulary = build_vocabulary(Material(), dataset.tasks, graphs, stage.world.scenery)
    torch.manual_seed(seed)
    return build_policy(config, WordTokenizer(vocabulary)).eval()
