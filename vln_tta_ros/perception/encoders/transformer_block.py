"""The pre-norm transformer block that ViT and SigLIP's two towers share."""

from torch import Tensor, nn
from torch.nn import functional

LAYER_NORM_EPSILON = 1e-6


class Block(nn.Module):
    """Self-attention, then an MLP, on tokens of [batch, tokens, width].

    Attribute names are timm's keys. `gelu` is 'none' for the exact GELU, or 'tanh'.
    """

    def __init__(self, width: int, heads: int, hidden: int, gelu: str = "none") -> None:
        super().__init__()
        self.heads, self.gelu = heads, gelu
        self.norm1 = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.norm2 = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, hidden), "fc2": nn.Linear(hidden, width)})

    def forward(self, tokens: Tensor) -> Tensor:
        return self.feed_forward(self.attend(tokens)[0])

    def attend(
        self, tokens: Tensor, sizes: Tensor | None = None, rows: int | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Apply self-attention. Return the first `rows` tokens, the queries and the keys.

        `sizes`, of [batch, tokens], counts the patches in each merged token, and weights it.
        The queries and keys are [batch, heads, tokens, head width].
        """
        stacked = self.attn["qkv"](self.norm1(tokens)).unflatten(2, (3, self.heads, -1))
        queries, keys, values = stacked.permute(2, 0, 3, 1, 4)
        bias = None if sizes is None else sizes.log()[:, None, None]
        attended = functional.scaled_dot_product_attention(queries[:, :, :rows], keys, values, bias)
        update = self.attn["proj"](attended.transpose(1, 2).flatten(2))
        return tokens[:, :rows] + update, queries, keys

    def feed_forward(self, tokens: Tensor) -> Tensor:
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(tokens)), approximate=self.gelu)
        updated: Tensor = tokens + self.mlp["fc2"](hidden)
        return updated
