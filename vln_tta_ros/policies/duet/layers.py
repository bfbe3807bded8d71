"""DUET's three encoders."""

from torch import Tensor, nn

from vln_tta_ros.policies.duet.inputs import GEOMETRY
from vln_tta_ros.policies.layers import bert


class PanoramaEncoder(nn.Module):
    """Encodes a panorama's view and object tokens with self-attention."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        width = sizes.width
        self.img_linear, self.img_layer_norm = _projection(sizes.feature_width, width)
        self.loc_linear, self.loc_layer_norm = _projection(GEOMETRY, width)
        self.nav_type_embedding = nn.Embedding(3, width)
        self.layer_norm = bert.layer_norm(width)
        # Unlike all others, these layers normalise first, and with torch's own epsilon.
        layer = nn.TransformerEncoderLayer(
            width, sizes.heads, sizes.feed_forward, bert.DROPOUT, "gelu",
            batch_first=True, norm_first=True,
        )  # fmt: skip
        self.pano_encoder = nn.TransformerEncoder(
            layer, sizes.panorama_layers, bert.layer_norm(width), enable_nested_tensor=False
        )

    def forward(
        self, features: Tensor, geometry: Tensor, kinds: Tensor, mark: Tensor, valid: Tensor
    ) -> Tensor:
        tokens = self.img_layer_norm(self.img_linear(features))
        tokens = tokens + self.loc_layer_norm(self.loc_linear(geometry))
        tokens = self.layer_norm(tokens + self.nav_type_embedding(kinds) + mark)
        encoded: Tensor = self.pano_encoder(tokens, src_key_padding_mask=~valid)
        return encoded


class VisualStack(nn.Module):
    """A stack of cross-modal layers, split into the trunk and the last layer."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.x_layers = bert.Layers(bert.VisualLayer(sizes) for _ in range(sizes.cross_layers))

    def trunk(
        self, tokens: Tensor, valid: Tensor, text: bert.Text, bias: Tensor | None = None
    ) -> Tensor:
        for layer in list(self.x_layers)[:-1]:
            tokens = layer(tokens, valid, text, bias)
        return tokens

    @property
    def top(self) -> bert.VisualLayer:
        return list(self.x_layers)[-1]


class LocalEncoder(nn.Module):
    """DUET's fine-scale encoder, over the present panorama."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.vp_pos_embeddings = nn.Sequential(*_projection(2 * GEOMETRY, sizes.width))
        self.encoder = VisualStack(sizes)


class MapEncoder(nn.Module):
    """DUET's coarse-scale encoder, over the nodes of the map."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.gmap_pos_embeddings = nn.Sequential(*_projection(GEOMETRY, sizes.width))
        self.gmap_step_embeddings = nn.Embedding(sizes.step_rows, sizes.width)
        self.encoder = VisualStack(sizes)
        self.sprel_linear = nn.Linear(1, 1)

    def embed(self, visual: Tensor, steps: Tensor, geometry: Tensor) -> Tensor:
        tokens = visual + self.gmap_step_embeddings(steps)
        placed: Tensor = tokens + self.gmap_pos_embeddings(geometry)
        return placed


def _projection(inputs: int, width: int) -> tuple[nn.Linear, nn.LayerNorm]:
    return nn.Linear(inputs, width), bert.layer_norm(width)
