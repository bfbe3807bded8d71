"""Making the decisions of one episode."""

import math
from dataclasses import replace

import torch

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.method import StepContext
from vln_tta_ros.core.decision import Outcome, Situation, Waypoint, WholeWay, destination
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.planner import NeighbourPlanner, choose_action
from vln_tta_ros.storage.node_stats import NodeStats


class EpisodeRunner:
    """Holds an episode's planner and branch states. Call `decide`, then `record` the outcome."""

    _situation: Situation
    _is_whole_way = False

    def __init__(
        self,
        model: AdaptiveModel,
        instruction: Instruction,
        stats: NodeStats,
        reduced: bool = False,
    ) -> None:
        self._model, self._instruction, self._stats = model, instruction, stats
        both, fixed_weights = (
            model.method_chain.uses_auxiliary,
            not model.method_chain.learns_during_episodes,
        )
        self.branch_runner = BranchRunner(model.branches, instruction, both, fixed_weights, reduced)
        self._planner = model.branches.frozen.planner(instruction)

    @property
    def exhausted(self) -> bool:
        return self._planner.exhausted

    @torch.no_grad()
    def decide(self, observation: Observation, unchecked: bool) -> StepContext:
        situation = self._situation = self._planner.observe(observation)
        frozen, branch_logits = self.branch_runner.score(situation)
        logits, auxiliary_used = self._model.method_chain.combine(
            branch_logits[0], branch_logits[-1]
        )
        probabilities = tuple(logits.softmax(0).tolist())
        if not math.isfinite(sum(probabilities)):
            raise RunError(
                f"The policy's scores at '{observation.place}' are not finite. "
                "Check the scale of the view features and the positions."
            )
        proposal = self._model.method_chain.propose(self._instruction, situation)
        # No method trains grounding, so it is the frozen branch's.
        best_object = frozen.best_object(0, observation)
        decision = self._planner.decide(logits.tolist(), proposal, best_object)
        heading, self._is_whole_way = None, False
        # A planner that keeps a map of its own must see every place.
        is_open = isinstance(self._planner, NeighbourPlanner) and not unchecked
        if isinstance(proposal, WholeWay) and is_open and decision.action == proposal[0]:
            decision, heading = replace(decision, route=proposal.hops), proposal.heading
            self._is_whole_way = len(proposal) > 1
        # A planner may force a stop, so the choices are compared and not the decisions.
        own = choose_action(situation, branch_logits[0].tolist(), None)
        self._stats.add(
            decisions=1,
            auxiliary_used=auxiliary_used,
            recalled=proposal is not None,
            changed=choose_action(situation, probabilities, proposal) != own,
        )
        waypoint = Waypoint(
            decision,
            *destination(observation, decision, heading),
            observation.frame,
            situation.actions,
            probabilities,
            auxiliary_used,
            self._model.weights.version,
            unchecked,
        )
        return StepContext(
            self._instruction, situation, self.branch_runner.auxiliary_state, waypoint
        )

    def record(self, action: str, outcome: Outcome) -> None:
        if self._is_whole_way and outcome is Outcome.BLOCKED:
            return  # it may be any hop, so the first is not closed
        self._planner.record(action, outcome)
        if outcome is Outcome.ARRIVED and not self.exhausted:
            self.branch_runner.advance(self._situation, self._situation.actions.index(action))
