"""Loading and timing the view encoder that the settings and the policy ask for."""

import logging
import time
from dataclasses import replace

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS, COLOURS, VIT_END_TO_END
from vln_tta_ros.core.observation import PRECOMPUTED
from vln_tta_ros.inference.device import prepare_device
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.perception.encoders.image_text import ImageTextEncoder
from vln_tta_ros.perception.encoders.plugins import has_default_encoder, load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions, ViewEncoder
from vln_tta_ros.policies.config import VOCABULARY_FILE, policy_folder, read_config
from vln_tta_ros.policies.tokenizer import content_words, read_tokenizer

NO_ENCODER = "none"
DEMO_POLICY_WARNING = (
    "The demo policy knows only generated houses, and will wander in a real building. "
    "Set policy to indoor-v2, or to none."
)
_NAMED_WORDS = 20
_log = logging.getLogger(__name__)


def expects_panoramas(settings: NavigatorSettings, features: str) -> bool:
    """Return False if the settings leave precomputed features as the only possible input."""
    if settings.encoder:
        return settings.encoder != NO_ENCODER
    if features == VIT_END_TO_END:  # it has no default weights
        return bool(settings.encoder_weights)
    return has_default_encoder(features)


def load_policy_encoder(settings: NavigatorSettings) -> ViewEncoder:
    """Load an encoder of the features that the settings' policy reads."""
    folder = policy_folder(settings.policy)
    config = read_config(folder)
    features = config.view_encoder
    if settings.encoder == NO_ENCODER:
        raise InputError("'encoder' is none, so no panorama can be read. Send view features.")
    if not settings.encoder and not has_default_encoder(features):
        raise InputError(
            f"The policy reads '{features}' features, which cannot be computed from a panorama "
            "here. Send precomputed view features."
        )
    options = _options(settings)
    required = "" if features == PRECOMPUTED else features
    encoder = load_encoder(settings.encoder or features, options, required)
    if isinstance(encoder, ImageTextEncoder):
        known = read_tokenizer(config.tokenizer, folder / VOCABULARY_FILE).ids
        if unknown := sorted(set(content_words(" ".join(encoder.own_phrases))) - known.keys()):
            _log.warning(
                "The policy does not know %d words of your phrases, and ignores them: %s.",
                len(unknown),
                ", ".join(unknown[:_NAMED_WORDS]),
            )
    return encoder


def sight_options(settings: NavigatorSettings, features: str) -> EncoderOptions | None:
    """Return the image model's options, or None if these settings find nothing by sight.

    The demo policy's flat houses show nothing that the model knows.
    """
    is_flat = features == COLOURS and settings.has_policy
    if settings.benchmark or settings.encoder == NO_ENCODER or is_flat:
        return None
    options = _options(settings)
    return options if sees_with_siglip(settings, features) else replace(options, weights="")


def sees_with_siglip(settings: NavigatorSettings, features: str) -> bool:
    """Return whether SigLIP is the only image model that these settings need."""
    return not settings.has_policy or (settings.encoder or features) in ("siglip", CAPTIONS)


def _options(settings: NavigatorSettings) -> EncoderOptions:
    return EncoderOptions(
        settings.encoder_weights,
        str(prepare_device(settings.device, settings.threads)),
        settings.encoder_phrases,
        settings.encoder_precision,
        settings.approximate,
    )


def warm_up(encoder: ViewEncoder) -> float:
    """Encode a panorama of noise, so that the first real one is quick. Return the seconds."""
    panorama = np.random.default_rng(0).integers(0, 256, (1024, 2048, 3), np.uint8)
    began = time.monotonic()
    encoder.encode(panorama, 0.0).check()
    return time.monotonic() - began
