"""Navigator and adapter in one process, without ROS."""

import logging
from collections.abc import Mapping

from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, ending_of
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.protocols import Body
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.tour_progress import TourProgress

_log = logging.getLogger(__name__)


class Lockstep:
    """Runs an `Agent` and a `Learner` in turn, so each episode is learnt from before the next.

    Use it in a `with` statement.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        self.agent = Agent(values)
        self.learner = Learner(values)
        self.hand_over()

    def __enter__(self) -> "Lockstep":
        return self

    def __exit__(self, *error: object) -> None:
        self.learner.close()

    def follow(self, instruction: Instruction, body: Body) -> Episode:
        episode = self.agent.follow(instruction, body)
        if not episode.ending.complete:
            raise RunError(episode.message)
        self.hand_over()
        return episode

    def attempt(self, instruction: Instruction, body: Body) -> Episode:
        """As `follow`, for a robot: to be blocked, or ended by the pilot, is only a failure."""
        episode = self.agent.follow(instruction, body)
        if episode.ending is EndReason.FAULT:
            raise RunError(episode.message)
        self.hand_over()
        return episode

    def tour(self, body: Body) -> TourProgress:
        result, progress = self.agent.tour(body)
        if ending_of(result.code) is EndReason.FAULT:
            raise RunError(f"The tour failed. {result.message}")
        if result.message:
            _log.warning("The tour of %s ended early. %s", progress.building, result.message)
        return progress

    def study(self) -> None:
        """Let the adapter finish what it would do while the robot is idle."""
        while self.learner.study():
            pass
        self.hand_over()

    def give_feedback(self, success: bool) -> None:
        """Label the last episode as an operator would, and learn from it."""
        self.learner.journal.label("", success)
        self.hand_over()

    def take_losses(self) -> dict[str, float]:
        """Return the mean loss of each method that has noted any since the last call."""
        losses = {}
        for node in (self.agent, self.learner):
            for name, method in node.model.method_chain.methods.items():
                if (loss := method.take_loss()) is not None:
                    losses[name] = loss
        return losses

    def hand_over(self) -> None:
        list(self.learner.catch_up())
        self.agent.adopt(self.learner.weights)
        # Scores without a method would pass for the method's own.
        for node in (self.agent, self.learner):
            for failure in node.model.method_chain.failures.values():
                raise RunError(failure)
