"""What the error codes in Nav2's results mean. The numbers are those of nav2_msgs."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.pilot.settings import PilotSettings

FAILED_TO_MAKE_PROGRESS = 105
NO_VALID_PATH = 208
DOCK_NOT_IN_DB = 901
FAILED_TO_STAGE = 903
FAILED_TO_DETECT_DOCK = 904
FAILED_TO_CONTROL = 905
# Humble has no codes, and a behaviour tree need not pass them on.
NO_REASON = "Nav2 has aborted the goal and gives no reason; the way may be blocked"

_DOCK_NOT_VALID = 902
_INVALID_PLUGIN = (101, 201)
_TF_ERRORS = (102, 202, 702)
_STUCK = "Nav2 makes no progress, so something may block the robot"
_REASONS = {
    0: NO_REASON,
    103: "Nav2's controller cannot follow the planned path",
    104: _STUCK,
    FAILED_TO_MAKE_PROGRESS: _STUCK,
    106: "Nav2's controller finds no safe motion, so something may block the robot",
    107: "Nav2's controller has timed out",
    203: "the robot is outside Nav2's map; check the localisation",
    204: "that place is outside Nav2's map",
    205: "the robot stands in an obstacle of Nav2's costmap; check the localisation",
    206: "an obstacle in Nav2's costmap blocks that very spot",
    207: "Nav2's planner has timed out",
    NO_VALID_PATH: "Nav2 finds no path there; a door may be shut, or the way blocked",
    701: "the turn has timed out",
    703: "an obstacle blocks the turn",
    FAILED_TO_STAGE: "Nav2 cannot drive to the front of the dock",
    FAILED_TO_DETECT_DOCK: "the robot does not detect the dock",
    FAILED_TO_CONTROL: "the robot could not be steered onto or off the dock",
    906: "the robot is on the dock, but does not charge",
}


def reason_for(error_code: int, settings: PilotSettings) -> str:
    """Return why a goal has failed. Raise `Cancelled` if any other goal would fail as well."""
    if error_code == DOCK_NOT_IN_DB:
        raise Cancelled(
            f"Nav2's docking server knows no dock called '{settings.dock_id}'. "
            "Set dock_id to one of its docks.",
            Code.UNKNOWN_PLACE,
        )
    if error_code == _DOCK_NOT_VALID:
        raise Cancelled(
            "Nav2's docking server has no plug-in for this dock, or cannot tell which is meant. "
            "Check its dock_plugins.",
            Code.FAULT,
        )
    if error_code in _INVALID_PLUGIN:
        raise Cancelled(
            "Nav2 lacks the planner or the controller that the behaviour tree names. "
            "Check behavior_tree.",
            Code.FAULT,
        )
    if error_code in _TF_ERRORS:
        raise Cancelled(
            "Nav2 cannot look up the robot's pose. Check the localisation and the clocks.",
            Code.SENSOR_FAULT,
        )
    return _REASONS.get(error_code, f"Nav2 has aborted the goal with its error {error_code}")
