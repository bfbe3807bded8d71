import torch

from vln_tta_ros.policies.config import (
    BOXED_FEATURES,
    DEMO_POLICY,
    FEATURES_BY_VIEW,
    SIZED_FEATURES,
    PolicyConfig,
)
from vln_tta_ros.policies.folder import build_policy, load_policy, save_policy
from vln_tta_ros.policies.tokenizer import DIALOGUE_TOKENS, DialogueTokenizer

_BERT = {"heads": 2, "feed_forward": 24, "vocabulary": 128, "text_layers": 1, "cross_layers": 2}
_SIZES = {
    "compact": {},
    "seq2seq-cvdn": {"word_width": 8, "action_width": 4},
    "vilbert-reverie": _BERT | {"text_width": 12, "text_heads": 2, "text_feed_forward": 16},
}
_OBJECTS = {"hamt-reverie": BOXED_FEATURES, "duet-reverie": SIZED_FEATURES}
_OBJECTS["vilbert-reverie"] = FEATURES_BY_VIEW


def save_tiny_policy(architecture, folder, encoder="colour-histogram", feature_width=125):
    """Random, and of width 16."""
    torch.manual_seed(1)
    network = {"width": 16, "feature_width": feature_width} | _SIZES.get(architecture, _BERT)
    kind, tokenizer, steps = "words", load_policy(DEMO_POLICY).tokenizer, 6
    if architecture == "seq2seq-cvdn":
        kind, tokenizer, steps = "dialogue", DialogueTokenizer([*DIALOGUE_TOKENS, "door"]), 16
    config = PolicyConfig(
        architecture, kind, encoder, 60, steps, network, _OBJECTS.get(architecture, "")
    )
    save_policy(build_policy(config, tokenizer), folder)
