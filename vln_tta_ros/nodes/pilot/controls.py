"""The operator's services: stop, pause, resume and approve."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from vln_tta_ros.core.errors import describe_error
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.stopping.service import serve_stop
from vln_tta_ros.nodes.stopping.standstill import OdometrySource
from vln_tta_ros.nodes.stopping.stopper import Stopper
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage import files
from vln_tta_ros.storage.state import state_folder

PAUSED = "The robot is paused. It moves again when it is told to resume."
_RESUMED = "The robot may move again."
_log = logging.getLogger(__name__)


class Controls:
    """Serves the operator's services. A pause is also a file, so that it outlasts the process."""

    def __init__(
        self, node: Node, interrupt: Callable[[str], None], on_change: Callable[[], None]
    ) -> None:
        """`interrupt` ends the pilot's episode, for the given reason."""
        self._node = node
        self._on_change = on_change
        self.is_paused = False
        self.awaits_approval = False
        self._approved: bool | None = None
        self._pause_file: Path | None = None
        self._stopper = Stopper(node)
        serve_stop(
            node,
            self._stopper,
            lambda: self.is_paused,
            lambda: interrupt(topics.STOPPED_BY_OPERATOR),
        )
        node.create_service(SetBool, topics.APPROVE, self._on_approve)
        node.create_service(Trigger, topics.PAUSE, lambda *_: self._set_paused(True))
        node.create_service(Trigger, topics.RESUME, lambda *_: self._set_paused(False))

    def configure(self, settings: PilotSettings) -> None:
        """Take the settings, and take over the pause of an earlier pilot."""
        self._stopper.odometry = OdometrySource(
            settings.odometry_topic, settings.tf_topic, settings.odom_frame, settings.base_frame
        )
        # Several robots may share the folder.
        robot = files.safe_name(self._node.get_namespace().strip("/") or "robot")
        pause_file = state_folder(settings.state_dir) / f"paused-{robot}"
        if pause_file != self._pause_file:
            self._pause_file = pause_file
            if self.is_paused or pause_file.exists():
                _log.warning(self._set_paused(True).message)

    def await_approval(self, robot: Robot, ask: Callable[[], None]) -> bool:
        """Call `ask`, and return whether the operator approves."""
        self._approved = None
        self.awaits_approval = True
        try:
            ask()
            robot.wait(lambda: self._approved is not None, math.inf)
        finally:
            self.awaits_approval = False
        return bool(self._approved)

    def _set_paused(self, is_paused: bool) -> Trigger.Response:
        self.is_paused = is_paused
        self._on_change()
        message = PAUSED if is_paused else _RESUMED
        try:
            self._store_pause()
        except OSError as error:
            message += f" A restart of the pilot would undo this. {describe_error(error)}"
        return Trigger.Response(success=True, message=message)

    def _store_pause(self) -> None:
        if self._pause_file is None:
            return
        if self.is_paused:
            self._pause_file.parent.mkdir(parents=True, exist_ok=True)
            self._pause_file.touch()
        elif self._pause_file.exists():
            self._pause_file.unlink()

    def _on_approve(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not self.awaits_approval:
            return SetBool.Response(success=False, message="No waypoint awaits approval.")
        self._approved = request.data
        self._on_change()
        verdict = "approved" if request.data else "refused"
        return SetBool.Response(success=True, message=f"The waypoint is {verdict}.")
