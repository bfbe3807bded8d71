"""The layout of a batch's steps and actions in the compact policy's tensors."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.policies.policy import pad


class Layout:
    """Converts tensors between rows for episodes, for steps and for actions.

    A row holds the actions of all of an episode's steps, end to end.

    They then read one copy of its text, and need less padding. "Steps" have a row for each
    situation. `lengths` are the episodes' numbers of steps; None means one each.
    """

    def __init__(
        self, situations: Sequence[Situation], lengths: Sequence[int] | None, device: torch.device
    ) -> None:
        self.situations, self._device, self._single = situations, device, lengths is None
        self._counts = counts = np.array([len(each.actions) for each in situations])
        steps = np.ones(len(situations), np.int64) if lengths is None else np.array(lengths)
        firsts = steps.cumsum() - steps
        totals = np.add.reduceat(counts, firsts)
        self._filled = np.arange(totals.max()) < totals[:, None]
        self.valid: Tensor | None = self._tensor(self._filled)
        self.apart: Tensor | None = None
        """An attention bias that hides the actions of other steps."""
        if self._single:
            return
        self.owners = self._tensor(np.arange(len(steps)).repeat(steps))
        turns = np.arange(steps.max())
        # An episode that has ended repeats its last step, which nothing then reads.
        self._turns = firsts[:, None] + np.minimum(turns, steps[:, None] - 1)
        self._live = self._tensor(np.flatnonzero(turns < steps[:, None]))
        step_of = self._place(np.arange(len(counts)).repeat(counts))
        self._step_of = self._tensor(step_of)
        self._turn_of = self._tensor(np.maximum(step_of - firsts[:, None], 0))
        self._starts = np.flatnonzero(self._filled)[counts.cumsum() - counts]
        marks = self._tensor(np.where(self._filled, step_of, -1))
        self.apart = torch.where(marks[:, :, None] == marks[:, None], 0.0, -math.inf)
        self.valid = None

    def arrange(self, rows: Sequence[NDArray[Any]]) -> Tensor:
        """Pack one array of [actions, ...] for each step into [episodes, actions, ...]."""
        return self._tensor(self._place(np.concatenate(rows)))

    def pick(self, choices: Tensor, indices: Sequence[NDArray[np.int64]]) -> Tensor:
        """For each action, one of its step's `choices`, which are steps x choices x width."""
        offsets = (choices.shape[1] * np.arange(len(indices))).repeat(self._counts)
        index = self._tensor(self._place(np.concatenate(indices) + offsets))
        return _rows(choices.flatten(0, 1), index)

    def spread(self, steps: Tensor) -> Tensor:
        """Give each action its step's row."""
        return steps[:, None] if self._single else _rows(steps, self._step_of)

    def own(self, episodes: Tensor) -> Tensor:
        """Give each step its episode's row."""
        return episodes if self._single else episodes.index_select(0, self.owners)

    def by_episode(self, steps: Tensor) -> Tensor:
        """Rearrange [steps, width] as [episodes, turns, width]."""
        return steps[:, None] if self._single else _rows(steps, self._tensor(self._turns))

    def of_own_step(self, actions: Tensor) -> Tensor:
        """Each action has some numbers for every turn, end to end. Keep those of its own."""
        if self._single:
            return actions
        turns = actions.unflatten(2, (self._turns.shape[1], -1))
        return torch.take_along_dim(turns, self._turn_of[..., None, None], 2)[:, :, 0]

    def in_turn(
        self, parts: Sequence[Tensor]
    ) -> Iterator[tuple[list[Situation], tuple[Tensor, ...]]]:
        """Yield every episode's first step, then its second, and so on."""
        order = self._tensor(self._turns.T.flatten())
        turns = zip(*(p.index_select(0, order).split(len(self._turns)) for p in parts), strict=True)
        for steps, turn in zip(self._turns.T, turns, strict=True):
            yield [self.situations[step] for step in steps], turn

    def gather(self, turns: Sequence[Tensor]) -> Tensor:
        """From the results of `in_turn` back to steps."""
        return torch.stack(list(turns), 1).flatten(0, 1).index_select(0, self._live)

    def taken(self, actions: Tensor, moves: Sequence[int]) -> Tensor:
        """Select the action that was taken at each step."""
        return _rows(actions.flatten(0, 1), self._tensor(self._starts + np.array(moves)))

    def by_step(self, actions: Tensor) -> Tensor:
        """Rearrange [episodes, actions, width] as [steps, actions, width]."""
        slots = [start + np.arange(n) for start, n in zip(self._starts, self._counts, strict=True)]
        return _rows(actions.flatten(0, 1), pad(slots, self._device)[0])

    def _place(self, values: NDArray[Any]) -> NDArray[Any]:
        placed = np.zeros((*self._filled.shape, *values.shape[1:]), values.dtype)
        placed[self._filled] = values
        return placed

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _rows(table: Tensor, index: Tensor) -> Tensor:
    # Plain indexing has a far slower gradient.
    return torch.unflatten(table.index_select(0, index.flatten()), 0, index.shape)
