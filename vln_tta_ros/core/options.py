"""Settings as dataclasses: one definition serves flags, files and ROS parameters."""

import dataclasses
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from vln_tta_ros.core.errors import SettingError, unknown_name

T = TypeVar("T")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option(
    default: T,
    description: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    choices: Sequence[str] = (),
) -> T:
    """Define a setting as a dataclass field. Its type is its default's: bool, int, float or str."""
    limits = {"minimum": minimum, "maximum": maximum, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata={"description": description, **limits})


def describe(options: type[Any], prefix: str = "") -> dict[str, dataclasses.Field[Any]]:
    return {prefix + field.name: field for field in dataclasses.fields(options)}


def build(options: type[T], values: Mapping[str, object], prefix: str = "") -> T:
    """Build a settings dataclass from the values that belong to it, and ignore the others."""
    own = describe(options, prefix).items()
    return options(**{f.name: convert(key, values[key], f) for key, f in own if key in values})


def build_strictly(options: type[T], values: Mapping[str, object]) -> T:
    """Build a settings dataclass, and refuse unknown keys."""
    refuse_unknown("setting", values, describe(options))
    return build(options, values)


def refuse_unknown(kind: str, keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise SettingError(str(unknown_name(kind, key, known)), key)


def flatten(tree: Mapping[Any, object], prefix: str = "") -> dict[str, object]:
    """Convert nested mappings to dotted keys, as ROS names parameters."""
    flat: dict[str, object] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def convert(key: str, given: object, field: dataclasses.Field[Any]) -> object:
    """Return a setting's value in its own type, or raise `SettingError`."""
    kind = type(field.default)
    value = _parse(given, kind)
    minimum, maximum, choices = (field.metadata.get(k) for k in ("minimum", "maximum", "choices"))
    if value is None:
        wanted = _KINDS[kind]
    elif choices and value not in choices:
        wanted = f"one of {', '.join(choices)}"
    elif minimum is not None and value < minimum:
        wanted = f"at least {minimum}"
    elif maximum is not None and value > maximum:
        wanted = f"at most {maximum}"
    else:
        return value
    raise SettingError(f"'{key}' is {given!r}, but must be {wanted}.", key)


def _parse(given: object, kind: type) -> Any:
    # Going through text accepts 1 for a float, and YAML's 1e-5, which arrives as a string.
    if not isinstance(given, (bool, int, float, str)):
        return None
    text = str(given)
    if kind is bool:
        return {"true": True, "false": False}.get(text.lower())
    try:
        value = kind(text)
    except ValueError:
        return None
    return None if kind is float and not math.isfinite(value) else value
