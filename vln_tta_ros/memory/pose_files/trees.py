"""Parsing YAML and JSON into a tree whose values all stay text, as they were typed.

The usual loaders turn the name `007` into 7 and `no` into False, and drop a repeated key.
"""

import json
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from vln_tta_ros.core.errors import InputError

Tree: TypeAlias = "str | list[Tree] | dict[str, Tree]"

MAX_YAML_VALUES = 1_000_000
# libyaml is ten times as fast, but PyYAML can be built without it.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE_KEY = "<<"


def parse_yaml(path: Path, text: str) -> Tree:
    """Parse YAML. Several documents, as `ros2 topic echo` prints them, become a list."""
    try:
        documents = _YamlBuilder(path, text).documents()
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path}: not YAML ({problem}). Correct it there.") from error
    return documents[0] if len(documents) == 1 else documents


def parse_json(path: Path, text: str) -> Tree:
    """Parse JSON."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{path}: '{key}' is there twice. Rename or remove one.")
            found[key] = value
        return found

    try:
        parsed = json.loads(
            text, object_pairs_hook=mapping, parse_int=str, parse_float=str, parse_constant=str
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}). "
            "Correct it there."
        ) from error
    return _as_text(parsed)


def _as_text(value: Any) -> Tree:
    if isinstance(value, dict):
        return {key: _as_text(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_text(each) for each in value]
    if isinstance(value, bool):
        return "true" if value else "false"
    return value or ""


class _YamlBuilder:
    """Builds trees from the parser's events, as libyaml's own composer crashes on deep nesting."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._events = yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[Tree, int]] = {}
        self._count = 0
        """The values so far, with each alias counted as what it stands for."""

    def documents(self) -> list[Tree]:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                documents.append(self._tree(event))
        return [each for each in documents if each]

    def _tree(self, event: Any) -> Tree:
        count_before = self._count
        self._count += 1
        if self._count > MAX_YAML_VALUES:
            raise self._error(event, "it holds over a million values. Keep only the poses in it.")
        tree: Tree
        if isinstance(event, yaml.ScalarEvent):
            tree = event.value
        elif isinstance(event, yaml.MappingStartEvent):
            tree = self._mapping()
        elif isinstance(event, yaml.SequenceStartEvent):
            tree = self._sequence()
        else:
            return self._alias(event)
        if event.anchor:
            self._anchors[event.anchor] = (tree, self._count - count_before)
        return tree

    def _alias(self, event: Any) -> Tree:
        if event.anchor not in self._anchors:
            raise self._error(event, f"'*{event.anchor}' is not defined yet. Write it out.")
        tree, size = self._anchors[event.anchor]
        self._count += size
        return tree

    def _sequence(self) -> list[Tree]:
        items = []
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            items.append(self._tree(event))
        return items

    def _mapping(self) -> dict[str, Tree]:
        own: dict[str, Tree] = {}
        for event in self._events:
            if isinstance(event, yaml.MappingEndEvent):
                break
            key = self._tree(event)
            if not isinstance(key, str):
                raise self._error(event, "a key is no text. Put it in quotes.")
            if key in own:
                raise self._error(event, f"'{key}' is there twice. Rename or remove one.")
            own[key] = self._tree(next(self._events))
        merged = own.pop(_MERGE_KEY, [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self._error(event, "'<<' needs a mapping. Write its values out.")
            for key, value in source.items():
                own.setdefault(key, value)
        return own

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._path}, line {event.start_mark.line + 1}: {message}")
