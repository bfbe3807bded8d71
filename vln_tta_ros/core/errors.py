"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable


class VlnTtaError(Exception):
    """Shown as one message, without a traceback."""


class InputError(VlnTtaError):
    """A file, flag or message is wrong. The text names the place and the remedy."""


class SettingError(InputError):
    """A setting has an unknown name or a bad value. `keys` names the settings at fault."""

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys


class CorruptFileError(InputError):
    """A file was read, and is not what it should be. One of a newer format is not damaged."""


class RunError(VlnTtaError):
    """A run cannot go on, for a reason other than its input."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a misspelt name, with the nearest known one."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    remedy = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
    return InputError(f"Unknown {kind} '{name}'. {remedy}")


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path and the disk."
    return str(error)
