"""Making the policy's decisions in one episode."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.method import Proposal, StepContext
from vln_tta_ros.core.decision import Decision, Outcome, Situation, Waypoint, destination
from vln_tta_ros.core.episode import Instruction, Step
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.matches import Assessment
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.planner import NeighbourPlanner, choose_action
from vln_tta_ros.storage.node_stats import NodeStats


class EpisodeRunner:
    """Holds an episode's planner and branch states. Call `decide`, then `record` the outcome."""

    _situation: Situation

    def __init__(
        self,
        model: AdaptiveModel,
        instruction: Instruction,
        stats: NodeStats,
        reduced: bool = False,
    ) -> None:
        self._model = model
        self._instruction = instruction
        self._stats = stats
        chain = model.method_chain
        self.branch_runner = BranchRunner(
            model.branches,
            instruction,
            both=chain.uses_auxiliary,
            fixed_weights=not chain.learns_during_episodes,
            reduced=reduced,
        )
        self._planner = model.branches.frozen.planner(instruction)
        self._is_whole_way = False
        self.assessment: Assessment | None = None
        """How sure the method is that proposed the last decision, if it has chosen the end."""

    @property
    def exhausted(self) -> bool:
        """Whether the episode has used up its steps."""
        return self._planner.exhausted

    @torch.no_grad()
    def decide(self, observation: Observation, unchecked: bool) -> StepContext:
        """Score the candidates with both branches, and choose a waypoint."""
        chain = self._model.method_chain
        situation = self._planner.observe(observation)
        self._situation = situation
        frozen, branch_logits = self.branch_runner.score(situation)
        logits, auxiliary_used = chain.combine(branch_logits[0], branch_logits[-1])
        probabilities = tuple(logits.softmax(0).tolist())
        if not math.isfinite(sum(probabilities)):
            raise RunError(
                f"The policy's scores at '{observation.place}' are not finite. "
                "Check the scale of the view features and the positions."
            )
        proposal = chain.propose(self._instruction, situation)
        proposed = proposal.places if proposal else None
        self.assessment = proposal.assessment if proposal else None
        best_object = frozen.best_object(0, observation)  # no method trains grounding
        decision = self._planner.decide(logits.tolist(), proposed, best_object)
        self._is_whole_way = False
        if proposal and not unchecked and self._may_pass_without_looking(proposal, decision):
            decision = replace(decision, route=proposal.hops)
            self._is_whole_way = len(proposal.hops) > 1
        # A planner may force a stop, so the choices are compared and not the decisions.
        frozen_choice = choose_action(situation, branch_logits[0].tolist(), None)
        self._stats.add(
            decisions=1,
            auxiliary_used=auxiliary_used,
            recalled=proposal is not None,
            changed=choose_action(situation, probabilities, proposed) != frozen_choice,
        )
        waypoint = Waypoint(
            decision,
            *destination(observation, decision),
            observation.frame,
            situation.actions,
            probabilities,
            auxiliary_used,
            self._model.weights.version,
            unchecked,
        )
        auxiliary_state = self.branch_runner.auxiliary_state
        return StepContext(self._instruction, situation, auxiliary_state, waypoint)

    def record(self, action: str, outcome: Outcome) -> None:
        """Note how the last move ended."""
        if self._is_whole_way and outcome is Outcome.BLOCKED:
            return  # it may be any hop, so the first is not closed
        self._planner.record(action, outcome)
        if outcome is Outcome.ARRIVED and not self.exhausted:
            self.branch_runner.advance(self._situation, self._situation.actions.index(action))

    def _may_pass_without_looking(self, proposal: Proposal, decision: Decision) -> bool:
        # A planner that keeps a map of its own must see every place.
        is_accepted = bool(proposal.hops) and decision.action == proposal.hops[0].place
        return is_accepted and isinstance(self._planner, NeighbourPlanner)


@torch.no_grad()
def name_object(
    model: AdaptiveModel, instruction: Instruction, steps: Sequence[Step], end: Observation
) -> str:
    """Return the object that the frozen branch picks after these steps, or '' if there is none."""
    if not end.objects:
        return ""
    runner = BranchRunner(model.branches, instruction, both=False)
    planner = model.branches.frozen.planner(instruction)
    for step in steps:
        situation = planner.observe(step.observation)
        action = step.proposed.decision.action
        if step.outcome is Outcome.ARRIVED and action in situation.actions:
            runner.score(situation)
            planner.record(action, step.outcome)
            runner.advance(situation, situation.actions.index(action))
    frozen, _ = runner.score(planner.observe(end))
    return frozen.best_object(0, end)
