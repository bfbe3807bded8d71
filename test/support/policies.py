import torch

from vln_tta_ros.policies.config import BOXED_FEATURES, DEMO_POLICY, SIZED_FEATURES, PolicyConfig
from vln_tta_ros.policies.folder import build_policy, load_policy, save_policy

_BERT = {"heads": 2, "feed_forward": 24, "vocabulary": 128, "text_layers": 1, "cross_layers": 2}
_OBJECTS = {"hamt-reverie": BOXED_FEATURES, "duet-reverie": SIZED_FEATURES}


def save_tiny_policy(architecture, folder, encoder="colour-histogram", feature_width=125):
    """Random, and of width 16."""
    torch.manual_seed(1)
    network = {"width": 16, "feature_width": feature_width}
    network |= {} if architecture == "compact" else _BERT
    config = PolicyConfig(
        architecture, "words", encoder, 60, 6, network, _OBJECTS.get(architecture, "")
    )
    save_policy(build_policy(config, load_policy(DEMO_POLICY).tokenizer), folder)
