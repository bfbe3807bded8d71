"""Turning texts into plans, with the building's names and the robot's open question."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Intent, Plan, Question, Topic
from vln_tta_ros.memory.building import Buildings

ECHOED_CHARACTERS = 2000
"""How much of a request its reply repeats."""
_QUESTION_SECONDS = 60.0  # a later yes may be meant for something else
_NOTHING_ASKED = "The robot has no open question. Ask again for what it should do."
_NEED_NO_NAMES = (Intent.STOP, Intent.PAUSE, Intent.RESUME, Intent.APPROVE)


def parse_with_names(text: str, state: Path, building: str = "") -> Plan:
    """Parse a request with a building's names, or with those of all if it is not known."""
    buildings = Buildings(state)
    try:
        searched = [building] if building else buildings.with_names()
        names = [name for each in searched for name in buildings[each].names().named]
    except (InputError, OSError):
        plan = parse_request(text)
        if plan.intent in _NEED_NO_NAMES:  # unreadable names must not keep the robot from stopping
            return plan
        raise
    return parse_request(text, names)


class Dialogue:
    """Holds the plan that the robot has offered, until a yes, another request or a timeout."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._offer: Plan | None = None
        self._offered_at = 0.0
        self._lock = threading.Lock()

    def resolve(self, plan: Plan, confirms: str = "") -> Plan:
        """Return the plan to act on: for a yes, the one that was offered.

        With `confirms`, a yes or a bare "wrong" counts only if the open question is about that
        text. The robot may have been moved since an older one.
        """
        with self._lock:
            offer = self._offer
            is_open = self._clock() - self._offered_at <= _QUESTION_SECONDS
            self._offer = None
        if plan.intent is Intent.CONFIRM:
            self.offer(replace(plan, intent=Intent.RUN, message=""))
        is_no = bool(confirms) and plan.question == Question(Topic.WRONG)
        if plan.intent is not Intent.YES and not is_no:
            return plan
        if offer is None or not is_open or confirms not in ("", offer.text[:ECHOED_CHARACTERS]):
            return Plan(plan.text, Intent.REFUSED, message=_NOTHING_ASKED)
        return plan if is_no else offer

    def offer(self, plan: Plan) -> None:
        """Note what a yes would do."""
        with self._lock:
            self._offer = plan
            self._offered_at = self._clock()

    def forget(self) -> None:
        """Drop the open question, as a stop does."""
        with self._lock:
            self._offer = None
