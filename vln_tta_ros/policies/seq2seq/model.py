"""The sequence-to-sequence agent of CVDN's authors (Thomason et al., 2019)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import nearest_view
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.personal.gates import Gates, PublishedModulator
from vln_tta_ros.policies.personal.parts import PersonalParts, SplitHead
from vln_tta_ros.policies.planner import Planner
from vln_tta_ros.policies.policy import Policy, PolicyOutput, State
from vln_tta_ros.policies.seq2seq.planner import LowLevelPlanner
from vln_tta_ros.policies.tokenizer import Tokenizer

MAX_TOKENS, MAX_STEPS = 720, 80
_ACTIONS, _ACTION_ROWS, _START = 6, 8, 6
_PREFIX_TOKENS, _BOTTLENECK, _DROPOUT = 4, 64, 0.5
_GATED = ["decoder.attention_layer", "decoder.decoder2action"]


@dataclass(frozen=True)
class Seq2SeqSizes:
    """The `network` settings of the sequence-to-sequence agent."""

    width: int = option(512, "Width of both LSTMs.", minimum=1)
    word_width: int = option(256, "Length of a word's vector.", minimum=1)
    action_width: int = option(32, "Length of an action's vector.", minimum=1)
    feature_width: int = option(2048, "Length of a view's vector.", minimum=1)


class Encoder(nn.Module):
    """Reads the dialogue in one direction."""

    def __init__(self, sizes: Seq2SeqSizes, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, sizes.word_width, padding_idx=0)
        self.lstm = nn.LSTM(sizes.word_width, sizes.width, batch_first=True)
        self.encoder2decoder = nn.Linear(sizes.width, sizes.width)

    def forward(self, ids: Tensor, valid: Tensor) -> State:
        words = functional.dropout(self.embedding(ids), _DROPOUT, self.training)
        packed = nn.utils.rnn.pack_padded_sequence(words, valid.sum(1).cpu(), True, False)
        # It has no dropout of its own, and cuDNN gives an LSTM's gradients only in training mode.
        outputs, (last, cell) = self.lstm.train()(packed)
        text = nn.utils.rnn.pad_packed_sequence(outputs, batch_first=True)[0]
        text = functional.dropout(text, _DROPOUT, self.training)
        return {"text": text, "state": self.encoder2decoder(last[0]).tanh(), "cell": cell[0]}


class SoftDotAttention(nn.Module):
    """Unscaled attention to the text, joined with its query."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear_in = nn.Linear(width, width, bias=False)
        self.linear_out = nn.Linear(2 * width, width, bias=False)

    def forward(self, query: Tensor, text: Tensor, valid: Tensor) -> Tensor:
        scores = (text @ self.linear_in(query)[..., None])[..., 0].masked_fill(~valid, -math.inf)
        read = (scores.softmax(1)[:, None] @ text)[:, 0]
        return torch.tanh(self.linear_out(torch.cat([read, query], 1)))


class PersonalDecoder(nn.Module):
    """FedNASP's SPI for this agent: tokens before the text, and an adapter before the head."""

    def __init__(self, width: int, bottleneck: int) -> None:
        super().__init__()
        self.prefix_tokens = nn.Parameter(0.02 * torch.randn(1, _PREFIX_TOKENS, width))
        self.adapter_down = nn.Linear(width, bottleneck)
        self.adapter_up = nn.Linear(bottleneck, width)
        for parameter in self.adapter_up.parameters():
            nn.init.zeros_(parameter)

    def shift(self, attended: Tensor) -> Tensor:
        shift = self.adapter_up(self.adapter_down(attended).relu())
        return functional.dropout(shift, _DROPOUT, self.training)


class Decoder(nn.Module):
    """The recurrent cell, its attention and its head."""

    def __init__(self, sizes: Seq2SeqSizes) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_ACTION_ROWS, sizes.action_width)
        self.lstm = nn.LSTMCell(sizes.action_width + sizes.feature_width, sizes.width)
        self.attention_layer = SoftDotAttention(sizes.width)
        self.decoder2action = nn.Linear(sizes.width, _ACTIONS)
        self.personal: PersonalDecoder | None = None


class Seq2Seq(Policy):
    """An LSTM that sees the one view that it faces, and turns, tilts or goes forward."""

    chooses_places = False

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.sizes = sizes = options.build_strictly(Seq2SeqSizes, config.network)
        self.encoder, self.decoder = Encoder(sizes, len(tokenizer.vocabulary)), Decoder(sizes)

    def fit_personal_parts(self, parts: PersonalParts) -> None:
        if parts.split_head:
            self.decoder.decoder2action = SplitHead(self.decoder.decoder2action)
            return
        width, count = self.sizes.width, len(_GATED)
        self.decoder.personal = PersonalDecoder(width, parts.bottleneck or _BOTTLENECK)
        self.personal = (
            Gates((), parts.gate, count)
            if parts.gate
            else PublishedModulator((), width, self.feature_width, parts.branch_width, count)
        )

    def planner(self, instruction: Instruction) -> Planner:
        return LowLevelPlanner(self.step_limit(instruction))

    def token_ids(self, instruction: Instruction) -> list[int]:
        """Tokenise, and keep the end: the newest turns and the target."""
        return self.tokenizer.encode(instruction)[-self.token_limit(instruction) :]

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        encoded: State = self.encoder(ids, valid)
        return encoded | {"real": valid, "action": torch.full_like(ids[:, 0], _START)}

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        faced = [
            self.view_vectors(seen)[nearest_view(seen.pose.heading, seen.pose.elevation)]
            for seen in (each.observation for each in situations)
        ]
        shares = [len(each.trail) / self.config.max_steps for each in situations]
        statistics = torch.tensor([(share, 1 - share) for share in shares], device=self.device)
        return self.step(state, torch.from_numpy(np.stack(faced)).to(self.device), statistics)

    def step(self, state: State, view: Tensor, statistics: Tensor) -> PolicyOutput:
        """Score one step from its tensors."""
        decoder, text, valid, gates = self.decoder, state["text"], state["real"], None
        inputs = torch.cat([decoder.embedding(state["action"]), view], 1)
        inputs = functional.dropout(inputs, _DROPOUT, self.training)
        hidden, cell = decoder.lstm(inputs, (state["state"], state["cell"]))
        if self.personal is not None and decoder.personal is not None:
            gates = self.personal.of(state["state"].detach(), view, statistics)
            text = torch.cat([gates[:, :1, None] * decoder.personal.prefix_tokens, text], 1)
            valid = functional.pad(valid, (_PREFIX_TOKENS, 0), value=True)
        query = functional.dropout(hidden, _DROPOUT, self.training)
        attended = decoder.attention_layer(query, text, valid)
        if gates is not None and decoder.personal is not None:
            attended = attended + gates[:, 1:] * decoder.personal.shift(attended)
        features = attended[:, None].expand(-1, _ACTIONS, -1)
        pending = state | {"state": hidden, "cell": cell}
        logits = decoder.decoder2action(attended)
        return PolicyOutput(logits, state["state"], hidden, features, pending, gates=gates)

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        return pending | {"action": torch.tensor(actions, device=self.device)}

    def attention_sites(self) -> list[str]:
        return list(_GATED)

    def parameter_groups(self) -> dict[str, list[str]]:
        groups = self.groups_by_prefix(("encoder.",), (f"{_GATED[0]}.",), (f"{_GATED[1]}.",))
        # It has no LayerNorm, so Tent and FSTTA adapt the decoder's biases.
        biases = [name for name in (*groups["trunk"], *groups["head"]) if "bias" in name]
        return groups | {"norms": biases}
