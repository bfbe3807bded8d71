"""A federated client's data in a simulated building."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sim_bridge.datasets.dataset import ReferenceTeacher
from sim_bridge.fleet.dataset import TaskSet
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.training.actor_critic import Environment
from vln_tta_ros.training.demonstrations import Demonstration, teacher_demonstration


class SimulatedClientData:
    """Provides a building's annotated routes as demonstrations, and its simulator."""

    def __init__(
        self,
        folder: Path,
        task_set: TaskSet,
        tasks: Sequence[Task],
        use: Callable[[Policy, int], None],
    ) -> None:
        self.folder, self._world, self._tasks, self._use = folder, task_set.world, tasks, use
        self._teacher = ReferenceTeacher(task_set.dataset)
        self.environment: Environment | None = Environment(task_set.world, self._teacher)
        self._demonstrations: list[Demonstration] = []

    def demonstrations(self, policy: Policy) -> Sequence[Demonstration]:
        self._demonstrations = self._demonstrations or [
            teacher_demonstration(policy, self._world, self._teacher, task) for task in self._tasks
        ]
        return self._demonstrations

    def pause(self) -> None:
        """Return at once, as a simulated client never has to wait for its robot."""

    def use(self, policy: Policy, done: int) -> None:
        self._use(policy, done)
