"""Navigator and adapter in one process, without ROS."""

from collections.abc import Mapping

from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.protocols import Body
from vln_tta_ros.runtime.agent import Agent
from vln_tta_ros.runtime.learner import Learner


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

    def give_feedback(self, success: bool) -> None:
        """Label the last episode as an operator would, and learn from it."""
        self.learner.journal.label("", success)
        self.hand_over()

    def hand_over(self) -> None:
        list(self.learner.catch_up())
        self.agent.adopt(self.learner.weights)
