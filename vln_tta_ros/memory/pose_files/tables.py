"""Finding the poses in a table, whose header line says what each column is."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.pose_files import fields
from vln_tta_ros.memory.pose_files.fields import Context, Entry, Value

_DELIMITERS = ",;\t|"
_REMARK = re.compile(r"(\w+)\s*[:=]\s*([\w/]+)")  # such as '# frame_id: map'
_NUMBER_MEANINGS = ("x", "y", "yaw", "w", "qx", "qy", "qz", "qw")


def table_entries(path: Path, text: str) -> list[Entry]:
    """Return an entry for each row below the header, which is the first row with an x and a y."""
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        context = Context()
        for _, cells in rows:
            if {"x", "y"} <= {_column(cell).meaning for cell in cells}:
                return _entries(path, cells, rows, context)
            if sum(map(fields.looks_like_number, cells[1:])) >= 2:
                break  # a pose, and no title, so a header further down would skip it
            remarks = dict(_REMARK.findall(" ".join(cells)))
            context = context.updated(fields.values_of(remarks))
    raise InputError(
        f"{path}: no line above the poses says what the columns are. "
        "Begin the file with one such as 'name,x,y,yaw'."
    )


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, after the number of its line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: not CSV ({error}). Correct it there."
        ) from error


def _column(title: str) -> Value:
    [column] = fields.values_of({title: ""})
    return column


def _entries(
    path: Path, header: list[str], rows: Iterator[tuple[int, list[str]]], context: Context
) -> list[Entry]:
    columns = [_column(title) for title in header]
    entries: list[Entry] = []
    for line, cells in rows:
        is_comment = cells[0].startswith("#") and not cells[0][1:2].isalnum()
        if cells == header or is_comment:
            continue
        _check_width(f"{path}, line {line}", columns, cells)
        with_units = [] if entries else _with_units(columns, cells)
        if with_units:
            columns = with_units
            continue
        pairs = zip(columns, cells, strict=False)
        values = [column._replace(content=cell) for column, cell in pairs if cell]
        name = fields.name_in(values)
        entries.append(Entry(name, f"line {line}", values, context.updated(values)))
        if len(entries) > limits.NAMES:
            count = len(entries) + sum(1 for _ in rows)
            limits.check(count, limits.NAMES, f"poses in {path}", "Keep fewer.")
    if not any(column.meaning in fields.NAME_MEANINGS for column in columns):
        fields.number_if_nameless(entries, path.stem)
    return entries


def _with_units(columns: list[Value], cells: list[str]) -> list[Value]:
    """Return the columns with the units that this row gives, or nothing if it is another row."""
    updated = list(columns)
    for index, cell in enumerate(cells[: len(columns)]):
        unit = fields.unit_of(cell.strip("()[]").lower())
        if unit:
            updated[index] = columns[index]._replace(unit=unit)
        elif columns[index].meaning in ("x", "y") or fields.looks_like_number(cell):
            return []
    return updated


def _check_width(where: str, columns: list[Value], cells: list[str]) -> None:
    if any(cells[len(columns) :]):
        raise InputError(
            f"{where}: has {len(cells)} cells, and the header has {len(columns)}. "
            "Write decimals with a point, and put a name with a comma in quotes."
        )
    for column in columns[len(cells) :]:
        if column.meaning in _NUMBER_MEANINGS:
            raise InputError(f"{where}: ends before '{column.key}'. Complete it, or remove it.")
