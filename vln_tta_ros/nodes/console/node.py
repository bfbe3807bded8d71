"""The console node. It uses only the robot's public interfaces, so it may run anywhere."""

import asyncio
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Mapping

from rclpy.node import Node

from vln_tta_ros.console.address import Address, announcement
from vln_tta_ros.console.pairing import Pairing
from vln_tta_ros.console.pictures import Pictures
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

_PLACES_SECONDS = 1.0
_HISTORY_SECONDS = 0.4
_FRAME_SECONDS = 0.4
_UNWATCHED_SECONDS = 1.0
_POLL_SECONDS = 0.1


class RosRobot:
    """The robot in a node's namespace, as the console's `Robot`."""

    def __init__(self, node: Node, settings: ConsoleSettings) -> None:
        self._pictures = Pictures()
        self._health = NodeHealth(node)
        self._history = History(node, settings.folder, self._pictures)
        self._map = FloorMap(node, settings)
        self._camera = Camera(node)
        self._places = Places(node, self._pictures)
        self._activity = Activity(node, self._history, self._pictures)
        self._commands = Commands(node, self._health, self._history, self._activity, self._pictures)

    def await_nodes(self, seconds: float, stopping: threading.Event) -> None:
        """Wait until the navigator and the pilot have been heard, but no longer than this."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not stopping.wait(_POLL_SECONDS):
            if self._health.is_up("navigator") and self._health.is_up("pilot"):
                return

    def state(self) -> Mapping[str, object]:
        parts = self._health, self._history, self._map, self._camera, self._places, self._activity
        return {name: value for part in parts for name, value in part.sections().items()}

    def names(self) -> Collection[str]:
        return self._places.names

    async def keep_fresh(self, open_tabs: Callable[[], Collection[str]]) -> None:
        async def repeat(job: Callable[[Collection[str]], Awaitable[None]], seconds: float) -> None:
            while True:
                tabs = open_tabs()
                await job(tabs)
                await asyncio.sleep(seconds if tabs else _UNWATCHED_SECONDS)

        # Apart, so that a busy navigator does not freeze the camera.
        await asyncio.gather(
            repeat(self._refresh_map, _PLACES_SECONDS),
            repeat(self._refresh_history, _HISTORY_SECONDS),
            repeat(self._refresh_camera, _FRAME_SECONDS),
        )

    def picture(self, name: str) -> tuple[bytes, str] | None:
        source = {"map": self._map.picture, "camera": self._camera.picture}.get(name)
        return source() if source else self._pictures.get(name)

    async def carry_out(self, command: Command) -> Mapping[str, object]:
        answer = await self._commands.carry_out(command)
        if command["do"] in ("name", "rename", "remove"):
            await self._places.refresh()
        return answer

    async def _refresh_map(self, open_tabs: Collection[str]) -> None:
        if open_tabs:
            await asyncio.to_thread(self._map.refresh)
            if self._health.is_up("navigator"):
                await self._places.refresh()

    async def _refresh_history(self, open_tabs: Collection[str]) -> None:
        await self._history.store_tracks()
        if "errands" in open_tabs and self._health.is_up("navigator"):
            await self._history.refresh()
        else:
            self._history.outdate()  # a verdict or a deletion from a shell is not announced

    async def _refresh_camera(self, open_tabs: Collection[str]) -> None:
        await (self._camera.refresh() if "camera" in open_tabs else self._camera.rest())


def serve(
    node: Node,
    settings: ConsoleSettings,
    stopping: threading.Event,
    announce: Callable[[str], None] | None = None,
    title: str = "",
    patience: float = 0.0,
) -> None:
    """Serve the console until `stopping` is set.

    `announce` is given the pairing link. Without it, the link goes to the terminal alone.
    It first waits up to `patience` seconds for the nodes, so that the first request is not refused.
    """

    def on_listening(address: Address) -> None:
        invitation = announcement(settings, address, Pairing(settings.folder).new_token())
        if announce:
            announce(invitation)
        elif not (_show_on_terminal(invitation) and sys.stdout.isatty()):
            print(announcement(settings, address), flush=True)

    title = title or node.get_namespace().strip("/") or "Robot"
    robot = RosRobot(node, settings)
    robot.await_nodes(patience, stopping)
    ConsoleServer(robot, settings, title).run(stopping, on_listening)


def _show_on_terminal(text: str) -> bool:
    """Write past the standard output, which `ros2 launch` and systemd copy into their logs."""
    try:
        with open("/dev/tty", "w", encoding="utf-8") as terminal:
            print(text, file=terminal)
    except OSError:  # the process has none
        return False
    return True


class Console(Node):
    """The ROS node that serves the operator's web page."""

    def __init__(self) -> None:
        super().__init__("console")

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(ConsoleSettings), read_only=True)
        serve(self, options.build(ConsoleSettings, values), stopping)


def main() -> int:
    return run_node(Console)
