"""The building's remembered places, its names and rooms, and the ways of its roadmap."""

from contextlib import suppress

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.roadmap_messages import read_roadmap_message
from vln_tta_ros.nodes.console.calls import NO_NAVIGATOR, Service
from vln_tta_ros.nodes.console.sections import matches, number
from vln_tta_ros.srv import ListPlaces


class Places:
    """Asks the navigator for the places, and hears of the roadmap from the pilot."""

    def __init__(self, node: Node, pictures: Pictures) -> None:
        self._pictures = pictures
        self._service = Service(node, ListPlaces, topics.LIST_PLACES, NO_NAVIGATOR)
        self._revision, self._roadmap = "", msg.Roadmap()
        self.names: list[str] = []
        self._sections: dict[str, object] = {"places": None, "roadmap": None}
        self._sections |= {"names": [], "rooms": []}
        topics.ROADMAP.subscribe(node, self._on_roadmap)

    def sections(self) -> dict[str, object]:
        return self._sections

    async def refresh(self) -> None:
        with suppress(RunError):  # the health shows it
            found = await self._service.call(revision=self._revision)
            if not found.message and found.revision != self._revision:
                self._revision = found.revision
                self.names = [each.name for each in found.names]
                self._sections.update(
                    places=_places(found.remembered),
                    names=matches(found.names, self._pictures),
                    rooms=matches(found.rooms, self._pictures),
                )

    def _on_roadmap(self, message: msg.Roadmap) -> None:
        before, self._roadmap = self._roadmap, message
        if (before.x, before.y, before.ways) == (message.x, message.y, message.ways):
            return  # it comes with every episode
        with suppress(InputError):  # the navigator reports it
            read_roadmap_message(message)
            self._sections["roadmap"] = {"places": _places(message), "ways": list(message.ways)}


def _places(roadmap: msg.Roadmap) -> list[tuple[str, float, float]]:
    return list(zip(roadmap.places, map(number, roadmap.x), map(number, roadmap.y), strict=True))
