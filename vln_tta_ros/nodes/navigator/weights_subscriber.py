"""The navigator's subscriptions to the adapter."""

import logging
from collections import deque
from collections.abc import Callable

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_weights
from vln_tta_ros.nodes.common.waiting import Waiter

NO_ADAPTER = "There is no adapter, so the weights stay as they are. Start it, and read its log."
_log = logging.getLogger(__name__)


class AdapterLost(RunError):
    """In lockstep, the adapter is gone or its weights cannot be used."""


class WeightsSubscriber:
    """Receives weights and acknowledgements. A `check` argument may raise to end a wait."""

    def __init__(self, node: Node, waiter: Waiter) -> None:
        self._node = node
        self._waiter = waiter
        self._newest: Weights | None = None
        self._acknowledged: deque[msg.Acknowledgement] = deque(maxlen=topics.ACKNOWLEDGEMENT.depth)
        self._was_missing = False
        topics.WEIGHTS.subscribe(node, self._on_weights)
        topics.ACKNOWLEDGEMENT.subscribe(node, self._on_acknowledgement)

    def is_missing(self, agent: Agent) -> bool:
        return agent.model.method_chain.needs_adapter and not topics.WEIGHTS.has_publisher(
            self._node
        )

    def before_episode(self, agent: Agent, check: Callable[[], None]) -> None:
        """Swap in the newest weights. Only lockstep waits for them, or fails without them."""
        settings = agent.settings

        def announced() -> bool:
            check()
            return self._newest is not None

        seconds = settings.adapter_timeout
        if settings.lockstep and not self._waiter.until(announced, seconds, steady=True):
            raise AdapterLost(
                f"No adapter has announced weights on {topics.WEIGHTS.resolved(self._node)} in "
                f"{seconds:g} s. Start one, or turn lockstep off."
            )
        was_missing, self._was_missing = self._was_missing, self.is_missing(agent)
        if self._was_missing and not was_missing:
            _log.warning(NO_ADAPTER)
        try:
            if self._newest is not None:
                agent.adopt(self._newest)
        except InputError as error:
            if settings.lockstep:
                raise AdapterLost(str(error)) from error
            agent.warn_once(f"The present weights stay. {error}")

    def await_acknowledgement(self, episode_id: str, check: Callable[[], None]) -> None:
        def acknowledged() -> bool:
            for answer in self._acknowledged.copy():
                if answer.episode_id == episode_id and answer.is_missing:
                    raise AdapterLost(answer.message)
                if answer.episode_id == episode_id:
                    return True
            check()
            if not topics.ACKNOWLEDGEMENT.has_publisher(self._node):
                raise AdapterLost(
                    f"The adapter has gone without acknowledging episode {episode_id}. "
                    "Its own log says why."
                )
            return False

        self._waiter.until(acknowledged)

    def _on_weights(self, message: msg.Weights) -> None:
        weights, known = read_weights(message), self._newest
        # The two topics may overtake each other.
        same_policy = known is not None and known.policy_checksum == weights.policy_checksum
        if known is None or not same_policy or weights.version > known.version:
            self._newest = weights
        self._waiter.notify()

    def _on_acknowledgement(self, message: msg.Acknowledgement) -> None:
        self._on_weights(message.weights)
        self._acknowledged.append(message)
        self._waiter.notify()
