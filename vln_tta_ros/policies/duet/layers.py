"""DUET's three encoders."""

from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.inference.linear import Linear, linear
from vln_tta_ros.policies.duet.inputs import GEOMETRY
from vln_tta_ros.policies.layers import bert


class PanoramaLayer(nn.Module):
    """A transformer layer that, unlike all others, normalises first, with torch's own epsilon."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.self_attn = nn.MultiheadAttention(sizes.width, sizes.heads, batch_first=True)
        self.linear1 = Linear(sizes.width, sizes.feed_forward)
        self.linear2 = Linear(sizes.feed_forward, sizes.width)
        self.norm1, self.norm2 = nn.LayerNorm(sizes.width), nn.LayerNorm(sizes.width)
        self.dropout = nn.Dropout(bert.DROPOUT)

    def forward(self, tokens: Tensor, valid: Tensor) -> Tensor:
        tokens = tokens + self.dropout(self.attend(self.norm1(tokens), valid))
        hidden = self.dropout(functional.gelu(self.linear1(self.norm2(tokens))))
        updated: Tensor = tokens + self.dropout(self.linear2(hidden))
        return updated

    def attend(self, tokens: Tensor, valid: Tensor) -> Tensor:
        """Compute what `self_attn` does, with quicker matrix products."""
        own = self.self_attn
        stacked = linear(tokens, own.in_proj_weight, own.in_proj_bias)
        queries, keys, values = stacked.unflatten(2, (3, own.num_heads, -1)).permute(2, 0, 3, 1, 4)
        read = functional.scaled_dot_product_attention(queries, keys, values, valid[:, None, None])
        return linear(read.transpose(1, 2).flatten(2), own.out_proj.weight, own.out_proj.bias)


class PanoramaStack(nn.Module):
    """The panorama's layers, and a last norm."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.layers = bert.Layers(PanoramaLayer(sizes) for _ in range(sizes.panorama_layers))
        self.norm = bert.layer_norm(sizes.width)

    def forward(self, tokens: Tensor, valid: Tensor) -> Tensor:
        for layer in self.layers:
            tokens = layer(tokens, valid)
        normalised: Tensor = self.norm(tokens)
        return normalised


class PanoramaEncoder(nn.Module):
    """Encodes a panorama's view and object tokens with self-attention."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        width = sizes.width
        self.img_linear, self.img_layer_norm = _projection(sizes.feature_width, width)
        self.loc_linear, self.loc_layer_norm = _projection(GEOMETRY, width)
        self.nav_type_embedding = nn.Embedding(3, width)
        self.layer_norm = bert.layer_norm(width)
        self.pano_encoder = PanoramaStack(sizes)

    def forward(
        self, features: Tensor, geometry: Tensor, kinds: Tensor, mark: Tensor, valid: Tensor
    ) -> Tensor:
        tokens = self.img_layer_norm(self.img_linear(features))
        tokens = tokens + self.loc_layer_norm(self.loc_linear(geometry))
        tokens = self.layer_norm(tokens + self.nav_type_embedding(kinds) + mark)
        encoded: Tensor = self.pano_encoder(tokens, valid)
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
    return Linear(inputs, width), bert.layer_norm(width)
