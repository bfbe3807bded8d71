"""The compact policy that a simulated fleet trains from scratch."""

from dataclasses import asdict, replace

import torch

from sim_bridge.fleet.dataset import TaskSet
from sim_bridge.training.training_data import build_vocabulary, default_features
from vln_tta_ros.policies.compact.model import CompactSizes
from vln_tta_ros.policies.config import LABELS, Limits, PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tokenizer import WordTokenizer
from vln_tta_ros.training.recipe import DataSettings

SIZES: dict[str, object] = {"network.width": 80, "network.dropout": 0.0}


def new_config(dataset: str, sizes: CompactSizes) -> PolicyConfig:
    encoder, width = default_features(dataset)
    network = asdict(replace(sizes, feature_width=width))
    objects = LABELS if dataset == "reverie" else ""
    return PolicyConfig(
        "compact", "words", encoder, **asdict(Limits()), network=network, object_input=objects
    )


def new_policy(config: PolicyConfig, task_set: TaskSet, seed: int) -> Policy:
    """Build a random policy with all buildings' vocabulary. A real fleet is given a policy."""
    dataset, captioned = task_set.dataset, () if config.feature_width else task_set.dataset.tasks
    graphs = {task.building: dataset.graphs[task.building] for task in captioned}
    vocabulary = build_vocabulary(DataSettings(), dataset.tasks, graphs, task_set.world.view_source)
    torch.manual_seed(seed)
    return build_policy(config, WordTokenizer(vocabulary)).eval()
