"""Running the frozen and the auxiliary branch through one episode."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor

from vln_tta_ros.adaptation import sharing
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.sharing import FrozenStep, Shared
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Activations, Instruction
from vln_tta_ros.inference.linear import reduced_precision
from vln_tta_ros.policies.layers.staged import StagedPolicy
from vln_tta_ros.policies.policy import PolicyOutput, State, Trace, mask


class BranchRunner:
    """Runs both branches step by step: call `score`, then `advance` if the body has arrived.

    Without `both`, only the frozen branch runs. `fixed_weights` promises that no weight changes
    during the episode. Only then is work shared between the branches, cached between steps, or
    run in `reduced` precision.
    """

    _pending: list[State]

    def __init__(
        self,
        branches: Branches,
        instruction: Instruction,
        both: bool,
        fixed_weights: bool = True,
        reduced: bool = False,
    ) -> None:
        self._branches, self._reduced = branches, reduced and fixed_weights
        self._kind = sharing.what_is_shared(branches) if fixed_weights else None
        self._takes_over = both and self._kind in (Shared.PAST, Shared.TRUNK)
        self._policies = [branches.frozen]
        if both and not self._takes_over:
            self._policies.append(branches.auxiliary)
        self.frozen_steps: list[FrozenStep] = []
        with self._without_gradients():
            self._states = [policy.begin([instruction]) for policy in self._policies]

    @property
    def auxiliary_state(self) -> State:
        """The auxiliary branch's state. It is empty unless that branch runs separately."""
        return self._states[1] if len(self._states) > 1 else {}

    def score(self, situation: Situation) -> tuple[PolicyOutput, list[Tensor]]:
        """Return the frozen branch's output, and each branch's masked logits of [actions]."""
        with self._without_gradients():
            frozen, shared = self._score_frozen(situation)
            scores = [frozen]
            if len(self._policies) > 1:
                scores.append(self._policies[1].score(self._states[1], [situation]))
            rows = [each.logits for each in scores]
            if self._takes_over:
                rows.append(sharing.take_over(self._branches, shared, [situation]))
        self._pending = [each.pending for each in scores]
        logits = [mask(each.float(), [situation])[0] for each in rows]
        self.frozen_steps.append(FrozenStep(logits[0].clone(), shared))
        return frozen, logits

    def advance(self, situation: Situation, action: int) -> None:
        with self._without_gradients():
            self._states = [
                policy.advance(pending, [situation], [action])
                for policy, pending in zip(self._policies, self._pending, strict=True)
            ]

    def retrace(self, trace: Trace) -> Iterator[list[Tensor]]:
        """Yield the branches' logits at each recorded step."""
        for situation, move in zip(trace.situations, trace.moves, strict=True):
            yield self.score(situation)[1]
            if move is not None and situation is not trace.situations[-1]:
                self.advance(situation, move)

    def activations(self) -> Activations:
        """Return the frozen branch's results, so that the adapter need not run it again."""
        if self._kind is None or self._reduced:  # the adapter trains on exact ones
            return {}
        return sharing.to_activations(self._kind, self.frozen_steps)

    def _score_frozen(self, situation: Situation) -> tuple[PolicyOutput, State]:
        policy, state = self._policies[0], self._states[0]
        if self._kind is Shared.TRUNK and isinstance(policy, StagedPolicy):
            return policy.score_with_stem(state, [situation])
        return policy.score(state, [situation]), state if self._kind is Shared.PAST else {}

    @contextmanager
    def _without_gradients(self) -> Iterator[None]:
        precision = (
            reduced_precision(self._branches.frozen.device) if self._reduced else nullcontext()
        )
        # Another package's policy may keep tensors, which inference mode would spoil for training.
        with torch.inference_mode() if self._kind else torch.no_grad(), precision:
            yield
