"""One episode as one rosbag2 folder, in MCAP."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Final

from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.episodes import messages
from vln_tta_ros.storage.episodes.migration import add_fields_of_format_2

FORMAT_VERSION = 2
_FORMAT_KEY = "vln_tta_ros.format_version"
_OWN_FORMAT = re.compile(rf"^ +{_FORMAT_KEY}: '[1-{FORMAT_VERSION}]'$", re.MULTILINE)
_STEPS, _EPISODE = "/journal/step", "/journal/episode"
_TYPES = {_STEPS: "vln_tta_ros/msg/Step", _EPISODE: "vln_tta_ros/msg/Episode"}
_ROSBAG2_VERSION: Final = 8


def write_bag(folder: Path, episode: Episode) -> None:
    """Write an episode as a bag, into a folder that does not exist yet."""
    store = _own_types()
    build = messages.Messages(lambda kind, /, **fields: store.types[kind](**fields))
    records = [(_STEPS, s.decided_ns, build.step(episode, i)) for i, s in enumerate(episode.steps)]
    last_ns = max([episode.started_ns, *(step.decided_ns for step in episode.steps)])
    records.append((_EPISODE, last_ns, build.episode(episode)))
    with Writer(folder, version=_ROSBAG2_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
        writer.set_custom_data(_FORMAT_KEY, str(FORMAT_VERSION))
        connections = {
            topic: writer.add_connection(topic, kind, **_definition(kind))
            for topic, kind in _TYPES.items()
        }
        for topic, stamp_ns, message in records:
            writer.write(connections[topic], stamp_ns, store.serialize_cdr(message, _TYPES[topic]))


def read_bag(folder: Path) -> Episode:
    _check_format(folder / "metadata.yaml")
    found: dict[str, list[Any]] = {topic: [] for topic in _TYPES}
    try:
        with Reader(folder) as reader:
            for connection, _, data in reader.messages():
                # The bag's own definitions, so that it still opens once ours have gained fields.
                store = _stored_types(connection.msgtype, connection.msgdef.data)
                found[connection.topic].append(store.deserialize_cdr(data, connection.msgtype))
        [ending] = found[_EPISODE]
        if ending.steps != len(found[_STEPS]):
            raise ValueError(f"{len(found[_STEPS])} of {ending.steps} steps are there")
        if not hasattr(ending, "kind"):
            add_fields_of_format_2(ending, found[_STEPS])
        return messages.read_episode(ending, found[_STEPS])
    except Exception as error:  # damaged bytes fail in many ways
        raise InputError(
            f"{folder}: not a whole episode bag ({type(error).__name__}: {error}). "
            "Restore it, or remove it with 'vln-tta episodes delete'."
        ) from error


def _check_format(path: Path) -> None:
    if _OWN_FORMAT.search(files.read_text(path)):  # parsing it a second time would be slow
        return
    entry: Any = files.read_yaml_mapping(path)
    for key in ("rosbag2_bagfile_information", "custom_data", _FORMAT_KEY):
        entry = entry.get(key) if isinstance(entry, dict) else None
    files.check_format(path, entry, FORMAT_VERSION)


@cache
def _own_types() -> Typestore:
    # An installed package has a copy of the definitions beside this file; a checkout has its msg/.
    installed = Path(__file__).parents[1] / "msg"
    folder = installed if installed.is_dir() else Path(__file__).parents[3] / "msg"
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(folder.glob("*.msg")):
        store.register(get_types_from_msg(files.read_text(path), f"vln_tta_ros/msg/{path.stem}"))
    return store


@cache
def _definition(kind: str) -> dict[str, Any]:
    store = _own_types()
    text, _ = store.generate_msgdef(kind, ros_version=2)
    return {"msgdef": text, "rihs01": store.hash_rihs01(kind)}


@cache
def _stored_types(kind: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, kind))
    return store
