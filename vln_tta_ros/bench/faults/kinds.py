"""The kinds of fault, and which of them a campaign tries. This module needs no ROS."""

import random
from collections.abc import Sequence
from typing import NamedTuple


class Kind(NamedTuple):
    """A kind of fault: the testbed that it needs, and how often it is injected."""

    testbed: str
    times: int
    """In a whole campaign. The kinds that start a process again are slow."""


KINDS = {
    "kill-navigator": Kind("graph", 8),
    "kill-navigator-writing": Kind("graph", 8),
    "kill-adapter": Kind("graph", 8),
    "kill-adapter-writing": Kind("graph", 8),
    "no-adapter": Kind("graph", 1),
    "two-adapters": Kind("graph", 4),
    "cut-bag": Kind("graph", 14),
    "cut-new-weights": Kind("graph", 10),
    "cut-commit": Kind("graph", 8),
    "cut-places": Kind("graph", 8),
    "nan-features": Kind("graph", 12),
    "nan-pose": Kind("graph", 12),
    "nan-gradient": Kind("graph", 10),
    "nan-weights": Kind("graph", 8),
    "late-messages": Kind("graph", 12),
    "repeated-messages": Kind("graph", 12),
    "early-messages": Kind("graph", 12),
    "late-weights": Kind("graph", 6),
    "full-disk": Kind("disk", 10),
    "read-only-disk": Kind("disk", 10),
    "kill-pilot": Kind("robot", 4),
    "kill-watchdog": Kind("robot", 4),
    "kill-navigator-driving": Kind("robot", 4),
    "nan-odometry": Kind("robot", 4),
    "stray-waypoints": Kind("robot", 4),
    "clock-jump": Kind("robot", 10),
    "operator-goal": Kind("robot", 24),
    "nav2-inactive": Kind("robot", 10),
    "nav2-stops-short": Kind("robot", 6),
    "all-blocked": Kind("robot", 6),
    "no-waypoint": Kind("robot", 8),
    "costmap-update": Kind("robot", 6),
    "recovery": Kind("robot", 4),
    "late-stamps": Kind("robot", 4),
    "lost-localisation": Kind("robot", 4),
    "stop": Kind("robot", 12),
    "pause": Kind("robot", 6),
    "hang-up": Kind("robot", 2),
    "request-without-pilot": Kind("robot", 4),
    "pause-restart": Kind("robot", 4),
    "stop-in-flood": Kind("robot", 6),
    "kill-bt-navigator": Kind("robot", 4),
    "stop-operator-goal": Kind("robot", 6),
    "approval-argument": Kind("robot", 2),
    "stop-command": Kind("robot", 6),
    "operator-spin": Kind("robot", 4),
    "operator-poses": Kind("robot", 4),
    "operator-docking": Kind("robot", 4),
    "joystick": Kind("robot", 4),
    "nav2-deactivated": Kind("robot", 4),
    "nav2-restart": Kind("robot", 4),
    "nav2-timeout": Kind("robot", 3),
    "stray-path": Kind("robot", 3),
    "stray-path-after-end": Kind("robot", 2),
    "doubtful-path": Kind("robot", 2),
    "asleep-on-dock": Kind("robot", 3),
    "low-battery": Kind("robot", 2),
    "kill-eval": Kind("benchmark", 3),
    "kill-replay": Kind("benchmark", 3),
}


def plan(only: Sequence[str], each: int | None, seed: int) -> dict[str, list[str]]:
    """Return each testbed's faults, in a seeded order."""
    faults = [
        kind for kind in dict.fromkeys(only or KINDS) for _ in range(each or KINDS[kind].times)
    ]
    testbeds = dict.fromkeys(KINDS[kind].testbed for kind in faults)
    random.Random(seed).shuffle(faults)
    return {
        testbed: [kind for kind in faults if KINDS[kind].testbed == testbed] for testbed in testbeds
    }
