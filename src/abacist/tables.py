"""The one reader of users' tables: CSV, TSV and JSON Lines, with named columns in any letter case."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from abacist.errors import AbacistError, shorten

JSON_SUFFIXES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
DELIMITERS = "\t,;"

Cell = str | list[str]
"""Text without white space at its ends. JSON can also give a list, such as the symbols of a word."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Cell]
    """By column, in lower case. A cell that the row lacks is empty."""


def is_table(text: str, origin: str, key: str = "word") -> bool:
    """Whether a file is a table: by its ending, or because its first line names `key` among several columns."""
    if PurePath(origin).suffix.lower() in SUFFIXES:
        return True
    first = _first_line(text)
    return _is_json_row(first, key) or (first.strip().lower() != key and header_delimiter(text, key) is not None)


def read_table(text: str, origin: str, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows of a table, with the columns asked for. Further columns are left unread."""
    is_json = PurePath(origin).suffix.lower() in JSON_SUFFIXES or _is_json_row(_first_line(text), required[0])
    rows = _json_rows if is_json else _delimited_rows
    return list(rows(text, origin, required, optional))


def header_delimiter(text: str, key: str) -> str | None:
    """The delimiter under which the first line has a column named `key`, if there is one."""
    first = _first_line(text)
    for delimiter in sorted(DELIMITERS, key=lambda candidate: candidate not in first):
        if key in (name.strip().strip('"').strip().lower() for name in first.split(delimiter)):
            return delimiter
    return None


def _first_line(text: str) -> str:
    return text.lstrip()[:10_000].partition("\n")[0]


def _is_json_row(line: str, key: str) -> bool:
    return line.startswith("{") and f'"{key}"' in line.lower()


def _delimited_rows(text: str, origin: str, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    delimiter = header_delimiter(text, required[0])
    if delimiter is None:
        raise AbacistError(f"{origin}:1: the first line must name the columns, and one of them must be {required[0]}.")
    header: list[str] = []
    for line, cells in _records(text, origin, delimiter):
        if not header:
            header = [name.lower() for name in cells] if any(cells) else []
            if header:
                _check_columns(header, required, optional, f"{origin}:{line}")
            continue
        if not any(cells) and len(header) > 1:  # in a table of one column, an empty row is an empty cell
            continue
        if any(cells[len(header) :]) and delimiter != "\t":  # a comma is likely to be part of a word
            raise AbacistError(
                f"{origin}:{line}: this row has {len(cells)} cells, and the header has {len(header)}. "
                f"Put a cell that holds {delimiter!r} in double quotes."
            )
        named = dict(zip(header, cells, strict=False))
        yield Row(line, {name: named.get(name, "") for name in (*required, *optional)})


def _records(text: str, origin: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a word can be millions of symbols long
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise AbacistError(f"{origin}:{reader.line_num}: the double quotes do not pair up ({error}).") from None


def _json_rows(text: str, origin: str, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    for line, content in enumerate(text.split("\n"), 1):
        if not content.strip():
            continue
        place = f"{origin}:{line}"
        try:
            record = json.loads(content, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise AbacistError(f"{place}: this is not JSON, with one object to a line ({error}).") from None
        if not isinstance(record, dict):
            raise AbacistError(f'{place}: each line must be an object, such as {{"{required[0]}": "ab"}}.')
        names = [name.strip().lower() for name in record]
        _check_columns(names, required, optional, place)
        named = dict(zip(names, record.values(), strict=True))
        for name in required:
            if named[name] is None:
                raise AbacistError(f"{place}: {name} is null.")
        yield Row(line, {name: _json_cell(named.get(name), place) for name in (*required, *optional)})


def _json_cell(value: object, place: str) -> Cell:
    if isinstance(value, list):
        return [_json_text(item, place) for item in value]
    return "" if value is None else _json_text(value, place)


def _json_text(value: object, place: str) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        raise AbacistError(f"{place}: {shorten(json.dumps(value))} should be text, a number, true or false.")
    return value.strip()


def _check_columns(names: list[str], required: Sequence[str], optional: Sequence[str], place: str) -> None:
    for name in required:
        if name not in names:
            raise AbacistError(f"{place}: there is no column {name}, only {shorten(', '.join(names), 100)}.")
    for name in (*required, *optional):
        if names.count(name) > 1:
            raise AbacistError(f"{place}: two columns are named {name}.")
