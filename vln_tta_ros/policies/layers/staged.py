"""HAMT and DUET score a step in three stages, so that branches and replays can share the work."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.transformer import TransformerPolicy
from vln_tta_ros.policies.policy import PolicyOutput, State, Trace

_TEXT = ("text", "real")


class Embedded(NamedTuple):
    """The result of a staged policy's first stage."""

    tokens: State
    """All that the later stages read. Under `text` and `real` is the instruction."""
    pending: State
    history: Tensor
    seen: Tensor


class Top(NamedTuple):
    """The result of a staged policy's last stage."""

    logits: Tensor
    features: Tensor
    objects: Tensor | None = None


class StagedPolicy(TransformerPolicy):
    """A policy that scores a step in three stages: `embed`, `trunk` and `top`.

    Without a building's gates, no later step depends on the trunk or the top of an earlier.
    """

    has_fixed_past: ClassVar[bool] = False
    """Whether `begin` and `advance` use no weight that adapts."""

    @abstractmethod
    def embed(self, state: State, situations: Sequence[Situation]) -> Embedded: ...

    @abstractmethod
    def trunk(self, tokens: State) -> State:
        """Run all cross-modal layers but the last."""

    @abstractmethod
    def top(self, stem: State, situations: Sequence[Situation]) -> Top:
        """Run the last cross-modal layer and the heads, on the trunk's result."""

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        return self.score_with_stem(state, situations)[0]

    def score_with_stem(
        self, state: State, situations: Sequence[Situation]
    ) -> tuple[PolicyOutput, State]:
        tokens, pending, history, seen = self.embed(state, situations)
        with self.gated(gates := self.step_gates(history, seen, situations)):
            logits, features, objects = self.top(stem := self.trunk(tokens), situations)
        return PolicyOutput(logits, history, seen, features, pending, objects, gates), stem

    def embed_traces(self, traces: Sequence[Trace]) -> list[list[State]]:
        """The tokens of every step, each as a batch of one."""

        def step(state: State, now: Sequence[Situation]) -> tuple[State, State]:
            return self.embed(state, now)[:2]

        steps: list[list[State]] = [[] for _ in traces]
        for owners, _, tokens in self.in_turn(traces, step):
            rows = zip(*(each.split(1) for each in tokens.values()), strict=True)
            for owner, row in zip(owners, rows, strict=True):
                text = {key: first[key] for first in steps[owner][:1] for key in _TEXT}
                steps[owner].append(dict(zip(tokens, row, strict=True)) | text)
        return steps


def text_of(tokens: State) -> bert.Text:
    return bert.Text(tokens["text"], tokens["real"], tokens.get("owners"))


def as_one_batch(steps: Sequence[State]) -> State:
    """Pads batches of one with zeros, or false. A text that steps share stays one row."""
    texts = {id(step["text"]): step for step in steps}
    batch = {
        key: _joined([each[key] for each in (texts.values() if key in _TEXT else steps)])
        for key in steps[0]
    }
    if len(texts) < len(steps):
        owners = [list(texts).index(id(step["text"])) for step in steps]
        batch["owners"] = torch.tensor(owners, device=batch["text"].device)
    return batch


def _joined(rows: Sequence[Tensor]) -> Tensor:
    shape = [max(sizes) for sizes in zip(*(row.shape for row in rows), strict=True)]

    def padded(row: Tensor) -> Tensor:
        gaps = [n for axis in reversed(range(row.dim())) for n in (0, shape[axis] - row.size(axis))]
        return functional.pad(row, gaps) if any(gaps) else row

    return torch.cat(list(map(padded, rows)))
