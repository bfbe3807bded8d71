"""The interface of a policy. Every call takes a batch of episodes; a robot's batch is one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core.decision import Outcome, Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import PRECOMPUTED, Observation, SeenObject, ViewFeatures
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.personal.gates import Gates, opened
from vln_tta_ros.policies.planner import NeighbourPlanner, Planner
from vln_tta_ros.policies.tokenizer import Tokenizer

T = TypeVar("T")
State = dict[str, Tensor]
"""What a branch remembers of its episodes. The first axis of every tensor is the batch."""


@dataclass(frozen=True)
class PolicyOutput:
    """A policy's logits and summaries for one step of a batch."""

    logits: Tensor
    """Batch x actions, in the situations' order. Slots past a row's actions are ignored."""
    history: Tensor
    """Batch x width: a summary of the episode so far."""
    observation: Tensor
    """Batch x width: a summary of this place."""
    features: Tensor
    """Batch x actions x width: the head's input."""
    pending: State
    """What `advance` needs, should the body arrive."""
    objects: Tensor | None = None
    """Batch x objects: logits in the observation's order, if the policy names objects."""
    gates: Tensor | None = None
    """Batch x attention sites, if the policy has a building's adapters."""

    def best_object(self, row: int, observation: Observation) -> str:
        if self.objects is None or not observation.objects:
            return ""
        return observation.objects[int(self.objects[row, : len(observation.objects)].argmax())].id


class Trace(NamedTuple):
    """An instruction with the situations and the chosen actions of its steps."""

    instruction: Instruction
    situations: Sequence[Situation]
    moves: Sequence[int | None]
    """The index of each step's action; None where it failed, and another step follows."""


class Retraced(NamedTuple):
    """A policy's output for some steps of a batch of traces. Each trace's steps are in order."""

    owners: Sequence[int]
    """For each row, the index of its trace."""
    situations: Sequence[Situation]
    scores: PolicyOutput
    """Its logits are masked."""


class Policy(nn.Module, ABC):
    """A network that scores actions. It keeps nothing of an episode outside its `State`."""

    opens_gates: ClassVar[bool] = False
    """Whether `score` runs its attention sites within `gated`, as personal adapters need."""
    building_specific: ClassVar[tuple[str, ...]] = ()
    """Prefixes of parameters that hold in one building. A personalised fleet keeps them there."""
    stop_bonus: float = 0.0
    """By how much a move's logit must beat the stop's, for its planner to take that move."""
    chooses_places: ClassVar[bool] = True
    """False if its actions also turn on the spot, so that it cannot score a remembered route."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config = config
        self.tokenizer = tokenizer
        self.feature_width = config.feature_width
        self.personal: Gates | None = None

    @abstractmethod
    def begin(self, instructions: Sequence[Instruction]) -> State:
        """Encode a batch of instructions, and return the initial state."""

    @abstractmethod
    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        """Score each situation's actions, without changing `state`."""

    @abstractmethod
    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        """The state after arriving. Each action is an index into its situation's actions."""

    @abstractmethod
    def attention_sites(self) -> list[str]:
        """The names of the visual and cross-modal attention modules that run at each step."""

    @abstractmethod
    def parameter_groups(self) -> dict[str, list[str]]:
        """Parameter names under text, trunk, top, head, personal and norms (which overlaps)."""

    def adaptable_parameters(self) -> dict[str, nn.Parameter]:
        """Return the parameters that the policy's own fine-tuning trained."""
        return dict(self.named_parameters())

    def step_gates(
        self, history: Tensor, seen: Tensor, situations: Sequence[Situation]
    ) -> Tensor | None:
        return None if self.personal is None else self.personal(history, seen, situations)

    def gated(self, gates: Tensor | None) -> AbstractContextManager[None]:
        return opened(() if gates is None or self.personal is None else self.personal.sites, gates)

    def planner(self, instruction: Instruction) -> Planner:
        return NeighbourPlanner(self.step_limit(instruction))

    def step_limit(self, instruction: Instruction) -> int:
        return instruction.max_steps or self.config.max_steps

    def token_limit(self, instruction: Instruction) -> int:
        return instruction.max_tokens or self.config.max_tokens

    def token_ids(self, instruction: Instruction) -> list[int]:
        """Tokenise and truncate. As in HAMT and DUET, a long text loses its closing token."""
        return self.tokenizer.encode(instruction)[: self.token_limit(instruction)]

    def rescore(self, episodes: Sequence[Episode]) -> list[list[Tensor]]:
        """The masked logits of every recorded step, with gradients.

        The recorded actions drive the history, whatever this policy would have chosen.
        """
        return self.retrace([self.trace(episode) for episode in episodes])

    def retrace(self, traces: Sequence[Trace]) -> list[list[Tensor]]:
        logits: list[list[Tensor]] = [[] for _ in traces]
        for owners, situations, scores in self.retraced(traces):
            counts = [len(each.actions) for each in situations]
            valid, _ = pad([np.ones(count, bool) for count in counts], scores.logits.device)
            for owner, row in zip(owners, scores.logits[valid].split(counts), strict=True):
                logits[owner].append(row)
        return logits

    def retraced(self, traces: Sequence[Trace]) -> Iterator[Retraced]:
        def step(state: State, now: Sequence[Situation]) -> tuple[PolicyOutput, State]:
            scores = self.score(state, now)
            return replace(scores, logits=mask(scores.logits, now)), scores.pending

        return (Retraced(*each) for each in self.in_turn(traces, step))

    def in_turn(
        self, traces: Sequence[Trace], step: Callable[[State, Sequence[Situation]], tuple[T, State]]
    ) -> Iterator[tuple[list[int], list[Situation], T]]:
        """Step through traces together, and yield their indices, situations and `step`'s result."""
        done = [0] * len(traces)
        live = [index for index, trace in enumerate(traces) if trace.situations]
        state = self.begin([traces[index].instruction for index in live]) if live else {}

        def take_next(owners: list[int]) -> list[Situation]:
            for index in owners:
                done[index] += 1
            return [traces[index].situations[done[index] - 1] for index in owners]

        def retries(index: int) -> bool:
            return None in traces[index].moves[done[index] :][:1]

        while live:
            # A move that failed is scored on the side, as it left the state as it was.
            while rows := [row for row, index in enumerate(live) if retries(index)]:
                now = take_next(owners := [live[row] for row in rows])
                yield owners, now, step(select(state, rows), now)[0]
            result, pending = step(state, now := take_next(live))
            yield live, now, result
            rows = [r for r, index in enumerate(live) if done[index] < len(traces[index].moves)]
            live, now = [live[row] for row in rows], [now[row] for row in rows]
            if live:
                actions = [traces[index].moves[done[index] - 1] or 0 for index in live]
                state = self.advance(select(pending, rows), now, actions)

    def trace(self, episode: Episode) -> Trace:
        """Rebuild a recorded episode's situations and actions with this policy's planner."""
        planner, situations = self.planner(episode.instruction), []
        moves: list[int | None] = []
        for step in episode.steps:
            situations.append(situation := planner.observe(step.observation))
            action, limit = step.proposed.decision.action, self.step_limit(episode.instruction)
            if action not in situation.actions or len(situation.trail) >= limit:
                raise InputError(
                    f"Episode {episode.id} is of another policy, and this one could not have "
                    f"taken its step {len(situations)}."
                )
            planner.record(action, step.outcome)
            goes_on = step.outcome is Outcome.ARRIVED or step is episode.steps[-1]
            moves.append(situation.actions.index(action) if goes_on else None)
        return Trace(episode.instruction, situations, moves)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def view_features(self, observation: Observation) -> ViewFeatures:
        """The observation's features, if they are of the kind that this policy reads."""
        views, wanted = observation.views, self.config.view_encoder
        if views is None:
            raise InputError(f"The observation has no view features. Give those of '{wanted}'.")
        width = 0 if views.vectors is None else views.vectors.shape[1]
        named_other = wanted != views.encoder and PRECOMPUTED not in (wanted, views.encoder)
        if named_other or width != self.feature_width:
            raise InputError(
                f"The view features are {_kind(width)} from '{views.encoder}', but the policy "
                f"reads {_kind(self.feature_width)} from '{wanted}'. Give it those."
            )
        return views

    def view_vectors(self, observation: Observation) -> NDArray[np.float32]:
        vectors = self.view_features(observation).vectors
        assert vectors is not None, "only for policies with a feature_width"
        return vectors

    def object_vectors(self, objects: Sequence[SeenObject]) -> NDArray[np.float32]:
        width = self.feature_width
        for each in objects:
            if each.vector is None or len(each.vector) != width:
                raise InputError(f"Object '{each.id}' has no vector of {width}. Give it one.")
        return np.array([each.vector for each in objects], np.float32).reshape(-1, width)

    def token_batch(self, instructions: Sequence[Instruction]) -> tuple[Tensor, Tensor]:
        """Padded ids and their mask."""
        return pad([np.array(self.token_ids(each), np.int64) for each in instructions], self.device)

    def groups_by_prefix(
        self, text: tuple[str, ...], top: tuple[str, ...], head: tuple[str, ...]
    ) -> dict[str, list[str]]:
        """Parameter groups in which all that has none of these prefixes is the trunk."""
        every = [name for name, _ in self.named_parameters()]
        names = [name for name in every if "personal" not in name.split(".")]
        norms = tuple(f"{n}." for n, part in self.named_modules() if isinstance(part, nn.LayerNorm))
        prefixes = {"text": text, "head": head, "norms": norms}
        groups = {key: [n for n in names if n.startswith(start)] for key, start in prefixes.items()}
        groups["personal"] = [name for name in every if name not in names]
        groups["top"] = [n for n in names if n.startswith(top) and not n.startswith(head)]
        return groups | {"trunk": [n for n in names if not n.startswith(text + top + head)]}


def _kind(width: int) -> str:
    return f"vectors of {width}" if width else "captions"


def pad(rows: Sequence[NDArray[Any]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Stack arrays of different lengths. The mask is true where an entry is real."""
    lengths = np.array([len(row) for row in rows])
    valid = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros((*valid.shape, *rows[0].shape[1:]), rows[0].dtype)
    padded[valid] = np.concatenate(rows)
    return torch.from_numpy(padded).to(device), torch.from_numpy(valid).to(device)


def pad_each(
    rows: Sequence[Sequence[NDArray[Any]]], device: torch.device
) -> tuple[list[Tensor], Tensor]:
    """As `pad`, for rows of several arrays. The mask is that of the first."""
    padded = [pad(part, device) for part in zip(*rows, strict=True)]
    return [tensor for tensor, _ in padded], padded[0][1]


def masked_mean(tokens: Tensor, valid: Tensor) -> Tensor:
    return tokens.masked_fill(~valid[..., None], 0).sum(1) / valid.sum(1, keepdim=True).clamp(1)


def mask(logits: Tensor, situations: Sequence[Situation]) -> Tensor:
    """Set the logits of padding and of disallowed actions to minus infinity."""
    allowed, _ = pad([np.array(situation.allowed) for situation in situations], logits.device)
    return logits[:, : allowed.shape[1]].masked_fill(~allowed, -math.inf)


def as_table(logits: Sequence[Sequence[Tensor]]) -> Tensor:
    """The steps of all episodes as rows, padded with minus infinity."""
    rows = [row for steps in logits for row in steps]
    lengths = torch.tensor([len(row) for row in rows], device=rows[0].device)
    valid = torch.arange(max(map(len, rows)), device=lengths.device) < lengths[:, None]
    return rows[0].new_full(valid.shape, -math.inf).masked_scatter(valid, torch.cat(rows))


def select(state: State, rows: Sequence[int]) -> State:
    """The state of some of the batch's episodes. `rows` ascends."""
    if all(len(tensor) == len(rows) for tensor in state.values()):
        return state
    index = torch.tensor(rows, device=next(iter(state.values())).device)
    return {name: tensor.index_select(0, index) for name, tensor in state.items()}
