"""From a path to texts, and from a text to JSON values."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from langgraph_souvenir.core.text.files import decoded
from langgraph_souvenir.files.readers.found import FileError, Place

MAX_BYTES = 2**30
NOTES = (".md", ".markdown", ".mdown", ".txt")
_DATA_EXPORT = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_GZIP = b"\x1f\x8b"
_BETWEEN = re.compile(r"[\s\ufeff\x1a\x1e,]*")
# Outside strings: the comments, code fences and trailing commas of JSON that was typed or pasted.
_BY_HAND = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|(?://|^```|^#).*|,(?=\s*+[}\]])', re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False)


def texts_in(path: Path) -> Iterator[tuple[str, str]]:
    """The name and text of a file; or of the conversations in a data export, or the notes in a folder."""
    try:
        if path.is_dir():
            for file in _files_in(path):
                yield from texts_in(file)
        elif path.is_file() and zipfile.is_zipfile(path):
            yield from _unzipped(path)
        else:
            _check_size(path.name, path.stat().st_size)
            if (data := path.read_bytes()).startswith(_GZIP):
                raise FileError(
                    f"{path.name} is compressed. Unpack a log; give a backup to `souvenir restore`."
                )
            yield path.name, decoded(data, path.name)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def json_values(text: str, place: Place) -> tuple[list[tuple[Any, Place]], FileError | None]:
    """The one value of a JSON text or the many of JSON Lines, up to the first fault, and that fault."""
    values, fault = _strict_values(text, place)
    if fault is None:
        return values, None
    return _strict_values(_BY_HAND.sub(lambda match: match[1] or " " * len(match[0]), text), place)


def _strict_values(text: str, place: Place) -> tuple[list[tuple[Any, Place]], FileError | None]:
    values: list[tuple[Any, int]] = []
    fault, position, line = None, 0, 1
    while (start := _skip(text, position)) < len(text):
        line += text.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            fault = _fault(error, text, start, line, place)
            break
        values.append((value, line))
        line += text.count("\n", start, position)
    if len(values) == 1 and fault is None:
        return [(values[0][0], place)], None
    return [(value, place.at(f"line {line}")) for value, line in values], fault


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position


def _fault(error: Exception, text: str, start: int, line: int, place: Place) -> FileError:
    if not isinstance(error, json.JSONDecodeError):
        return place.at(f"line {line}").error("this JSON is nested too deeply, or holds too long a number.")
    end = text.find("\n", start)
    # The decoder runs on from a cut line into the next, and would blame that one.
    one_a_line = end > 0 and text.startswith('{"', start) and text.startswith("{", _skip(text, end))
    if one_a_line and error.pos >= end:
        return place.at(f"line {line}").error("this line is cut short.")
    if error.msg.startswith("Unterminated") or _skip(text, error.pos) == len(text):
        last = line if one_a_line else min(error.lineno, text.rstrip().count("\n") + 1)
        return place.at(f"line {last}").error("the JSON is cut short here.")
    cause = error.msg.removesuffix(" at").lower()
    hint = "" if start or text.startswith(("{", "[")) else " Give JSON, JSON Lines, or notes in a .md file."
    return place.at(f"line {error.lineno}, column {error.colno}").error(f"not valid JSON ({cause}).{hint}")


def _files_in(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if _DATA_EXPORT.fullmatch(file.name)) or sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in NOTES and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )
    if not (files := [file for file in files if file.is_file()]):
        raise FileError(f"{folder} holds neither a conversations.json nor Markdown notes. Name a file in it.")
    return files


def _unzipped(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if _DATA_EXPORT.fullmatch(PurePath(m.filename).name)]
            if not members:
                raise FileError(
                    f"{path.name} holds no conversations.json. Unpack it, and name a file or a folder."
                )
            _check_size(path.name, sum(member.file_size for member in members))
            for member in members:
                name = f"{path.name}, {PurePath(member.filename).name}"
                yield name, decoded(archive.read(member), name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise FileError(f"{path.name} is damaged or encrypted. Download it again, or unpack it.") from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise FileError(f"{name} has {size:,} bytes; the limit is {MAX_BYTES:,}. Split it.")
