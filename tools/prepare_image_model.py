"""Download the default image model and convert it, so that the first start needs no network."""

from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint

if __name__ == "__main__":
    siglip = SiglipCheckpoint()
    siglip.image_tower(int8=True)
    siglip.embed_texts(["a sofa"], siglip.text_tower(int8=True))
