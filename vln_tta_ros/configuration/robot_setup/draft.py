"""A config that is being put together, and its text."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from vln_tta_ros.core import options
from vln_tta_ros.pilot.settings import PilotSettings

_PLAIN_TEXT = re.compile(r"[A-Za-z_/][\w/]*", re.ASCII)
_NOT_TEXT_IN_YAML = re.compile(r"y|n|yes|no|on|off|true|false|null|nan|inf|infinity", re.I)
_COMMENT_COLUMN = 36
_HEADER = """\
# Written by vln-tta init. docs/settings.md lists all other settings. Add any of them here.
/**:
  ros__parameters:
"""


class Question(NamedTuple):
    """A real choice, which only the user can make."""

    setting: str
    text: str
    choices: Mapping[str, str]
    """The possible values, each with a description. Empty means that any value will do."""
    default: str = ""
    """The answer if there is nobody to ask. Empty means that there must be an answer."""


class Draft:
    """The settings that have been found. Those that the user has `given` always win."""

    def __init__(self, given: Mapping[str, object], ask: Callable[[Question], str]) -> None:
        self.given = given
        self.ask = ask
        self.values: dict[str, object] = {}
        self.warnings: list[str] = []
        self._comments: dict[str, str] = {}

    def set(self, setting: str, value: object, comment: str = "") -> None:
        """Add a line."""
        self.values[setting] = self.given.get(setting, value)
        if setting not in self.given:
            self._comments[setting] = comment

    def set_if_unusual(self, setting: str, value: object, comment: str = "") -> None:
        """Add a line, unless the pilot has this value by default."""
        if value != options.describe(PilotSettings)[setting].default:
            self.set(setting, value, comment)

    def choose(self, setting: str, question: str, candidates: Sequence[str]) -> str:
        """Return the value that was given, or the only candidate, or the user's choice, or ''."""
        if setting in self.given:
            return str(self.given[setting])
        choices = dict.fromkeys(candidates, "")
        if len(choices) > 1:
            return self.ask(Question(setting, question, choices))
        return next(iter(choices), "")

    def text(self) -> str:
        """Return the parameter file."""
        lines = []
        for setting, value in (self.values | dict(self.given)).items():
            line = f"    {setting}: {_scalar(value)}"
            comment = self._comments.get(setting)
            lines.append(f"{line:<{_COMMENT_COLUMN}}  # {comment}\n" if comment else f"{line}\n")
        return _HEADER + "".join(lines)


def _scalar(value: object) -> str:
    """Write a value so that ROS's parser, which guesses at types, reads it back."""
    text = str(value)
    if isinstance(value, str) and _PLAIN_TEXT.fullmatch(text):
        return f'"{text}"' if _NOT_TEXT_IN_YAML.fullmatch(text) else text
    return json.dumps(value, ensure_ascii=False)
