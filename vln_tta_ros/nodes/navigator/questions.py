"""Answering questions, searches and namings on a thread of their own, even during an errand."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import vln_tta_ros.msg as msg
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError, VlnTtaError, describe_error
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.requests.parsing import Request
from vln_tta_ros.runtime.agent import Agent
from vln_tta_ros.runtime.errands.directory import Directory
from vln_tta_ros.runtime.errands.reply import Reply
from vln_tta_ros.srv import NamePlace, Where
from vln_tta_ros.storage.places import count_places

T = TypeVar("T")
_MOST_WAITING = 20
_log = logging.getLogger(__name__)


class Questions:
    """Serves `where` and `name_place`, and answers the requests that are questions."""

    def __init__(self, node: Node) -> None:
        self._node, self._thread = node, ThreadPoolExecutor(1, "questions")
        self._agent: Agent | None = None
        self._directory: Directory | None = None
        self._is_closed = False
        self._waiting: set[Future] = set()
        self._published: Location | None = None
        topics.LOCATION.subscribe(node, self._on_location)
        group = ReentrantCallbackGroup()
        node.create_service(Where, topics.WHERE, self._on_where, callback_group=group)
        node.create_service(NamePlace, topics.NAME_PLACE, self._on_name, callback_group=group)

    @property
    def location(self) -> Location | None:
        """Where the body says it is; for one that does not say, where its last episode ended."""
        return self._published or (self._agent.location if self._agent else None)

    def use(self, agent: Agent | None) -> None:
        self._agent, self._directory = agent, None
        if agent is not None:
            model = agent.model
            self._directory = Directory(
                model.state_folder, model.encoder, model.goal_scorer, agent.embed_phrase
            )
            self.prepare()

    def prepare(self) -> None:
        """Read new places in the background, so that the next search is quick."""
        if self._agent and not self._agent.settings.lockstep:
            self._submit(lambda directory: directory.prepare(self._building()))

    def answer(self, request: Request, done: Callable[[Reply | str], None]) -> None:
        """Call `done` from the thread, with the reply or with why there is none."""
        self._submit(lambda directory: directory.answer(request, self.location), done)

    def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown()

    def _submit(
        self, job: Callable[[Directory], T], done: Callable[[T | str], None] = lambda result: None
    ) -> Future:
        """Run a job on the thread. Its result, or its error's text, also goes to the future."""
        future = Future()

        def finish(result: T | str) -> None:
            self._waiting.discard(future)
            done(result)
            future.set_result(result)
            if self._node.executor:
                self._node.executor.wake()

        def run() -> None:
            try:
                if (directory := self._directory) is None:
                    raise RunError("The navigator is not configured yet. Ask again in a moment.")
                result: T | str = job(directory)
            except Exception as error:  # whatever went wrong, the client must get an answer
                if not isinstance(error, (VlnTtaError, OSError)):
                    _log.exception("A question has failed.")
                result = describe_error(error)
            finish(result)

        if len(self._waiting) >= _MOST_WAITING:
            finish(f"Over {_MOST_WAITING} questions are waiting. Ask again in a moment.")
        elif self._is_closed:
            finish("The navigator was shut down.")
        else:
            self._waiting.add(future)
            self._thread.submit(run)
        return future

    def _building(self) -> str:
        if location := self.location:
            return location.building
        known = list(count_places(self._agent.model.state_folder)) if self._agent else []
        if len(known) > 1:
            raise InputError("The robot does not know which building it is in. Start its pilot.")
        return "".join(known)

    async def _on_where(self, request: Where.Request, _: Where.Response) -> Where.Response:
        def search(directory: Directory) -> Reply:
            limits.check_instruction(request.text)
            return directory.where(request.text, self._building(), self.location)

        if isinstance(found := await self._submit(search), str):
            return Where.Response(message=found)
        matches, unknown = list(map(match_message, found.choices)), list(found.unknown_words)
        return Where.Response(matches=matches, unknown_words=unknown, message=found.message)

    async def _on_name(
        self, request: NamePlace.Request, _: NamePlace.Response
    ) -> NamePlace.Response:
        named = await self._submit(lambda d: [d.name(request.name, self.location, request.place)])
        is_error = isinstance(named, str)
        return NamePlace.Response(success=not is_error, message=named if is_error else named[0])

    def _on_location(self, message: msg.Location) -> None:
        is_new = self._published is None or self._published.building != message.building
        self._published = Location(message.building, message.x, message.y, message.yaw)
        if is_new:
            self.prepare()


def match_message(match: PlaceMatch) -> msg.PlaceMatch:
    return msg.PlaceMatch(**asdict(match))
