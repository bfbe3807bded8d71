"""Reading a rosbag2 recording, in MCAP or SQLite."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from vln_tta_ros.core.errors import InputError

_FILES = (".mcap", ".db3")
_METADATA = "metadata.yaml"


class Record(NamedTuple):
    """One message, not yet decoded."""

    topic: str
    seconds: float
    """When it was recorded."""
    data: bytes


class Recording:
    """An open bag. Whatever is wrong with it raises `InputError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        is_part = path.name == _METADATA or path.suffix == ".zstd"
        source = path.parent if is_part else path
        if source.is_dir() and not (source / _METADATA).exists():  # its recorder was killed
            found = [each for each in source.iterdir() if each.suffix in _FILES]
            if len(found) != 1:
                raise InputError(
                    f"{source}: has no {_METADATA}. Name a bag's folder, or rebuild that file "
                    "with 'ros2 bag reindex'."
                )
            [source] = found
        source.stat()
        with self._naming_damage():
            # Older bags hold no definitions, and these types have never changed.
            self._reader = AnyReader([source], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
            self.start = self._reader.start_time / 1e9
            self.end = self._reader.end_time / 1e9
        self._types = {each.topic: each.msgtype for each in self._reader.connections}

    def close(self) -> None:
        """Close its files."""
        self._reader.close()

    @property
    def identity(self) -> str:
        """A text that is the same for every copy of it."""
        return f"{self.start:.6f} {self.end:.6f}"

    def topics(self, *types: str) -> list[str]:
        """Return the topics of these message types."""
        return sorted(topic for topic, kind in self._types.items() if kind in types)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yield the messages of some topics, in the order of their recording."""
        connections = [each for each in self._reader.connections if each.topic in topics]
        with self._naming_damage():
            for connection, stamp, data in (
                self._reader.messages(connections) if connections else ()
            ):
                yield Record(connection.topic, stamp / 1e9, data)

    def decode(self, record: Record) -> Any:
        """Return a record's message."""
        with self._naming_damage():
            return self._reader.deserialize(record.data, self._types[record.topic])

    def first(self, topic: str) -> Any:
        """Return a topic's first message, or None."""
        with closing(self.records([topic])) as records:  # type: ignore[type-var]
            return next(map(self.decode, records), None)

    def last(self, topic: str) -> Any:
        """Return a topic's last message, or None."""
        record = None
        for record in self.records([topic]):  # noqa: B007
            pass
        return record and self.decode(record)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damaged bytes fail in many ways
            raise InputError(
                f"{self.path}: cannot be read as a bag ({type(error).__name__}: {error}). Copy it "
                "again, or mend it with 'ros2 bag reindex' or 'mcap recover'."
            ) from error
