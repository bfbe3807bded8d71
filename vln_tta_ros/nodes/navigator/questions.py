"""Answering questions, searches and namings on a thread of their own, even during an errand."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import vln_tta_ros.msg as msg
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError, VlnTtaError, describe_error
from vln_tta_ros.core.matches import Location
from vln_tta_ros.memory.stores.places import count_places
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.errands.directory import Directory
from vln_tta_ros.navigator.errands.reply import Reply
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.navigator.listings import list_episodes, list_places, match_message
from vln_tta_ros.requests.parsing import Request
from vln_tta_ros.srv import ListEpisodes, ListPlaces, NamePlace, RenamePlace, Where
from vln_tta_ros.storage.episodes.journal import Journal

T = TypeVar("T")
_MOST_WAITING = 20
_log = logging.getLogger(__name__)


class Questions:
    """Serves searches, names and listings, and answers the requests that are questions."""

    def __init__(self, node: Node) -> None:
        self._node, self._thread = node, ThreadPoolExecutor(1, "questions")
        self._agent: Agent | None = None
        self._directory: Directory | None = None
        self._is_closed = False
        self._waiting: set[Future] = set()
        self._published: Location | None = None
        topics.LOCATION.subscribe(node, self._on_location)
        group = ReentrantCallbackGroup()
        for kind, name, callback in (
            (Where, topics.WHERE, self._on_where),
            (NamePlace, topics.NAME_PLACE, self._on_name),
            (RenamePlace, topics.RENAME_PLACE, self._on_rename),
            (ListPlaces, topics.LIST_PLACES, self._on_list_places),
            (ListEpisodes, topics.LIST_EPISODES, self._on_list_episodes),
        ):
            node.create_service(kind, name, callback, callback_group=group)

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

    async def _respond(self, job: Callable[[Directory], Any], empty: Any) -> Any:
        """Return a job's response, or the empty one with the reason why there is none."""
        if isinstance(response := await self._submit(job), str):
            empty.message = response
            return empty
        return response

    async def _on_where(self, request: Where.Request, empty: Any) -> Any:
        def search(directory: Directory) -> Where.Response:
            limits.check_instruction(request.text)
            found = directory.where(request.text, self._building(), self.location)
            matches, unknown = list(map(match_message, found.choices)), list(found.unknown_words)
            return Where.Response(matches=matches, unknown_words=unknown, message=found.message)

        return await self._respond(search, empty)

    async def _on_name(self, request: NamePlace.Request, empty: Any) -> Any:
        def name(directory: Directory) -> NamePlace.Response:
            message = directory.name(request.name, self.location, request.place)
            return NamePlace.Response(success=True, message=message)

        return await self._respond(name, empty)

    async def _on_rename(self, request: RenamePlace.Request, empty: Any) -> Any:
        def rename(directory: Directory) -> RenamePlace.Response:
            message = directory.rename(self._building(), request.name, request.new_name)
            return RenamePlace.Response(success=True, message=message)

        return await self._respond(rename, empty)

    async def _on_list_places(self, request: ListPlaces.Request, empty: Any) -> Any:
        return await self._respond(
            lambda directory: list_places(directory, self._building(), request.revision), empty
        )

    async def _on_list_episodes(self, request: ListEpisodes.Request, empty: Any) -> Any:
        return await self._respond(
            lambda directory: list_episodes(Journal(directory.state), self._building()), empty
        )

    def _on_location(self, message: msg.Location) -> None:
        is_new = self._published is None or self._published.building != message.building
        self._published = Location(message.building, message.x, message.y, message.yaw)
        if is_new:
            self.prepare()
