"""The console node. It uses only the robot's public interfaces, so it may run anywhere."""

import asyncio
import threading
from collections.abc import Callable, Collection, Mapping

from rclpy.node import Node

from vln_tta_ros.console.access import read_token
from vln_tta_ros.console.address import announcement
from vln_tta_ros.console.robot import Command
from vln_tta_ros.console.server import ConsoleServer
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.nodes.common import parameters
from vln_tta_ros.nodes.common.process import run_node
from vln_tta_ros.nodes.console.activity import Activity
from vln_tta_ros.nodes.console.camera import Camera
from vln_tta_ros.nodes.console.commands import Commands
from vln_tta_ros.nodes.console.floor_map import FloorMap
from vln_tta_ros.nodes.console.health import NodeHealth
from vln_tta_ros.nodes.console.history import History
from vln_tta_ros.nodes.console.places import Places
from vln_tta_ros.storage.state import state_folder


class RosRobot:
    """The robot in a node's namespace, as the console's `Robot`."""

    def __init__(self, node: Node, settings: ConsoleSettings) -> None:
        self._health, self._history = NodeHealth(node), History(node)
        self._map, self._camera = FloorMap(node, settings), Camera(node)
        self._places, self._activity = Places(node), Activity(node, self._history)
        self._commands = Commands(node, self._health, self._history)

    def state(self) -> Mapping[str, object]:
        parts = self._health, self._history, self._map, self._camera, self._places, self._activity
        return {name: value for part in parts for name, value in part.sections().items()}

    def names(self) -> Collection[str]:
        return self._places.names

    async def refresh(self) -> None:
        await asyncio.to_thread(self._map.refresh)
        if self._health.is_up("navigator"):
            await self._places.refresh()
            await self._history.refresh(self._places.building)

    def picture(self, name: str) -> tuple[bytes, str] | None:
        source = {"map": self._map.picture, "panorama": self._camera.picture}.get(name)
        return source() if source else None

    async def carry_out(self, command: Command) -> Mapping[str, object]:
        answer = await self._commands.carry_out(command)
        if command["do"] in ("name", "rename", "remove"):
            await self._places.refresh()
        return answer


def serve(
    node: Node,
    settings: ConsoleSettings,
    stopping: threading.Event,
    announce: Callable[[str], None] = lambda text: print(text, flush=True),
    title: str = "",
) -> None:
    """Serve the console until `stopping` is set. The link is not logged: /rosout would carry it."""
    token = "" if settings.is_local else read_token(state_folder(settings.state_dir))
    title = title or node.get_namespace().strip("/") or "Robot"
    server = ConsoleServer(RosRobot(node, settings), settings, token, title)
    server.run(stopping, lambda port: announce(announcement(settings, port, token)))


class Console(Node):
    """The ROS node that serves the operator's web page."""

    def __init__(self) -> None:
        super().__init__("console")

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(ConsoleSettings), read_only=True)
        serve(self, options.build(ConsoleSettings, values), stopping)


def main() -> int:
    return run_node(Console)
