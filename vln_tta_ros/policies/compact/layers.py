"""The compact policy's larger layers. The speaker reads routes with the same LSTM."""

import torch
from torch import Tensor, nn

from vln_tta_ros.policies.layers.attention import Attention
from vln_tta_ros.policies.policy import State


class TextEncoder(nn.Module):
    """A bidirectional LSTM that also encodes each token's position in the sequence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, width, batch_first=True)
        self.backward = nn.LSTM(width, width, batch_first=True)
        self.merge = nn.Linear(2 * width, width)
        self.position = nn.Linear(3, width)
        self.norm = nn.LayerNorm(width)

    def train(self, mode: bool = True) -> "TextEncoder":
        # Nothing here drops out, and cuDNN gives an LSTM's gradients only in training mode.
        return super().train(True)

    def forward(self, words: Tensor, valid: Tensor) -> Tensor:
        index = torch.arange(words.shape[1], device=words.device).expand_as(valid)
        length = valid.sum(1, keepdim=True)
        remaining = (length - 1 - index).clamp(min=0)
        # Reversing each row by hand is several times faster on a CPU than a packed sequence.
        reverse = remaining[..., None].expand_as(words)
        backward = self.backward(words.gather(1, reverse))[0].gather(1, reverse)
        context = self.merge(torch.cat([self.onward(words)[0], backward], 2))
        position = torch.stack([2 * index / length - 1, index / 30, remaining / 30], 2)
        encoded: Tensor = self.norm(context + 0.3 * words + 0.3 * self.position(position))
        return encoded


class ActionLayer(nn.Module):
    """A transformer layer in which each action attends to the text, then to the other actions."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.text_norm, self.rival_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.text_attention = Attention(width, heads)
        self.rival_attention = Attention(width, heads, reads_itself=True)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(
        self, actions: Tensor, valid: Tensor | None, state: State, bias: Tensor | None = None
    ) -> Tensor:
        text = state["action_keys"], state["action_values"], state["real"]
        actions = actions + self.text_attention.attend(self.text_norm(actions), *text)
        others = self.rival_norm(actions)
        actions = actions + self.rival_attention(others, others, valid, bias)
        updated: Tensor = actions + self.feed_forward(actions)
        return updated
