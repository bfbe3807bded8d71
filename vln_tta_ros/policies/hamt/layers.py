"""HAMT's embeddings and its encoder."""

import torch
from torch import Tensor, nn

from vln_tta_ros.inference.linear import Linear
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.transformer import ANGLE_WIDTH, BOX_WIDTH


class ViewEmbeddings(nn.Module):
    """The layers that embed a feature vector with its angles, shared by HAMT's token types."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.img_linear = Linear(sizes.feature_width, sizes.width)
        self.ang_linear = nn.Linear(ANGLE_WIDTH, sizes.width)
        self.img_layer_norm = bert.layer_norm(sizes.width)
        self.ang_layer_norm = bert.layer_norm(sizes.width)
        self.layer_norm = bert.layer_norm(sizes.width)

    def embed(self, features: Tensor, angles: Tensor, extra: Tensor) -> Tensor:
        image = self.img_layer_norm(self.img_linear(features))
        token: Tensor = self.layer_norm(
            image + self.ang_layer_norm(self.ang_linear(angles)) + extra
        )
        return token


class ObservationEmbeddings(ViewEmbeddings):
    """Embeds the views of the present panorama."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__(sizes)
        self.nav_type_embedding = nn.Embedding(3, sizes.width)


class ObjectEmbeddings(ViewEmbeddings):
    """Embeds objects with their boxes."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__(sizes)
        self.pos_linear = nn.Linear(BOX_WIDTH, sizes.width)
        self.pos_layer_norm = bert.layer_norm(sizes.width)

    def position(self, boxes: Tensor) -> Tensor:
        embedded: Tensor = self.pos_layer_norm(self.pos_linear(boxes))
        return embedded


class HistoryEmbeddings(ViewEmbeddings):
    """Embeds each earlier step as one token, from its panorama and its action."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__(sizes)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, sizes.width))
        self.position_embeddings = nn.Embedding(sizes.step_rows, sizes.width)
        self.type_embedding = nn.Embedding(1, sizes.width)
        self.pano_img_linear = Linear(sizes.feature_width, sizes.width)
        self.pano_ang_linear = nn.Linear(ANGLE_WIDTH, sizes.width)
        self.pano_img_layer_norm = bert.layer_norm(sizes.width)
        self.pano_ang_layer_norm = bert.layer_norm(sizes.width)
        self.pano_encoder = bert.BertStack(sizes, sizes.panorama_layers)

    def start(self) -> Tensor:
        token: Tensor = self.layer_norm(self.cls_token + self.type_embedding.weight)
        return token

    def context(self, features: Tensor, angles: Tensor, step: int) -> Tensor:
        views = self.pano_img_layer_norm(self.pano_img_linear(features))
        views = views + self.pano_ang_layer_norm(self.pano_ang_linear(angles))
        panorama: Tensor = self.pano_encoder(views).mean(1)
        return panorama + self.position_embeddings.weight[step] + self.type_embedding.weight


class Encoder(bert.BertStack):
    """HAMT's text layers and cross-modal layers."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__(sizes, sizes.text_layers)
        self.x_layers = bert.Layers(bert.CrossLayer(sizes) for _ in range(sizes.cross_layers))
