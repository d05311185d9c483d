"""Reading CSV and tab-separated tables. Each row becomes an entry, as in a JSON log."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.files.readers.found import Fields, Place, Values
from langgraph_souvenir.files.readers.mem0 import is_memory
from langgraph_souvenir.files.readers.messages import is_header, role_named

TABLES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_MAX_LINE = 4 * MAX_MESSAGE_CHARACTERS
_THREAD_COLUMNS = ("conversation", "thread", "session", "chat")


@dataclass(frozen=True, slots=True)
class Header:
    names: list[str]
    delimiter: str
    line: int  # 0 for a table of roles and texts that has no header


def find_header(start: str, *, is_table: bool) -> Header | None:
    """Find the line that names a log's columns. In a file named as a table, titles may come before it."""
    lines = start.split("\n")[: _TITLE_LINES if is_table else 1]
    rows = [
        Header([cell.strip() for cell in next(csv.reader([line[:2000]], delimiter=mark), [])], mark, number)
        for number, line in enumerate(lines, 1)
        for mark in _DELIMITERS
        if mark in line or mark == ","
    ]
    for row in rows:
        fields = Fields(dict.fromkeys(row.names, "user"))
        if is_header(fields) or (is_table and is_memory(fields)):
            return row
        if is_table and len(row.names) == 2 and role_named(row.names[0]):
            return Header(["role", "content"], row.delimiter, 0)
    return None


def read_rows(text: TextIO, header: Header, place: Place) -> Values:
    """Yield each row as a dict, but for empty rows and repeats of the header."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
    for _ in range(header.line):
        text.readline()
    names = ["thread_id" if name.lower() in _THREAD_COLUMNS else name for name in header.names]
    width = max(number for number, name in enumerate(names, 1) if name)
    reader = csv.reader(_lines(text, place), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        here = place.at(f"line {header.line + reader.line_num + 1}")
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            raise here.error('a quoted cell does not end properly. Inside one, write " as "".') from None
        if any(cells[width:]):
            raise here.error(
                f"this row has more cells than the table's {width} columns. Put a text that holds "
                f"{header.delimiter!r} in double quotes."
            )
        is_empty = "".join(cells) in ("", "```") or cells[:width] == header.names[:width]
        yield None if is_empty else dict(zip(names[:width], cells + [""] * width, strict=False)), here


def _lines(text: TextIO, place: Place) -> Iterator[str]:
    while line := text.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise place.too_large(f"a line is over the limit of {_MAX_LINE:,} characters.")
        yield line
