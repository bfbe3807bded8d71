"""Answering questions, searches and namings on a thread of their own, even during an errand."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import vln_tta_ros.msg as msg
from vln_tta_ros.core import limits
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import InputError, RunError, VlnTtaError, describe_error
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.core.system import release_freed_memory
from vln_tta_ros.language.parser import describe
from vln_tta_ros.language.plan import Question
from vln_tta_ros.memory.names import NameInUse
from vln_tta_ros.memory.sightings.lessons import tell_lessons
from vln_tta_ros.navigator import answers
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.match_messages import match_message
from vln_tta_ros.nodes.navigator.bodies import BodyTopics
from vln_tta_ros.nodes.navigator.listings import (
    get_evidence,
    list_episodes,
    list_places,
)
from vln_tta_ros.nodes.navigator.markers import SightingMarkers
from vln_tta_ros.srv import GetEvidence, ListEpisodes, ListPlaces, NamePlace, RenamePlace, Where
from vln_tta_ros.storage.episodes.journal import Journal

T = TypeVar("T")
_MAX_WAITING = 20
_LOCATION_SECONDS = 3.0  # the pilot repeats a fresh location several times in this
_PATIENCE_SECONDS = 5.0  # for the first location of a pilot that has just started
_log = logging.getLogger(__name__)


class Questions:
    """Serves searches, names and listings, and answers the requests that are questions."""

    def __init__(self, node: Node, body_topics: BodyTopics) -> None:
        self._node = node
        self._body_topics = body_topics
        self._markers = SightingMarkers(node)
        self.learnt = ""
        """The newest lessons, as sentences."""
        self._thread = ThreadPoolExecutor(1, "questions")
        self._agent: Agent | None = None
        self._is_closed = False
        self._waiting: set[Future] = set()
        self._published: Location | None = None
        self._published_at = 0.0
        self._has_pilot = False
        self._located = threading.Condition()
        topics.LOCATION.subscribe(node, self._on_location)
        group = ReentrantCallbackGroup()
        for kind, name, callback in (
            (Where, topics.WHERE, self._on_where),
            (NamePlace, topics.NAME_PLACE, self._on_name),
            (RenamePlace, topics.RENAME_PLACE, self._on_rename),
            (ListPlaces, topics.LIST_PLACES, self._on_list_places),
            (ListEpisodes, topics.LIST_EPISODES, self._on_list_episodes),
            (GetEvidence, topics.GET_EVIDENCE, self._on_evidence),
        ):
            node.create_service(kind, name, callback, callback_group=group)

    @property
    def last_location(self) -> Location | None:
        """Where the body last said it was; for one that does not say, where its last step ended."""
        return self._published or (self._agent.location if self._agent else None)

    def use(self, agent: Agent | None) -> None:
        """Answer with this agent from now on."""
        self._agent = agent
        self.prepare()

    def prepare(self, matches: Sequence[PlaceMatch] = ()) -> None:
        """Read what is new in the background, so that the next search is quick, and show it."""

        def job(agent: Agent) -> None:
            building, sight = self._building(agent), agent.finder.sight
            agent.finder.prepare(building)
            self._note_lessons(agent)
            if sight and agent.finder.has_sightings(building):
                with sight.reading(building, self._body_topics.floor()) as sightings:
                    points = sightings.index.points()
                self._markers.show(self._body_topics.map_frame, points, matches)

        if self._agent and not self._agent.settings.benchmark:
            self._submit(job)

    def answer(self, question: Question, done: Callable[[Result], None]) -> None:
        """Call `done` from the thread, with the answer or with why there is none."""

        def finish(result: Result | str) -> None:
            done(Result(Code.REFUSED, result) if isinstance(result, str) else result)

        def job(agent: Agent) -> Result:
            return answers.answer(question, agent.finder, self._await_location(asked_at))

        asked_at = time.monotonic()
        self._submit(job, finish)
        self._submit(self._note_lessons)

    def close(self) -> None:
        """Finish the waiting jobs, and take no more."""
        self._is_closed = True
        self._thread.shutdown()

    def _note_lessons(self, agent: Agent) -> None:
        with agent.finder.reading(self._building(agent)) as building:
            self.learnt = " ".join(tell_lessons(building))

    def _await_location(self, asked_at: float) -> Location | None:
        """Return where the robot is now, and wait a moment if that is not known yet."""
        seconds = asked_at + _PATIENCE_SECONDS - time.monotonic()
        with self._located:
            return self._located.wait_for(self._location, seconds)

    def _location(self) -> Location | None:
        """Return where the robot is now. Bodies other than the pilot need not repeat that."""
        is_stale = time.monotonic() - self._published_at > _LOCATION_SECONDS
        return None if self._has_pilot and is_stale else self.last_location

    def _submit(
        self, job: Callable[[Agent], T], done: Callable[[T | str], None] = lambda result: None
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
            agent = self._agent
            try:
                if agent is None:
                    raise RunError("The navigator is not configured yet. Ask again in a moment.")
                result: T | str = job(agent)
            except Exception as error:  # whatever went wrong, the client must get an answer
                if not isinstance(error, (VlnTtaError, OSError)):
                    _log.exception("A question has failed.")
                result = describe_error(error)
            finish(result)
            release_freed_memory()

        if len(self._waiting) >= _MAX_WAITING:
            finish(f"Over {_MAX_WAITING} questions are waiting. Ask again in a moment.")
        elif self._is_closed:
            finish("The navigator was shut down.")
        else:
            self._waiting.add(future)
            self._thread.submit(run)
        return future

    def _building(self, agent: Agent) -> str:
        location = self.last_location
        if location:
            return location.building
        known = list(agent.model.buildings.place_counts())
        if len(known) > 1:
            raise InputError("The robot does not know which building it is in. Start its pilot.")
        return "".join(known)

    async def _respond(self, job: Callable[[Agent], Any], empty: Any) -> Any:
        """Return a job's response, or the empty one with the reason why there is none."""
        response = await self._submit(job)
        if isinstance(response, str):
            empty.message = response
            return empty
        return response

    async def _on_where(self, request: Where.Request, empty: Any) -> Any:
        def search(agent: Agent) -> Where.Response:
            limits.check_instruction(request.text)
            wanted = describe(request.text)
            found = agent.finder.where(wanted, self._building(agent), self.last_location)
            return Where.Response(
                matches=list(map(match_message, found.choices)),
                unknown_words=list(found.unknown_words),
                message=found.message,
            )

        return await self._respond(search, empty)

    async def _on_name(self, request: NamePlace.Request, empty: Any) -> Any:
        asked_at = time.monotonic()

        def name(agent: Agent) -> NamePlace.Response:
            # A remembered place needs only the building, which an old location tells too.
            at = (self.last_location if request.place else None) or self._await_location(asked_at)
            try:
                message = answers.name_place(
                    agent.finder, request.name, at, request.place, request.replace
                )
            except NameInUse as error:
                raise InputError(f"{error} Choose another, or remove or replace it.") from error
            return NamePlace.Response(success=True, message=message)

        return await self._respond(name, empty)

    async def _on_rename(self, request: RenamePlace.Request, empty: Any) -> Any:
        def rename(agent: Agent) -> RenamePlace.Response:
            building = self._building(agent)
            message = answers.rename_place(agent.finder, building, request.name, request.new_name)
            return RenamePlace.Response(success=True, message=message)

        return await self._respond(rename, empty)

    async def _on_list_places(self, request: ListPlaces.Request, empty: Any) -> Any:
        def listing(agent: Agent) -> ListPlaces.Response:
            return list_places(agent.finder, self._building(agent), request.revision)

        return await self._respond(listing, empty)

    async def _on_list_episodes(self, request: ListEpisodes.Request, empty: Any) -> Any:
        def listing(agent: Agent) -> ListEpisodes.Response:
            self._note_lessons(agent)  # the adapter may have taken a verdict
            return list_episodes(Journal(agent.model.state_folder), self._building(agent))

        return await self._respond(listing, empty)

    async def _on_evidence(self, request: GetEvidence.Request, empty: Any) -> Any:
        def evidence(agent: Agent) -> GetEvidence.Response:
            return get_evidence(agent.model.state_folder, request.episode_id)

        return await self._respond(evidence, empty)

    def _on_location(self, message: msg.Location) -> None:
        is_new = self._published is None or self._published.building != message.building
        self._published = Location(message.building, message.x, message.y, message.yaw)
        self._published_at = time.monotonic()
        self._has_pilot = self._has_pilot or topics.STATUS.has_publisher(self._node)
        with self._located:
            self._located.notify_all()
        if is_new:
            self.prepare()
