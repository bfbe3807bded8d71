"""The yaw of a quaternion, and the order of one that is written as a bare list."""

import math
from collections.abc import Sequence

XYZW = "xyzw"
WXYZ = "wxyz"
MAX_TILT = 0.05
"""The length of a level quaternion's x and y, which is a tilt of about 6 degrees."""
MAX_LENGTH_ERROR = 0.02


def yaw_of(x: float, y: float, z: float, w: float) -> float:
    """Return the yaw of a quaternion of any length. One that was left at zero gives 0."""
    return math.atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z)


def has_unit_length(parts: Sequence[float]) -> bool:
    """Return whether these numbers are a rotation, allowing for rounding."""
    return abs(math.hypot(*parts) - 1) <= MAX_LENGTH_ERROR


def level_orders(parts: Sequence[float]) -> set[str]:
    """Return the orders in which four numbers leave a robot standing on its wheels.

    That is only one, except near [0, 0, 0, 1], which is no turn or half a turn.
    """
    orders = set()
    for order in (XYZW, WXYZ):
        named = dict(zip(order, parts, strict=True))
        if math.hypot(named["x"], named["y"]) <= MAX_TILT:
            orders.add(order)
    return orders
