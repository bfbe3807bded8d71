"""Past errands. They come from the journal alone, so a restart changes nothing."""

import asyncio
import queue
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rclpy.node import Node

from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.console.tracks import Point, Tracks
from vln_tta_ros.console.wording import without_commands
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.console.calls import NO_NAVIGATOR, Service
from vln_tta_ros.nodes.console.sections import matches, outcome_of, point
from vln_tta_ros.srv import GetEvidence, ListEpisodes

_VERDICTS = {ListEpisodes.Response.SUCCESS: True, ListEpisodes.Response.FAILURE: False}
_NO_EVIDENCE = "The navigator gives no pictures of this errand."


class History:
    """The newest errands, oldest first, each with its route and the operator's verdict."""

    def __init__(self, node: Node, folder: Path, pictures: Pictures) -> None:
        self._listing = Service(node, ListEpisodes, topics.LIST_EPISODES, NO_NAVIGATOR)
        self._evidence = Service(node, GetEvidence, topics.GET_EVIDENCE, _NO_EVIDENCE)
        self._tracks = Tracks(folder)
        self._pictures = pictures
        self._unstored = queue.SimpleQueue[tuple[str, Sequence[Point]]]()
        self._errands: list[dict[str, Any]] | None = None
        self._is_outdated = True

    def sections(self) -> dict[str, object]:
        return {"errands": self._errands}

    def outdate(self) -> None:
        """Have the next `refresh` read the journal."""
        self._is_outdated = True

    def note_track(self, episode: str, track: Sequence[Point]) -> None:
        """Take the way that an episode has driven. `store_tracks` writes it."""
        self._unstored.put((episode, track))

    async def store_tracks(self) -> None:
        """Write the tracks that have come since the last call."""
        tracks = dict(self._unstored.get() for _ in range(self._unstored.qsize()))
        if tracks:
            await asyncio.to_thread(self._tracks.add, tracks)
            self.outdate()

    def note_verdict(self, episode: str, success: bool) -> None:
        """Show a verdict at once."""
        self._errands = [
            each | {"verdict": success} if each["id"] == episode else each
            for each in self._errands or []
        ]
        self.outdate()

    async def refresh(self) -> None:
        """List the errands, if they may have changed."""
        if not self._is_outdated:
            return
        self._is_outdated = False
        try:
            found = await self._listing.call()
        except RunError:  # the health shows it
            found = None
        if found is None or found.message:
            self.outdate()
            return
        tracks = await asyncio.to_thread(self._tracks.read)
        self._errands = [
            {
                "id": episode.episode_id,
                "text": episode.instruction,
                "outcome": outcome_of(episode.error_code),
                "time": episode.started.sec,
                "route": tracks.get(episode.episode_id) or list(map(point, route.points)),
                "verdict": _VERDICTS.get(verdict),
            }
            for episode, route, verdict in zip(
                found.episodes, found.routes, found.verdicts, strict=False
            )
        ]

    async def evidence(self, episode: str) -> dict[str, object]:
        """Return what an errand's search matched, and the picture from its arrival."""
        found = await self._evidence.call(episode_id=episode)
        return {
            "matches": matches(found.matches, self._pictures),
            "picture": self._pictures.add(bytes(found.picture.data)),
            "message": without_commands(found.message),
        }
