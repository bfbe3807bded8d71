"""BERT's building blocks. Attribute names are the keys of the authors' checkpoints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.options import option
from vln_tta_ros.policies.attention import Attention
from vln_tta_ros.policies.gates import opened

DROPOUT = 0.1
Layer = TypeVar("Layer", bound=nn.Module)


@dataclass(frozen=True)
class BertSizes:
    width: int = option(768, "Width of every token.", minimum=1)
    heads: int = option(12, "Attention heads.", minimum=1)
    feed_forward: int = option(3072, "Width inside a feed-forward block.", minimum=1)
    vocabulary: int = option(30522, "Rows of the word table.", minimum=1)
    positions: int = option(512, "Rows of the text position table.", minimum=1)
    feature_width: int = option(768, "Length of a view's or an object's vector.", minimum=1)
    step_rows: int = option(100, "Rows of the step table.", minimum=2)
    text_layers: int = option(9, "Layers of the text encoder.", minimum=0)
    panorama_layers: int = option(2, "Layers of the panorama encoder.", minimum=1)
    cross_layers: int = option(4, "Cross-modal layers.", minimum=1)


class Layers(nn.ModuleList, Generic[Layer]):
    """A module list that a type checker can see into."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        super().__init__(layers)

    def __iter__(self) -> Iterator[Layer]:
        return cast(Iterator[Layer], super().__iter__())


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
        self.self = Attention(sizes.width, sizes.heads, reads_itself=True)
        self.output = Residual(sizes.width, sizes.width)

    def forward(self, tokens: Tensor, real: Tensor | None, bias: Tensor | None = None) -> Tensor:
        updated: Tensor = self.output(self.self(tokens, tokens, real, bias), tokens)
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


class VisualLayer(nn.Module):
    """Vision reads the text, and then itself."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.visual_attention = CrossAttention(sizes)
        self.visn_self_att = SelfAttention(sizes)
        self.visn_inter = Expansion(sizes)
        self.visn_output = Residual(sizes.feed_forward, sizes.width)

    def forward(
        self,
        visual: Tensor,
        real: Tensor,
        text: Tensor,
        text_real: Tensor,
        bias: Tensor | None = None,
    ) -> Tensor:
        return self.mix(self.visual_attention(visual, text, text_real), real, bias)

    def mix(self, visual: Tensor, real: Tensor, bias: Tensor | None = None) -> Tensor:
        visual = self.visn_self_att(visual, real, bias)
        mixed: Tensor = self.visn_output(self.visn_inter(visual), visual)
        return mixed


class CrossLayer(VisualLayer):
    """The text can read vision too, through the same attention weights."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__(sizes)
        self.lang_self_att = SelfAttention(sizes)
        self.lang_inter = Expansion(sizes)
        self.lang_output = Residual(sizes.feed_forward, sizes.width)

    def update_text(self, visual: Tensor, real: Tensor, text: Tensor, text_real: Tensor) -> Tensor:
        with opened([self.visual_attention.att], None):  # only the visual side is personal
            text = self.visual_attention(text, visual, real)
        text = self.lang_self_att(text, text_real)
        updated: Tensor = self.lang_output(self.lang_inter(text), text)
        return updated


class Head(nn.Module):
    """One number for each token. A dropout layer shifts the last layer's key."""

    def __init__(self, inputs: int, width: int, dropout: bool = False) -> None:
        super().__init__()
        hidden = [nn.Linear(inputs, width), nn.ReLU(), layer_norm(width)]
        self.net = nn.Sequential(*hidden, *[nn.Dropout(DROPOUT)] * dropout, nn.Linear(width, 1))

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.net(tokens)[..., 0]
        return logits
