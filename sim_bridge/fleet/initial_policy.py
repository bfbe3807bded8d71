"""The policy that a simulated fleet trains from scratch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch

from sim_bridge.fleet.dataset import TaskSet
from sim_bridge.training.training_data import build_vocabulary, default_features
from vln_tta_ros.core import options
from vln_tta_ros.core.feature_names import RESNET
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.compact.model import CompactSizes
from vln_tta_ros.policies.config import LABELS, Limits, PolicyConfig
from vln_tta_ros.policies.folder import build_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.seq2seq.model import MAX_STEPS, MAX_TOKENS, Seq2SeqSizes
from vln_tta_ros.policies.tokenizer import (
    DIALOGUE_TOKENS,
    TARGET,
    DialogueTokenizer,
    WordTokenizer,
    dialogue_words,
)
from vln_tta_ros.training.recipe import DataSettings

_SEQ2SEQ = "seq2seq-cvdn"
_COMPACT_SIZES: dict[str, object] = {"network.width": 80, "network.dropout": 0.0}
_LEAST_COUNT = 5


@dataclass(frozen=True)
class NewPolicy:
    """The kind of policy that starts from scratch."""

    architecture: str = options.option(
        "compact-place-prior",
        "With a place prior, it can learn where words lead in one building.",
        choices=("compact-place-prior", "compact", _SEQ2SEQ),
    )


def settings(values: Mapping[str, object]) -> dict[str, Any]:
    """Return the settings that such a policy has."""
    is_seq2seq = options.build(NewPolicy, values).architecture == _SEQ2SEQ
    sizes = Seq2SeqSizes if is_seq2seq else CompactSizes
    return options.describe(NewPolicy) | options.describe(sizes, "network.")


def new_config(dataset: str, values: Mapping[str, object]) -> PolicyConfig:
    architecture = options.build(NewPolicy, values).architecture
    if architecture == _SEQ2SEQ:
        network = asdict(options.build(Seq2SeqSizes, values, "network."))
        return PolicyConfig(
            _SEQ2SEQ, DialogueTokenizer.KIND, RESNET, MAX_TOKENS, MAX_STEPS, network
        )
    encoder, width = default_features(dataset)
    sizes = options.build(CompactSizes, {**_COMPACT_SIZES, **values}, "network.")
    network = asdict(replace(sizes, feature_width=width))
    objects = LABELS if dataset == "reverie" else ""
    return PolicyConfig(
        architecture, "words", encoder, **asdict(Limits()), network=network, object_input=objects
    )


def new_policy(config: PolicyConfig, task_set: TaskSet, seed: int) -> Policy:
    """Build a random policy with all buildings' vocabulary. A real fleet is given a policy."""
    dataset, captioned = task_set.dataset, () if config.feature_width else task_set.dataset.tasks
    torch.manual_seed(seed)
    if config.architecture == _SEQ2SEQ:
        return build_policy(config, DialogueTokenizer(_dialogue_vocabulary(dataset.tasks))).eval()
    graphs = {task.building: dataset.graphs[task.building] for task in captioned}
    vocabulary = build_vocabulary(DataSettings(), dataset.tasks, graphs, task_set.world.view_source)
    return build_policy(config, WordTokenizer(vocabulary)).eval()


def _dialogue_vocabulary(tasks: Sequence[Task]) -> list[str]:
    texts = [task.instruction.text for task in tasks]
    counts = Counter(word for text in texts for word in dialogue_words(text))
    targets = {word for text in texts for word in dialogue_words(text.partition(TARGET)[2])}
    frequent = {word for word, count in counts.items() if count >= _LEAST_COUNT}
    return [*DIALOGUE_TOKENS, *sorted(targets | frequent)]
