"""The ViT as a view encoder."""

from vln_tta_ros.core.feature_names import VIT, VIT_END_TO_END
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions, ViewEncoder
from vln_tta_ros.perception.encoders.vit.approximate import approximately
from vln_tta_ros.perception.encoders.vit.weights import load_vit, weights_file
from vln_tta_ros.storage import files


class VitEncoder(ViewEncoder):
    """Gives the class token of an ImageNet ViT-B/16 for each view."""

    features = VIT

    def __init__(self, options: EncoderOptions) -> None:
        super().__init__(options)
        self._file = weights_file(self.features, options.weights)
        vit = load_vit(self.features, self._file).to(options.device)
        self._encode = approximately(vit) if options.approximate else vit.encode

    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        return ViewFeatures(self.features, self._encode(panorama, heading))

    def checksum(self) -> str:
        return files.checksum([self._file])


class EndToEndVitEncoder(VitEncoder):
    """The ViT that HAMT's authors fine-tuned on R2R."""

    features = VIT_END_TO_END
