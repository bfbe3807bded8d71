"""Finding out whether the robot is on its dock, and how full its battery is."""

import importlib
import logging
import math
import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from vln_tta_ros.core.errors import InputError, RunError, SensorError, describe_error
from vln_tta_ros.core.transforms import TransformTree
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.stopping.brake import status_topic
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage import files
from vln_tta_ros.storage.state import state_folder

_DOCK_STATUS = "dock_status"
_DOCK_STATUS_TYPE = "irobot_create_msgs/msg/DockStatus"
_FIRST_MESSAGE_SECONDS = 6.0  # a TurtleBot 4 reports its battery only every few seconds
_CHARGING_AMPERES = 0.5  # as Nav2's charging dock has it
_MAX_FRACTION = 1.5  # a larger percentage is from a driver that counts to 100
_UNMOVED_METRES = 0.2
_log = logging.getLogger(__name__)


class DockState:
    """Reads a TurtleBot 4's dock_status, the battery, and the results of the docking action."""

    def __init__(
        self, node: Node, settings: PilotSettings, tree: TransformTree, notify: Callable[[], None]
    ) -> None:
        self._node = node
        self._settings = settings
        self._notify = notify
        self._battery: LatestMessage | None = None
        if settings.battery_topic:
            self._battery = LatestMessage(
                node, settings.battery_topic, [BatteryState], self._on_battery
            )
        self._dock_status: LatestMessage | None = None
        self._found_at: dict[LatestMessage, float] = {}
        self._is_charge_stale = False
        self._last_docking = _LastDocking(node, settings, tree)

    def has_heard_all(self) -> bool:
        """Return whether each source that is published has spoken, or has had the time to."""
        self._find_dock_status()
        now = time.monotonic()
        for source in filter(None, (self._battery, self._dock_status)):
            is_awaited = source.message is None and source.publishers()
            if is_awaited and now - self._found_at.setdefault(source, now) < _FIRST_MESSAGE_SECONDS:
                return False
        return True

    def sensed(self) -> bool | None:
        """Return what the robot's own dock sensor says, or None if it has none."""
        status = _current(self._dock_status)
        return None if status is None else bool(status.is_docked)

    def inferred(self) -> bool:
        """Return whether the robot charges, or has not moved since it last docked."""
        battery = _current(self._battery)
        if battery is not None:
            if battery.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_DISCHARGING:
                return False
            if _is_charging(battery) and not self._is_charge_stale:
                return True
        return self._last_docking.still_holds()

    def note_undocked(self) -> None:
        """Note that the robot is off its dock, though its battery may be slow to say so."""
        battery = _current(self._battery)
        self._is_charge_stale = battery is not None and _is_charging(battery)
        self._last_docking.forget()

    def is_battery_low(self) -> bool:
        """Return whether the battery has reported a charge below `low_battery`."""
        battery = _current(self._battery)
        if battery is None:
            return False
        charge = float(battery.percentage)
        if charge > _MAX_FRACTION:
            charge /= 100
        # A driver that does not measure it sends NaN, or leaves it at 0.
        return 0 < charge < self._settings.low_battery

    def close(self) -> None:
        """Stop listening."""
        for source in filter(None, (self._battery, self._dock_status)):
            source.close()
        self._last_docking.close()

    def _on_battery(self) -> None:
        if self._is_charge_stale and self._battery is not None:
            self._is_charge_stale = _is_charging(self._battery.message)

    def _find_dock_status(self) -> None:
        if self._dock_status is not None:
            return
        name = self._node.resolve_topic_name(_DOCK_STATUS)
        types = [each.topic_type for each in self._node.get_publishers_info_by_topic(name)]
        if _DOCK_STATUS_TYPE in types:
            kind = import_interface(_DOCK_STATUS_TYPE)
            self._dock_status = LatestMessage(self._node, _DOCK_STATUS, [kind], self._notify)


class _LastDocking:
    """Where the odometry stood when a docking last succeeded, whoever had asked for it.

    A file keeps that over a restart of the pilot. It holds only while the docking server still
    lists that goal, because a robot that has restarted as a whole has a new odometry.
    """

    def __init__(self, node: Node, settings: PilotSettings, tree: TransformTree) -> None:
        self._node = node
        self._frames = (settings.odom_frame, settings.base_frame)
        self._tree = tree
        name = files.safe_name(node.get_namespace().strip("/") or "robot")
        self._path = state_folder(settings.state_dir) / "docks" / f"{name}.json"
        self._succeeded: set[str] = set()
        self._has_heard = False
        self._goal_id = ""
        self._position = (math.inf, math.inf)
        self._load()
        self._subscription = None
        if settings.dock_action:
            self._subscription = status_topic(settings.dock_action).subscribe(node, self._on_status)

    def still_holds(self) -> bool:
        """Return whether the robot is still where it docked."""
        if self._goal_id not in self._succeeded or not self._tree.has(*self._frames):
            return False
        if math.dist(self._odometry(), self._position) <= _UNMOVED_METRES:
            return True
        self.forget()
        return False

    def forget(self) -> None:
        """Forget the docking."""
        if self._goal_id:
            self._goal_id = ""
            self._save()

    def close(self) -> None:
        """Stop listening."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)

    def _on_status(self, message: GoalStatusArray) -> None:
        states = {
            bytes(each.goal_info.goal_id.uuid).hex(): each.status for each in message.status_list
        }
        succeeded = {key for key, state in states.items() if state == GoalStatus.STATUS_SUCCEEDED}
        # The first message is latched, and says nothing of where the robot was then.
        just_now = succeeded - self._succeeded if self._has_heard else set()
        self._has_heard = True
        self._succeeded = succeeded
        if just_now:
            try:
                self._position = self._odometry()
            except SensorError:
                return
            self._goal_id = just_now.pop()
            self._save()  # in a callback, but it is rare, and nothing moves

    def _odometry(self) -> tuple[float, float]:
        pose = self._tree.between(*self._frames)
        return float(pose[0, 3]), float(pose[1, 3])

    def _load(self) -> None:
        try:
            stored = files.read_json(self._path)
            self._position = (float(stored["x"]), float(stored["y"]))
            self._goal_id = str(stored["goal_id"])
        except (OSError, InputError, KeyError, TypeError, ValueError):
            self._goal_id = ""  # the battery may still tell

    def _save(self) -> None:
        x, y = self._position
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            files.write_json(self._path, {"goal_id": self._goal_id, "x": x, "y": y})
        except OSError as error:
            _log.warning("The docking is not noted. %s", describe_error(error))


def import_interface(name: str) -> Any:
    """Import a type such as 'nav2_msgs/action/DockRobot'. Raise `RunError` if it is missing."""
    module, _, kind = name.rpartition("/")
    try:
        return getattr(importlib.import_module(module.replace("/", ".")), kind)
    except (ImportError, AttributeError) as error:
        package = name.partition("/")[0]
        raise RunError(f"The robot uses {name}. Install {package} beside the pilot.") from error


def _current(source: LatestMessage | None) -> Any:
    """Return a source's last message, unless its publisher has gone."""
    return source.message if source is not None and source.publishers() else None


def _is_charging(battery: BatteryState) -> bool:
    status = battery.power_supply_status
    if status == BatteryState.POWER_SUPPLY_STATUS_DISCHARGING:
        return False
    # Many drivers leave the status unknown, and a full battery may be on the dock or off it.
    is_fed = battery.current > _CHARGING_AMPERES
    return bool(status == BatteryState.POWER_SUPPLY_STATUS_CHARGING or is_fed)
