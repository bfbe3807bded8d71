"""HAMT for RxR, CVDN, R4R and R2R-Back. Their checkpoints have the keys of R2R's."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn

from vln_tta_ros.core.decision import Decision, Outcome, Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.hamt.model import HamtR2r, split_visual, visual_tokens
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.staged import Top, text_of
from vln_tta_ros.policies.planner import NeighbourPlanner, Planner
from vln_tta_ros.policies.policy import State
from vln_tta_ros.policies.tokenizer import Tokenizer

_XLM_ROBERTA_EPSILON = 1e-5


class HamtFixedText(HamtR2r):
    """HAMT whose text never attends to vision. As it stands, it is the one for R4R."""

    untrained: ClassVar[tuple[str, ...]] = ()
    has_fixed_past = False
    _last_texts: tuple[Tensor, list[Tensor]] | None = None

    def trunk(self, tokens: State) -> State:
        (visual, valid), text = visual_tokens(tokens), text_of(tokens)
        *texts, last = self._layer_texts(text)
        for layer, own in zip(self.encoder.x_layers, texts, strict=False):
            visual = layer(visual, valid, text._replace(tokens=own))
        return tokens | split_visual(visual, tokens) | {"text": last}

    def top(self, stem: State, situations: Sequence[Situation]) -> Top:
        *_, last = self.encoder.x_layers
        actions = last.of_rows(
            *visual_tokens(stem), text_of(stem), self.action_rows(stem, situations)
        )
        return Top(self.next_action(actions), actions)

    def _layer_texts(self, text: bert.Text) -> list[Tensor]:
        """Return the text that each layer reads. In inference mode they last for an episode."""
        if self._last_texts is not None and self._last_texts[0] is text.tokens:
            return self._last_texts[1]
        layers = list(self.encoder.x_layers)[:-1]
        texts = [text.tokens, *(layer.refine_text(text.tokens, text.valid) for layer in layers)]
        if torch.is_inference_mode_enabled() and text.tokens.is_inference():
            self._last_texts = text.tokens, texts
        return texts


class HamtCvdn(HamtFixedText):
    """HAMT for CVDN. Its stored token ids end with the newest turn, so their start is cut."""

    def token_ids(self, instruction: Instruction) -> list[int]:
        if not instruction.token_ids:
            return super().token_ids(instruction)
        return self.tokenizer.encode(instruction)[-self.token_limit(instruction) :]


class HamtRxr(HamtFixedText):
    """HAMT for RxR, on XLM-RoBERTa's text encoder. That and the history stay frozen."""

    untrained = HamtR2r.untrained
    has_fixed_past = True

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        for name, module in self.named_modules():
            if isinstance(module, nn.LayerNorm) and name.endswith(".LayerNorm"):
                module.eps = _XLM_ROBERTA_EPSILON


class HamtBack(HamtR2r):
    """HAMT for R2R-Back, which stops once at the turning point and once at the end."""

    def planner(self, instruction: Instruction) -> Planner:
        return TwoStopPlanner(self.step_limit(instruction))


class TwoStopPlanner(NeighbourPlanner):
    """The first STOP uses a step, and leaves the body where it is. The second ends the episode."""

    _has_stopped = False

    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        decision = super().decide(logits, proposal, best_object)
        return Decision(STOP) if decision.stop and not self._has_stopped else decision

    def record(self, action: str, outcome: Outcome) -> None:
        self._has_stopped = self._has_stopped or action == STOP
        super().record(action, outcome)
