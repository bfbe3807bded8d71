"""BERT's building blocks. Attribute names are the keys of the authors' checkpoints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.options import option
from vln_tta_ros.inference.linear import Linear, skipping_padding
from vln_tta_ros.policies.layers.attention import Attention
from vln_tta_ros.policies.personal.gates import opened

DROPOUT = 0.1
Layer = TypeVar("Layer", bound=nn.Module)
Rows = slice | list[int]
"""The tokens whose results are needed."""


class Text(NamedTuple):
    """Encoded instructions of [batch, tokens, width], and their padding mask."""

    tokens: Tensor
    valid: Tensor
    owners: Tensor | None = None
    """If several steps share an instruction: the row that each reads."""

    def for_each_step(self, rows: Tensor) -> Tensor:
        return rows if self.owners is None else rows.index_select(0, self.owners)

    def unshared(self) -> "Text":
        return Text(self.for_each_step(self.tokens), self.for_each_step(self.valid))


@dataclass(frozen=True)
class BertSizes:
    """The `network` settings of RecBERT, HAMT and DUET."""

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
    """BERT's word, position and token-type embeddings."""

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
    """A linear layer and dropout, followed by a residual connection and LayerNorm."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.dense = Linear(inputs, width)
        self.LayerNorm = layer_norm(width)

    def forward(self, update: Tensor, tokens: Tensor, valid: Tensor | None = None) -> Tensor:
        update = skipping_padding(self.dense, update, valid)
        update = functional.dropout(update, DROPOUT, self.training)
        normalised: Tensor = self.LayerNorm(tokens + update)
        return normalised


class Expansion(nn.Module):
    """The first half of a feed-forward block; a `Residual` is the second."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.dense = Linear(sizes.width, sizes.feed_forward)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.gelu(self.dense(tokens))


def feed_forward(
    expand: Expansion, output: Residual, tokens: Tensor, valid: Tensor | None
) -> Tensor:
    return skipping_padding(lambda rows: output(expand(rows), rows), tokens, valid)


class SelfAttention(nn.Module):
    """BERT's self-attention block."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.self = Attention(sizes.width, sizes.heads, reads_itself=True)
        self.output = Residual(sizes.width, sizes.width)

    def forward(self, tokens: Tensor, valid: Tensor | None, bias: Tensor | None = None) -> Tensor:
        attended = self.self.attend(tokens, *self.self.project(tokens, valid), valid, bias, valid)
        updated: Tensor = self.output(attended, tokens, valid)
        return updated

    def of_rows(self, tokens: Tensor, valid: Tensor, rows: Rows) -> Tensor:
        few = tokens[:, rows]
        updated: Tensor = self.output(self.self.attend_few(few, tokens, valid), few)
        return updated


class CrossAttention(nn.Module):
    """An attention block from visual tokens to the text."""

    def __init__(self, sizes: BertSizes, text_width: int = 0) -> None:
        super().__init__()
        self.att = Attention(sizes.width, sizes.heads, memory_width=text_width)
        self.output = Residual(sizes.width, sizes.width)
        self._last: tuple[Tensor, tuple[Tensor, Tensor]] | None = None

    def forward(self, tokens: Tensor, text: Text, valid: Tensor | None = None) -> Tensor:
        keys, values, words = map(text.for_each_step, (*self._project(text.tokens), text.valid))
        attended = self.att.attend(tokens, keys, values, words, valid_tokens=valid)
        updated: Tensor = self.output(attended, tokens, valid)
        return updated

    def _project(self, text: Tensor) -> tuple[Tensor, Tensor]:
        """Project the text. In inference mode no weight changes, so the result is cached."""
        if not (torch.is_inference_mode_enabled() and text.is_inference()):
            return self.att.project(text)
        if self._last is None or self._last[0] is not text:
            self._last = text, self.att.project(text)
        return self._last[1]


class BertLayer(nn.Module):
    """One BERT layer: self-attention, then a feed-forward block."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.attention = SelfAttention(sizes)
        self.intermediate = Expansion(sizes)
        self.output = Residual(sizes.feed_forward, sizes.width)

    def forward(self, tokens: Tensor, valid: Tensor | None) -> Tensor:
        return feed_forward(self.intermediate, self.output, self.attention(tokens, valid), valid)


class BertStack(nn.Module):
    """A stack of BERT layers."""

    def __init__(self, sizes: BertSizes, layers: int) -> None:
        super().__init__()
        self.layer = nn.ModuleList(BertLayer(sizes) for _ in range(layers))

    def forward(self, tokens: Tensor, valid: Tensor | None = None) -> Tensor:
        for layer in self.layer:
            tokens = layer(tokens, valid)
        return tokens


class VisualLayer(nn.Module):
    """A layer in which visual tokens attend to the text, and then to each other."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__()
        self.visual_attention = CrossAttention(sizes)
        self.visn_self_att = SelfAttention(sizes)
        self.visn_inter = Expansion(sizes)
        self.visn_output = Residual(sizes.feed_forward, sizes.width)

    def forward(
        self, visual: Tensor, valid: Tensor, text: Text, bias: Tensor | None = None
    ) -> Tensor:
        return self.mix(self.visual_attention(visual, text, valid), valid, bias)

    def of_rows(self, visual: Tensor, valid: Tensor, text: Text, rows: Rows) -> Tensor:
        few = self.visn_self_att.of_rows(self.visual_attention(visual, text, valid), valid, rows)
        return feed_forward(self.visn_inter, self.visn_output, few, None)

    def mix(self, visual: Tensor, valid: Tensor, bias: Tensor | None = None) -> Tensor:
        visual = self.visn_self_att(visual, valid, bias)
        return feed_forward(self.visn_inter, self.visn_output, visual, valid)


class CrossLayer(VisualLayer):
    """A `VisualLayer` whose text also attends to vision, through the same attention weights."""

    def __init__(self, sizes: BertSizes) -> None:
        super().__init__(sizes)
        self.lang_self_att = SelfAttention(sizes)
        self.lang_inter = Expansion(sizes)
        self.lang_output = Residual(sizes.feed_forward, sizes.width)

    def update_text(
        self, visual: Tensor, valid: Tensor, text: Text, rows: Rows | None = None
    ) -> Tensor:
        """Update the text from the visual tokens. The text must have a row for each step."""
        cross = self.visual_attention
        with opened([cross.att], None):  # only the visual side is personal
            tokens = cross.output(cross.att(text.tokens, visual, valid), text.tokens)
        if rows is None:
            return self.refine_text(tokens, text.valid)
        few = self.lang_self_att.of_rows(tokens, text.valid, rows)
        return feed_forward(self.lang_inter, self.lang_output, few, None)

    def refine_text(self, tokens: Tensor, valid: Tensor) -> Tensor:
        tokens = self.lang_self_att(tokens, valid)
        return feed_forward(self.lang_inter, self.lang_output, tokens, valid)


class Head(nn.Module):
    """An MLP that gives one logit for each token. `dropout` shifts the last layer's key."""

    def __init__(self, inputs: int, width: int, dropout: bool = False) -> None:
        super().__init__()
        hidden = [nn.Linear(inputs, width), nn.ReLU(), layer_norm(width)]
        dropped = [nn.Dropout(DROPOUT)] if dropout else []
        self.net = nn.Sequential(*hidden, *dropped, nn.Linear(width, 1))

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.net(tokens)[..., 0]
        return logits
