"""What the web server needs of a robot, and the commands that the page may send."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Protocol

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError

Command = Mapping[str, Any]
_FIELDS: dict[str, dict[str, type]] = {
    "stop": {},
    "pause": {},
    "resume": {},
    "approve": {"approved": bool},
    "say": {"text": str},
    "answer": {"text": str, "yes": bool},
    "go": {"text": str, "place": str},
    "tour": {"renew": bool},
    "search": {"text": str},
    "evidence": {"episode": str},
    "name": {"name": str, "place": str},
    "rename": {"name": str, "new_name": str},
    "remove": {"name": str},
    "feedback": {"episode": str, "success": bool},
}


class Robot(Protocol):
    """A robot as the console shows and commands it."""

    def state(self) -> Mapping[str, object]:
        """Return the page's state by sections. A section is replaced, and never changed."""

    def names(self) -> Collection[str]:
        """Return the names of its places, as far as they are known."""

    async def keep_fresh(self, open_tabs: Callable[[], Collection[str]]) -> None:
        """Fetch what no topic announces, as far as someone looks at it, until cancelled."""

    def picture(self, name: str) -> tuple[bytes, str] | None:
        """Return the `map`, the `camera` or a picture that the state names, with its media type."""

    async def carry_out(self, command: Command) -> Mapping[str, object]:
        """Return the answer to a checked command, or raise a `VlnTtaError`."""


def check_command(command: Command) -> None:
    """Refuse an unknown command, or one with missing, mistyped or overlong fields."""
    name = command.get("do")
    if not isinstance(name, str) or name not in _FIELDS:
        raise InputError("The console does not know this command. Reload the page.")
    for field, kind in _FIELDS[name].items():
        if not isinstance(value := command.get(field), kind):
            raise InputError(f"The command lacks its {field}. Reload the page.")
        if isinstance(value, str):
            limits.check(len(value), limits.CONSOLE_CHARACTERS, "characters", "Shorten the text.")
            # A ROS string ends at a null, and cannot hold half of a character.
            if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in value):
                raise InputError("The text holds a broken character. Type it again.")
