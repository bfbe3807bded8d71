"""Reading the rows of a damaged SQLite file, page by page.

SQLite itself gives up at the first bad page, and its recovery extension is not in Python. The
format is that of https://www.sqlite.org/fileformat2.html.
"""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_PAGE_BYTES = 4096  # SQLite's default, which a lost header cannot tell
_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR = 13, 10, 2
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FIRST_BLOB = 12


class Row(NamedTuple):
    """A table's row, or an index's entry. Nothing on a page tells of which table."""

    is_index: bool
    values: tuple[Any, ...]


def readable_rows(path: Path) -> Iterator[Row]:
    """Yield every row whose pages can be read. It may hold no floats."""
    with path.open("rb") as file:
        count = os.fstat(file.fileno()).st_size // _PAGE_BYTES

        def read_page(number: int) -> bytes:
            if not 1 < number <= count:
                raise ValueError("the page is missing")
            return os.pread(file.fileno(), _PAGE_BYTES, (number - 1) * _PAGE_BYTES)

        for number in range(2, count + 1):  # the first page has only the schema
            with suppress(OSError):  # a bad sector
                yield from _rows_on(read_page(number), read_page, count * _PAGE_BYTES)


def _rows_on(page: bytes, read_page: Callable[[int], bytes], max_bytes: int) -> Iterator[Row]:
    kind, _, cells = struct.unpack_from(">BHH", page)
    if kind not in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR):
        return
    pointers = 12 if kind == _INDEX_INTERIOR else 8
    for cell in range(min(cells, (_PAGE_BYTES - pointers) // 2)):
        with suppress(IndexError, OSError, ValueError):
            [at] = struct.unpack_from(">H", page, pointers + 2 * cell)
            size, at = _varint(page, at + 4 if kind == _INDEX_INTERIOR else at)
            if kind != _TABLE_LEAF:
                yield Row(True, _values(page[at : at + size]))
            elif size <= max_bytes:
                _, at = _varint(page, at)  # the row's id
                yield Row(False, _values(_payload(page[at:], size, read_page)))


def _payload(cell: bytes, size: int, read_page: Callable[[int], bytes]) -> bytes:
    """Return a table cell's payload, with the part on its chain of overflow pages."""
    most, least = _PAGE_BYTES - 35, (_PAGE_BYTES - 12) * 32 // 255 - 23
    if size <= most:
        return cell[:size]
    local = least + (size - least) % (_PAGE_BYTES - 4)
    if local > most:
        local = least
    payload, link = bytearray(cell[:local]), cell[local : local + 4]
    while len(payload) < size:
        page = read_page(int.from_bytes(link, "big"))
        link = page[:4]
        payload += page[4:]
    return bytes(payload[:size])


def _values(record: bytes) -> tuple[Any, ...]:
    start, at = _varint(record, 0)
    values: list[Any] = []
    end = start
    while at < start:
        kind, at = _varint(record, at)
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
            continue
        if kind not in _INTEGER_BYTES and kind < _FIRST_BLOB:
            raise ValueError("the value has an unknown type")
        size = _INTEGER_BYTES.get(kind, (kind - _FIRST_BLOB) // 2)
        data, end = record[end : end + size], end + size
        if kind in _INTEGER_BYTES:
            values.append(int.from_bytes(data, "big", signed=True))
        else:
            values.append(data.decode() if kind % 2 else data)
    if end != len(record):
        raise ValueError("the values do not fill the record")
    return tuple(values)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Return a number of seven bits to a byte, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("no size or id is that large")
