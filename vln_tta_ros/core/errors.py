"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable


class VlnTtaError(Exception):
    """Base class of the errors that are shown as one message, without a traceback."""


class InputError(VlnTtaError):
    """A file, flag or message is wrong. The text names the place and the remedy."""


class SettingError(InputError):
    """A setting has an unknown name or a bad value. `keys` names the settings at fault."""

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys


class CorruptFileError(InputError):
    """A file is damaged. A file of a newer format raises a plain `InputError`."""


class RunError(VlnTtaError):
    """A run cannot go on, for a reason other than its input."""


class SensorError(RunError):
    """A camera, a range sensor, the odometry or the localisation is silent or on another clock."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return an error for a misspelt name, which suggests the nearest known one."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    remedy = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
    return InputError(f"Unknown {kind} '{name}'. {remedy}")


def describe_error(error: Exception) -> str:
    """Return an error's message for the user, with the path of an `OSError`."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path and the disk."
    return str(error)
