"""A simulated building, as its client sees it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sim_bridge.dataset import ReferenceTeacher
from sim_bridge.fleet.estate import Stage
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.training.actor_critic import Practice
from vln_tta_ros.training.lessons import Lesson, teacher_lesson


class SimulatedHome:
    def __init__(
        self, folder: Path, stage: Stage, tasks: Sequence[Task], use: Callable[[Policy, int], None]
    ) -> None:
        self.folder, self._world, self._tasks, self._use = folder, stage.world, tasks, use
        self._teacher = ReferenceTeacher(stage.dataset)
        self.practice: Practice | None = Practice(stage.world, self._teacher)
        self._lessons: list[Lesson] = []

    def lessons(self, policy: Policy) -> Sequence[Lesson]:
        self._lessons = self._lessons or [
            teacher_lesson(policy, self._world, self._teacher, task) for task in self._tasks
        ]
        return self._lessons

    def pause(self) -> None:
        """Nothing else wants the processor."""

    def use(self, policy: Policy, done: int) -> None:
        self._use(policy, done)
