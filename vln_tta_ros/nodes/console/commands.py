"""Carrying out the page's commands, through the robot's services and actions."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from vln_tta_ros.action import Errand, Tour
from vln_tta_ros.console.robot import Command
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import LOST, GoalClient, SentGoal
from vln_tta_ros.nodes.console.calls import Service
from vln_tta_ros.nodes.console.geometry import matches
from vln_tta_ros.nodes.console.health import DOWN, NodeHealth
from vln_tta_ros.nodes.console.history import History
from vln_tta_ros.nodes.stopping.answer import StopAnswer
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.srv import Feedback, NamePlace, RenamePlace, Where

Answer = Mapping[str, object]
_NO_PILOT = "The pilot does not answer. If the robot is moving, use its emergency stop."
_NO_NAVIGATOR = "The navigator does not answer. See Health."
_NO_ADAPTER = "The adapter does not answer. See Health."
_PILOT_SECONDS, _ADAPTER_SECONDS = 2, 30


class Commands:
    """Sends each command once. Outcomes come by topics, so that every browser sees them."""

    def __init__(self, node: Node, health: NodeHealth, history: History) -> None:
        self._node, self._health, self._history = node, health, history
        self._errands = GoalClient(node, Errand, topics.ERRAND, "The navigator")
        self._tours = GoalClient(node, Tour, topics.TOUR, "The navigator")
        self._cancel = topics.CANCEL.publisher(node)
        self._last_goal: SentGoal | None = None
        self._stops = 0
        self._stop_client = StopClient(node, _PILOT_SECONDS)
        self._pause = Service(node, Trigger, topics.PAUSE, _NO_PILOT, _PILOT_SECONDS)
        self._resume = Service(node, Trigger, topics.RESUME, _NO_PILOT, _PILOT_SECONDS)
        self._approve = Service(node, SetBool, topics.APPROVE, _NO_PILOT, _PILOT_SECONDS)
        self._where = Service(node, Where, topics.WHERE, _NO_NAVIGATOR)
        self._name = Service(node, NamePlace, topics.NAME_PLACE, _NO_NAVIGATOR)
        self._rename = Service(node, RenamePlace, topics.RENAME_PLACE, _NO_NAVIGATOR)
        self._feedback = Service(node, Feedback, topics.FEEDBACK, _NO_ADAPTER, _ADAPTER_SECONDS)

    async def carry_out(self, command: Command) -> Answer:
        handlers: dict[str, Callable[[], Awaitable[Answer]]] = {
            "stop": self._stop_robot,
            "pause": lambda: _confirmed(self._pause),
            "resume": lambda: _confirmed(self._resume),
            "approve": lambda: _confirmed(self._approve, data=command["approved"]),
            "say": lambda: self._send_errand(command["text"], ""),
            "confirm": lambda: self._confirm(command["text"]),
            "go": lambda: self._send_errand(command["text"], command["place"]),
            "tour": lambda: self._send_goal(self._tours, Tour.Goal(renew=command["renew"])),
            "search": lambda: self._search(command["text"]),
            "name": lambda: _confirmed(self._name, name=command["name"], place=command["place"]),
            "rename": lambda: self._give_new_name(command["name"], command["new_name"]),
            "remove": lambda: _confirmed(self._rename, name=command["name"]),
            "feedback": lambda: self._judge(command["episode"], command["success"]),
        }
        return await handlers[command["do"]]()

    async def _stop_robot(self) -> Answer:
        self._stops += 1
        # The navigator hears of it even if the pilot does not.
        self._cancel.publish(String(data=topics.STOPPED_BY_OPERATOR))
        if self._last_goal is not None:  # it may be on its way still, and overtaken by the stop
            self._last_goal.cancel()
        answered = Future[StopAnswer]()
        answered.set_running_or_notify_cancel()  # a page that goes away cannot cancel it
        self._node.executor.create_task(self._stop_client.begin, answered.set_result)
        answer = await asyncio.wrap_future(answered)
        if not answer.success:
            raise RunError(answer.message)
        return {"message": answer.message}

    async def _send_errand(self, text: str, place: str) -> Answer:
        limits.check_instruction(text)
        return await self._send_goal(
            self._errands, Errand.Goal(text=text, may_ask=True, place=place)
        )

    async def _confirm(self, text: str) -> Answer:
        goal = Errand.Goal(text="yes", confirms=text, may_ask=True)
        return await self._send_goal(self._errands, goal)

    async def _send_goal(self, client: GoalClient, goal: Any) -> Answer:
        if not (self._health.is_up("navigator") and client.server_is_ready()):
            raise RunError(DOWN["navigator"])

        stops = self._stops
        self._last_goal = client.send(
            goal, on_change=_log_if_lost, may_send=lambda: stops == self._stops
        )
        return {}

    async def _search(self, text: str) -> Answer:
        found = await self._where.call(text=text)
        return {"matches": matches(found.matches), "message": found.message}

    async def _give_new_name(self, name: str, new_name: str) -> Answer:
        if not new_name.strip():
            raise InputError("The new name is empty. Type one.")
        return await _confirmed(self._rename, name=name, new_name=new_name)

    async def _judge(self, episode: str, success: bool) -> Answer:
        response = await self._feedback.call(episode_id=episode, success=success)
        if not response.accepted:
            raise RunError(response.message)
        self._history.note_verdict(episode, success)
        return {}


def _log_if_lost(goal: SentGoal) -> None:
    if goal.status == LOST:
        logging.getLogger(__name__).error(goal.error)


async def _confirmed(service: Service, **fields: object) -> Answer:
    response = await service.call(**fields)
    if not response.success:
        raise RunError(response.message)
    return {"message": response.message}
