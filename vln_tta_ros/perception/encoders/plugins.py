"""Finding and loading a view encoder by name, among ours and those of other packages."""

from importlib.metadata import entry_points

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS, COLOURS, VIT, VIT_END_TO_END
from vln_tta_ros.core.plugins import find_class
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions, ViewEncoder

_GROUP = "vln_tta_ros.encoders"
_DEFAULT_CAPTION_ENCODER = "siglip"
BUILT_IN = {
    "siglip": "vln_tta_ros.perception.encoders.image_text:ImageTextEncoder",
    "blip": "vln_tta_ros.perception.encoders.captioner:Captioner",
    VIT: "vln_tta_ros.perception.encoders.vit.encoder:VitEncoder",
    VIT_END_TO_END: "vln_tta_ros.perception.encoders.vit.encoder:EndToEndVitEncoder",
    COLOURS: "vln_tta_ros.perception.encoders.colours:ColourEncoder",
}


def has_default_encoder(features: str) -> bool:
    """Return whether this kind of features can be computed without naming an encoder."""
    return features in (CAPTIONS, *BUILT_IN) or features in entry_points(group=_GROUP).names


def load_encoder(name: str, options: EncoderOptions, features: str = "") -> ViewEncoder:
    """Load the encoder of this name, or the default one for this kind of features.

    If `features` is given, an encoder that makes another kind is refused before it loads.
    """
    if name == CAPTIONS:
        name = _DEFAULT_CAPTION_ENCODER
    found = find_class("encoder", name, BUILT_IN, _GROUP)
    if not (isinstance(found, type) and issubclass(found, ViewEncoder)):
        raise InputError(f"The encoder '{name}' is not a ViewEncoder. Derive it from that class.")
    made = getattr(found, "features", "")
    if not made or (features and made != features):
        raise InputError(
            f"The encoder '{name}' makes '{made}' features, but the policy reads '{features}'. "
            "Name another encoder, or correct its class's `features`."
        )
    if options.phrases and name in BUILT_IN and name != "siglip":
        raise InputError(f"The encoder '{name}' takes no phrases. Leave out encoder_phrases.")
    return found(options)
