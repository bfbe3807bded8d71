"""SigLIP's image tower and text tower, for inference."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.perception.encoders.transformer_block import LAYER_NORM_EPSILON, Block


@dataclass(frozen=True)
class TowerConfig:
    """A tower's sizes. The names and defaults are those of the hub's config.json."""

    hidden_size: int = 768
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    image_size: int = 224
    patch_size: int = 16
    vocab_size: int = 32000
    max_position_embeddings: int = 64

    @property
    def patches_per_side(self) -> int:
        return self.image_size // self.patch_size


class ImageTower(nn.Module):
    """Turns images into patch tokens, and pools any set of those into an embedding."""

    def __init__(self, config: TowerConfig) -> None:
        super().__init__()
        width, patch = config.hidden_size, config.patch_size
        self.config = config
        self.patch_embedding = nn.Conv2d(3, width, patch, patch)
        self.position_embedding = nn.Embedding(config.patches_per_side**2, width)
        self.blocks: nn.Module = _blocks(config)
        self.post_layernorm = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.head = AttentionPool(config)

    def forward(self, images: Tensor) -> Tensor:
        """From images of [batch, 3, size, size], in [-1, 1], to [batch, patches, width]."""
        patches = self.patch_embedding(images).flatten(2).transpose(1, 2)
        tokens = self.blocks((patches + self.position_embedding.weight).contiguous())
        normalised: Tensor = self.post_layernorm(tokens)
        return normalised


class AttentionPool(nn.Module):
    """SigLIP's pooling head: one learnt query attends to the patch tokens."""

    def __init__(self, config: TowerConfig) -> None:
        super().__init__()
        width, hidden = config.hidden_size, config.intermediate_size
        self.probe = nn.Parameter(Tensor(1, 1, width))
        self.attention = nn.MultiheadAttention(width, config.num_attention_heads, batch_first=True)
        self.layernorm = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, hidden), "fc2": nn.Linear(hidden, width)})

    def forward(self, tokens: Tensor, included: Tensor) -> Tensor:
        """Pool tokens of [tokens, width] into unit vectors of [regions, width].

        `included`, of [regions, tokens], marks each region's tokens. No region may be empty.
        """
        queries, keys = self.probe.expand(1, len(included), -1), tokens[None]
        pooled = self.attention(queries, keys, keys, attn_mask=~included, need_weights=False)[0][0]
        hidden = functional.gelu(self.mlp["fc1"](self.layernorm(pooled)), approximate="tanh")
        return functional.normalize((pooled + self.mlp["fc2"](hidden)).float(), dim=1)


class TextTower(nn.Module):
    """Turns token ids into an embedding."""

    def __init__(self, config: TowerConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.config = config
        self.token_embedding = nn.Embedding(config.vocab_size, width)
        self.position_embedding = nn.Embedding(config.max_position_embeddings, width)
        self.blocks = _blocks(config)
        self.final_layer_norm = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.head = nn.Linear(width, width)

    def forward(self, ids: Tensor) -> Tensor:
        """From ids of [batch, 64] to unit vectors of [batch, width].

        SigLIP was trained to attend to the padding, and to read the last position.
        """
        tokens = self.blocks(self.token_embedding(ids) + self.position_embedding.weight)
        return functional.normalize(self.head(self.final_layer_norm(tokens[:, -1])), dim=1)


def _blocks(config: TowerConfig) -> nn.Sequential:
    sizes = config.hidden_size, config.num_attention_heads, config.intermediate_size
    return nn.Sequential(*(Block(*sizes, gelu="tanh") for _ in range(config.num_hidden_layers)))
