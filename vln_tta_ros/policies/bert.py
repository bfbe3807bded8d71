"""BERT's building blocks. Attribute names are the keys of the authors' checkpoints."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.options import option
from vln_tta_ros.policies.attention import Attention

DROPOUT = 0.1


@dataclass(frozen=True)
class BertSizes:
    width: int = option(768, "Width of every token.", minimum=1)
    heads: int = option(12, "Attention heads.", minimum=1)
    feed_forward: int = option(3072, "Width inside a feed-forward block.", minimum=1)
    vocabulary: int = option(30522, "Rows of the word table.", minimum=1)
    positions: int = option(512, "Rows of the text position table.", minimum=1)


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


class TextEmbeddings(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(sizes.vocabulary, sizes.width)
        self.position_embeddings = nn.Embedding(sizes.positions, sizes.width)
        self.token_type_embeddings = nn.Embedding(2, sizes.width)
        self.LayerNorm = layer_norm(sizes.width)

    def forward(self, ids: Tensor) -> Tensor:
        tokens = self.word_embeddings(ids) + self.position_embeddings.weight[: ids.shape[1]]
        tokens = self.LayerNorm(tokens + self.token_type_embeddings.weight[0])
        return functional.dropout(tokens, DROPOUT, self.training)

    @property
    def visual_mark(self) -> Tensor:
        return self.token_type_embeddings.weight[1]


class Residual(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, width)
        self.LayerNorm = layer_norm(width)

    def forward(self, update: Tensor, tokens: Tensor) -> Tensor:
        update = functional.dropout(self.dense(update), DROPOUT, self.training)
        normalised: Tensor = self.LayerNorm(tokens + update)
        return normalised


class Expansion(nn.Module):
    """The first half of a feed-forward block; a `Residual` is the second."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.dense = nn.Linear(sizes.width, sizes.feed_forward)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.gelu(self.dense(tokens))


class SelfAttention(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.self = Attention(sizes.width, sizes.heads)
        self.output = Residual(sizes.width, sizes.width)

    def forward(self, tokens: Tensor, real: Tensor | None) -> Tensor:
        updated: Tensor = self.output(self.self(tokens, tokens, real), tokens)
        return updated


class CrossAttention(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.att = Attention(sizes.width, sizes.heads)
        self.output = Residual(sizes.width, sizes.width)

    def forward(self, tokens: Tensor, memory: Tensor, memory_real: Tensor) -> Tensor:
        updated: Tensor = self.output(self.att(tokens, memory, memory_real), tokens)
        return updated


class BertLayer(nn.Module):
    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.attention = SelfAttention(sizes)
        self.intermediate = Expansion(sizes)
        self.output = Residual(sizes.feed_forward, sizes.width)

    def forward(self, tokens: Tensor, real: Tensor | None) -> Tensor:
        tokens = self.attention(tokens, real)
        updated: Tensor = self.output(self.intermediate(tokens), tokens)
        return updated


class BertStack(nn.Module):
    def __init__(self, sizes: BertSizes, layers: int) -> None:
        super().__init__()
        self.layer = nn.ModuleList(BertLayer(sizes) for _ in range(layers))

    def forward(self, tokens: Tensor, real: Tensor | None = None) -> Tensor:
        for layer in self.layer:
            tokens = layer(tokens, real)
        return tokens


class CrossLayer(nn.Module):
    """Vision and text read each other through one set of attention weights."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.visual_attention = CrossAttention(sizes)
        self.visn_self_att, self.lang_self_att = SelfAttention(sizes), SelfAttention(sizes)
        self.visn_inter, self.lang_inter = Expansion(sizes), Expansion(sizes)
        self.visn_output = Residual(sizes.feed_forward, sizes.width)
        self.lang_output = Residual(sizes.feed_forward, sizes.width)

    def forward(
        self, visual: Tensor, visual_real: Tensor, text: Tensor, text_real: Tensor
    ) -> tuple[Tensor, Tensor]:
        visual, text = (
            self.visn_self_att(self.visual_attention(visual, text, text_real), visual_real),
            self.lang_self_att(self.visual_attention(text, visual, visual_real), text_real),
        )
        return (
            self.visn_output(self.visn_inter(visual), visual),
            self.lang_output(self.lang_inter(text), text),
        )
