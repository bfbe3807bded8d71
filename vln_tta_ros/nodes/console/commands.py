"""Carrying out the page's commands, through the robot's services and actions."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from vln_tta_ros.action import Errand, Tour
from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.console.robot import Command
from vln_tta_ros.console.wording import without_commands
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import LOST, WITHHELD, GoalClient, SentGoal
from vln_tta_ros.nodes.console.activity import Activity
from vln_tta_ros.nodes.console.calls import NO_NAVIGATOR, RollCall, Service
from vln_tta_ros.nodes.console.health import DOWN, NodeHealth
from vln_tta_ros.nodes.console.history import History
from vln_tta_ros.nodes.console.sections import matches
from vln_tta_ros.nodes.stopping.answer import STANDSTILL_SECONDS, StopAnswer
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.srv import Feedback, NamePlace, RenamePlace, Where

Answer = Mapping[str, object]
_NO_PILOT = "The pilot does not answer. If the robot is moving, use its emergency stop."
_NO_ADAPTER = "The adapter does not answer. See Health."
_NO_REPLY = "The navigator does not answer. See Health."
_NOT_READY = "The navigator is still starting, or is not active. Try again in a moment."
_NOT_TAKEN = "The navigator has not taken the request, so it is withdrawn. Try again."
_OVERTAKEN = "The robot was stopped or paused meanwhile, so nothing was done."
_PILOT_SECONDS = 2
_ADAPTER_SECONDS = 30
_SEARCH_SECONDS = 60  # the first search loads a model
_ACCEPT_SECONDS = 5


class Commands:
    """Sends each command once. Outcomes come by topics, so that every browser sees them."""

    def __init__(
        self,
        node: Node,
        health: NodeHealth,
        history: History,
        activity: Activity,
        pictures: Pictures,
    ) -> None:
        self._node = node
        self._health = health
        self._history = history
        self._activity = activity
        self._pictures = pictures
        self._errands = GoalClient(node, Errand, topics.ERRAND, "The navigator")
        self._tours = GoalClient(node, Tour, topics.TOUR, "The navigator")
        self._cancel = topics.CANCEL.publisher(node)
        self._last_goal: SentGoal | None = None
        self._one_goal_at_a_time = asyncio.Lock()
        self._stops = 0
        self._last_stop: asyncio.Future[StopAnswer] | None = None
        self._pauses = 0
        self._stop_client = StopClient(node, _PILOT_SECONDS)
        self._navigator = RollCall(node, "navigator", NO_NAVIGATOR)
        self._pilot = RollCall(node, "pilot", _NO_PILOT)
        self._pause = Service(node, Trigger, topics.PAUSE, _NO_PILOT, _PILOT_SECONDS)
        self._resume = Service(node, Trigger, topics.RESUME, _NO_PILOT, _PILOT_SECONDS)
        self._approve = Service(node, SetBool, topics.APPROVE, _NO_PILOT, _PILOT_SECONDS)
        self._where = Service(node, Where, topics.WHERE, _NO_REPLY, _SEARCH_SECONDS)
        self._name = Service(node, NamePlace, topics.NAME_PLACE, _NO_REPLY)
        self._rename = Service(node, RenamePlace, topics.RENAME_PLACE, _NO_REPLY)
        self._feedback = Service(node, Feedback, topics.FEEDBACK, _NO_ADAPTER, _ADAPTER_SECONDS)

    async def carry_out(self, command: Command) -> Answer:
        handlers: dict[str, Callable[[], Awaitable[Answer]]] = {
            "stop": self._stop_robot,
            "pause": self._pause_robot,
            "resume": lambda: self._release(self._resume),
            "approve": lambda: self._release(self._approve, data=command["approved"]),
            "say": lambda: self._send_errand(command["text"], ""),
            "answer": lambda: self._answer(command["text"], command["yes"]),
            "go": lambda: self._send_errand(command["text"], command["place"]),
            "tour": lambda: self._send_goal(self._tours, Tour.Goal(renew=command["renew"])),
            "search": lambda: self._search(command["text"]),
            "evidence": lambda: self._history.evidence(command["episode"]),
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
        goal = self._last_goal
        if goal is not None and not goal.is_accepted:  # it is on its way, and the stop may be first
            goal.cancel()
        answered = Future[StopAnswer]()
        answered.set_running_or_notify_cancel()  # a page that goes away cannot cancel it
        self._node.executor.create_task(self._stop_client.begin, answered.set_result)
        self._last_stop = asyncio.wrap_future(answered)
        answer = await asyncio.shield(self._last_stop)
        if goal is not None:  # only now, so that the reply names the operator as the reason
            goal.cancel()
        if not answer.success:
            raise RunError(answer.message)
        return {"message": answer.message}

    async def _pause_robot(self) -> Answer:
        self._pauses += 1
        return await _confirmed(self._pause)

    async def _release(self, service: Service, **fields: object) -> Answer:
        """Call one of the pilot's services that let the robot move."""
        before = self._stops, self._pauses
        await self._pilot.is_active()
        if before != (self._stops, self._pauses):
            raise RunError(_OVERTAKEN)
        return await _confirmed(service, **fields)

    async def _send_errand(self, text: str, place: str) -> Answer:
        limits.check_instruction(text)
        return await self._send_goal(
            self._errands, Errand.Goal(text=text, may_ask=True, place=place)
        )

    async def _answer(self, text: str, is_yes: bool) -> Answer:
        """Answer the question about the request with this text. A bare "no" could be a stop."""
        goal = Errand.Goal(text="yes" if is_yes else "wrong", confirms=text, may_ask=True)
        return await self._send_goal(self._errands, goal)

    async def _send_goal(self, client: GoalClient, goal: Any) -> Answer:
        """Return once the navigator has taken the goal. Otherwise the goal will never run."""
        stops = self._stops
        async with self._one_goal_at_a_time:
            await self._await_last_stop()
            await self._check_navigator()
            if not client.server_is_ready():
                raise RunError(_NOT_READY)
            if client is self._tours and self._activity.is_touring:
                raise RunError("A tour is under way already.")
            settled = Future[None]()

            def on_change(sent: SentGoal) -> None:
                with suppress(InvalidStateError):  # it is not the first change, or is too late
                    settled.set_result(None)
                if sent.status == LOST:
                    logging.getLogger(__name__).error(sent.error)

            sent = client.send(goal, on_change=on_change, may_send=lambda: stops == self._stops)
            self._last_goal = sent
            try:
                await asyncio.wait_for(asyncio.wrap_future(settled), _ACCEPT_SECONDS)
            except asyncio.TimeoutError as error:
                sent.cancel()
                raise RunError(_NOT_TAKEN) from error
        if sent.error:
            raise RunError(_OVERTAKEN if sent.status == WITHHELD else sent.error)
        return {}

    async def _await_last_stop(self) -> None:
        """Wait for a stop's answer. Until then it is repeated, and would end a new request too."""
        if self._last_stop is not None:
            _, pending = await asyncio.wait([self._last_stop], timeout=STANDSTILL_SECONDS)
            if pending:
                raise RunError("The robot is still being stopped. Try again in a moment.")

    async def _check_navigator(self) -> None:
        if not self._health.is_up("navigator"):
            raise RunError(DOWN["navigator"])
        if not await self._navigator.is_active():
            raise RunError(_NOT_READY)

    async def _search(self, text: str) -> Answer:
        await self._check_navigator()
        found = await self._where.call(text=text)
        return {
            "matches": matches(found.matches, self._pictures),
            "message": without_commands(found.message),
        }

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


async def _confirmed(service: Service, **fields: object) -> Answer:
    response = await service.call(**fields)
    if not response.success:
        raise RunError(response.message)
    return {"message": without_commands(response.message)}
