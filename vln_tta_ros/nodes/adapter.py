"""The adapter node."""

import logging
import threading
import time
from collections import deque

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

import vln_tta_ros.msg as msg
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.core.errors import VlnTtaError, describe_error
from vln_tta_ros.core.learning import Acknowledgement, Verdict, Weights
from vln_tta_ros.core.system import keep_freed_memory
from vln_tta_ros.memory.sightings.lessons import note_label
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import acknowledgement_message, weights_message
from vln_tta_ros.nodes.common.diagnostics import Health, learning_health, publish_diagnostics
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.common.worker_calls import WorkerCalls
from vln_tta_ros.srv import Feedback

# Navigators in other namespaces may share the journal, and their end messages do not come here.
_POLL_SECONDS = 2.0
_NOT_IN_JOURNAL = (
    "The adapter does not find the episode in its journal. "
    "Give it the navigator's state_dir and policy."
)
_log = logging.getLogger(__name__)


class Adapter(Node):
    """The ROS node that trains the auxiliary branch, and announces its weights."""

    _learner: Learner
    _stopping: threading.Event

    def __init__(self) -> None:
        super().__init__("adapter")
        self._ended = threading.Event()
        self._awaited: deque[str] = deque(maxlen=topics.ACKNOWLEDGEMENT.depth)
        self._last_error, self._rest_until = "", 0.0
        self._waiter = Waiter(self.get_clock())
        self._calls = WorkerCalls(self, self._waiter)
        self._announced: Weights | None = None
        self._weights = topics.WEIGHTS.publisher(self)
        self._acknowledgements = topics.ACKNOWLEDGEMENT.publisher(self)
        topics.EPISODE_END.subscribe(self, self._on_episode_end)

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare_with_methods(self, AdapterSettings, read_only=True)
        self._learner = learner = Learner(values)
        if learner.model.branches.frozen.device.type == "cpu":
            keep_freed_memory()
        folder = learner.model.state_folder
        _log.info("Learning from %s, at weights version %d.", folder, learner.weights.version)
        publish_diagnostics(self, self._health)
        self._stopping, group = stopping, ReentrantCallbackGroup()
        self.create_service(Trigger, "~/reset", self._on_reset, callback_group=group)
        self.create_service(Feedback, topics.FEEDBACK, self._on_feedback, callback_group=group)
        try:
            while not stopping.is_set():
                self._ended.clear()
                self._calls.serve()
                self._reject_unknown_episodes()
                self._catch_up()
                self._waiter.idle(
                    lambda: self._ended.is_set() or self._calls.waiting or stopping.is_set(),
                    self._study(),
                )
        finally:
            self._calls.close()
            learner.close()

    def _catch_up(self) -> None:
        error_text = ""
        try:
            for acknowledgement in self._learner.catch_up(self._stopping.is_set):
                self._acknowledgements.publish(acknowledgement_message(acknowledgement))
                self._announce()
        except OSError as error:  # a full disk may get room again
            error_text = f"Learning waits for the disk. {describe_error(error)}"
            if not self._last_error:
                _log.warning(error_text)
        self._last_error = error_text
        self._announce()

    def _study(self) -> float:
        """Run a round of study if it is time, and return the seconds for which to rest."""
        if (rest := self._rest_until - (began := time.monotonic())) > 0:
            return min(rest, _POLL_SECONDS)
        try:
            if self._stopping.is_set() or self._last_error or not self._learner.study():
                return _POLL_SECONDS
        except OSError as error:
            _log.warning("The study is not saved. %s", describe_error(error))
        self._announce()
        share = self._learner.settings.study_share or 1.0
        self._rest_until = began + (time.monotonic() - began) / share
        return 0.0

    def _reject_unknown_episodes(self) -> None:
        """Reject episodes that are not in this journal, or a navigator in lockstep would hang."""
        ended = [self._awaited.popleft() for _ in range(len(self._awaited))]
        learner = self._learner
        for episode_id in (each for each in set(ended) if each not in learner.episodes):
            _log.warning("%s: %s", episode_id, _NOT_IN_JOURNAL)
            answer = Acknowledgement(
                episode_id, Verdict.REJECTED, _NOT_IN_JOURNAL, learner.weights, is_missing=True
            )
            self._acknowledgements.publish(acknowledgement_message(answer))

    def _health(self) -> Health:
        learner = self._learner
        failures = list(learner.model.method_chain.failures.values())
        health = learning_health("Learning.", learner.stats, learner.weights.version, failures)
        return health._replace(error=self._last_error or health.error)

    def _announce(self) -> None:
        if self._announced != self._learner.weights:
            self._announced = self._learner.weights
            self._weights.publish(weights_message(self._announced))

    def _on_episode_end(self, message: msg.Episode) -> None:
        if message.ending in (message.STOPPED, message.STEP_LIMIT):
            self._awaited.append(message.episode_id)
        self._ended.set()
        self._waiter.notify()

    async def _on_feedback(
        self, request: Feedback.Request, response: Feedback.Response
    ) -> Feedback.Response:
        try:
            entry = self._learner.journal.label(request.episode_id, request.success)
            note_label(self._learner.model.state_folder, entry, request.success)
        except (VlnTtaError, OSError) as error:
            return Feedback.Response(accepted=False, message=describe_error(error))
        await self._calls.call(self._catch_up)  # so that the next episode has what was learnt
        return Feedback.Response(accepted=True, message=f"Episode {entry.episode_id} is labelled.")

    async def _on_reset(
        self, request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        answer = await self._calls.call(self._reset)
        return answer or Trigger.Response(success=False, message="The adapter is shutting down.")

    def _reset(self) -> Trigger.Response:
        try:
            for acknowledgement in self._learner.reset():
                self._acknowledgements.publish(acknowledgement_message(acknowledgement))
        except (VlnTtaError, OSError) as error:
            return Trigger.Response(success=False, message=describe_error(error))
        self._announce()
        message = f"Weights version {self._learner.weights.version} is the policy's own."
        _log.info(message)
        return Trigger.Response(success=True, message=message)


def main() -> int:
    return run_node(Adapter)


if __name__ == "__main__":
    raise SystemExit(main())
