"""Download the pretrained encoders that the tests use, as the tests themselves run offline."""

from vln_tta_ros.core.feature_names import VIT
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.perception.encoders.vit.weights import weights_file

if __name__ == "__main__":
    weights_file(VIT, "")
    SiglipCheckpoint()
