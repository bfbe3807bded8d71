"""The one list of result codes."""

from enum import IntEnum


class Code(IntEnum):
    """How a request, a step or an episode ended.

    The numbers are those of Reply.msg, which explains each. They are stored in bags.
    """

    NONE = 0
    STEP_LIMIT = 1
    CANCELLED = 2
    FAULT = 3
    REFUSED = 4
    ADAPTER_LOST = 5
    BLOCKED = 6
    NO_WAYPOINT = 7
    GOAL_REJECTED = 8
    TAKEN_OVER = 9
    UNSURE = 10
    UNKNOWN_PLACE = 11
    SENSOR_FAULT = 12
    LIMIT_REACHED = 13
    NOT_APPROVED = 14
    NEEDS_CONFIRMATION = 15
    NO_ANSWER = 16
    LOW_BATTERY = 17
    UNCONFIRMED = 18
    NOT_FOUND = 19


def read_code(number: int) -> Code:
    """Return the code of a number in a message. One that this release lacks counts as a fault."""
    try:
        return Code(number)
    except ValueError:
        return Code.FAULT
