"""ViLBERT's two streams. Only the visual one is updated at a step."""

from dataclasses import dataclass, replace

from torch import Tensor, nn

from vln_tta_ros.core.options import option
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.transformer import ANGLE_WIDTH, BOX_WIDTH
from vln_tta_ros.policies.recbert.model import VisionEncoder


@dataclass(frozen=True)
class VilbertSizes(bert.BertSizes):
    """The `network` settings of ViLBERT. The inherited ones are the visual stream's."""

    text_width: int = option(768, "Width of the text's tokens.", minimum=1)
    text_heads: int = option(12, "The text encoder's attention heads.", minimum=1)
    text_feed_forward: int = option(3072, "Width inside its feed-forward blocks.", minimum=1)

    @property
    def of_text(self) -> bert.BertSizes:
        own = self.text_width, self.text_heads, self.text_feed_forward
        return replace(self, width=own[0], heads=own[1], feed_forward=own[2])


class Pooler(nn.Module):
    """Projects the first token, with a ReLU."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, width)

    def forward(self, tokens: Tensor) -> Tensor:
        pooled: Tensor = self.dense(tokens[:, 0]).relu()
        return pooled


class ObjectEmbeddings(nn.Module):
    """Embeds an object's feature, its box and its direction."""

    def __init__(self, sizes: VilbertSizes) -> None:
        super().__init__()
        self.image_embeddings = nn.Linear(sizes.feature_width, sizes.width)
        self.image_location_embeddings = nn.Linear(BOX_WIDTH, sizes.width)
        self.image_orientation_embeddings = nn.Linear(ANGLE_WIDTH, sizes.width)
        self.LayerNorm = bert.layer_norm(sizes.width)

    def forward(self, features: Tensor, angles: Tensor, boxes: Tensor) -> Tensor:
        located = self.image_location_embeddings(boxes) + self.image_orientation_embeddings(angles)
        tokens: Tensor = self.LayerNorm(self.image_embeddings(features) + located)
        return tokens


class ConnectionLayer(nn.Module):
    """A layer in which the visual tokens attend to the text."""

    def __init__(self, sizes: VilbertSizes) -> None:
        super().__init__()
        self.visual_attention = bert.CrossAttention(sizes, sizes.text_width)
        self.v_intermediate = bert.Expansion(sizes)
        self.v_output = bert.Residual(sizes.feed_forward, sizes.width)

    def forward(self, visual: Tensor, valid: Tensor, text: bert.Text) -> Tensor:
        visual = self.visual_attention(visual, text, valid)
        return bert.feed_forward(self.v_intermediate, self.v_output, visual, valid)


class Encoder(bert.BertStack):
    """The text layers, the connection layers and the visual layers."""

    def __init__(self, sizes: VilbertSizes) -> None:
        super().__init__(sizes.of_text, sizes.text_layers)
        self.c_layer = bert.Layers(ConnectionLayer(sizes) for _ in range(sizes.cross_layers))
        self.v_layer = bert.Layers(bert.BertLayer(sizes) for _ in range(sizes.cross_layers))


class Trunk(nn.Module):
    """All that a checkpoint has under `vln_bert`."""

    def __init__(self, sizes: VilbertSizes) -> None:
        super().__init__()
        self.embeddings = bert.TextEmbeddings(sizes.of_text)
        self.v_embeddings, self.scene_encoder = ObjectEmbeddings(sizes), VisionEncoder(sizes)
        self.encoder = Encoder(sizes)
        self.t_pooler = Pooler(sizes.text_width, sizes.width)
        self.v_pooler = Pooler(sizes.width, sizes.width)
