"""Reading JSON and JSON Lines a value at a time, so that a large file is never in memory whole."""

import json
import re
from typing import Any, TextIO

from langgraph_souvenir.files.readers.found import FileError, Place, TooLarge, Values

# The limits of one value that is not a list. An element takes up to 100 bytes once it is parsed.
MAX_VALUE_CHARACTERS = 128 * 2**20
MAX_VALUE_ELEMENTS = 8_000_000
_MAX_BROKEN_LINES = 1000
_CHUNK = 2**18
_BETWEEN = re.compile(r"[\s\ufeff\x1a\x1e,]*")
# Outside strings: the comments, code fences and trailing commas of JSON that was typed or pasted.
_BY_HAND = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|(?://|^```|^#).*|,(?=\s*+[}\]])', re.MULTILINE)
# Souvenir's export puts its long list last, so that this can be read an item at a time too.
_EXPORT_HEAD = re.compile(r'\{"format": "souvenir".*"records": \[$', re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False)
_UNFINISHED = object()


class JsonStream:
    """The values of a JSON or JSON Lines text."""

    def __init__(self, text: TextIO, place: Place) -> None:
        self._text, self._place = text, place
        self._buffer, self._position, self._line = "", 0, 1
        self._ended = self._mended = False

    def values(self) -> Values:
        """Yield each top-level value with its place.

        A long list comes as an iterator of items and places, which must be used up before the next value.
        A broken line comes as a `FileError`, and reading goes on at the line after it.
        """
        count = broken = 0
        while self._peek():
            count, line = count + 1, self._line
            place = self._place.at(f"line {line}")
            try:
                value = self._decode(whole=False)
            except TooLarge:
                raise
            except FileError as error:
                if (broken := broken + 1) > _MAX_BROKEN_LINES:
                    raise
                yield error, place
                self._advance(self._buffer.find("\n", self._position) + 1 or len(self._buffer))
                continue
            if value is not _UNFINISHED:
                yield value, self._place if count == 1 and not self._peek() else place
            elif self._peek():
                place = self._place if count == 1 else place
                yield self._long_value(place), place

    def _long_value(self, place: Place) -> Any:
        if self._peek() == "[":
            self._advance(self._position + 1)
            return self._items(place, "]")
        if head := _EXPORT_HEAD.match(self._buffer, self._position):
            try:
                export = _DECODER.decode(head[0] + "]}")
            except (ValueError, RecursionError):
                raise place.error("the first line of this export is not valid JSON.") from None
            self._advance(head.end())
            return export | {"records": self._items(place, "]}")}
        return self._decode(whole=True)

    def _items(self, place: Place, closing: str) -> Values:
        number = 0
        while self._peek() != "]":
            if not self._peek():
                raise self._place.at(f"line {self._line}").error("the JSON is cut short here.")
            if (value := self._decode(whole=True)) is not _UNFINISHED:
                number += 1
                yield value, place.at(f"item {number}")
        for mark in closing:
            if self._peek() != mark:
                raise self._place.at(f"line {self._line}").error(f'not valid JSON (expecting "{mark}").')
            self._advance(self._position + 1)

    def _decode(self, *, whole: bool) -> Any:
        """Decode the next value. Return `_UNFINISHED` if there is none, or if it can be read in pieces."""
        while self._peek() not in ("", "]" if whole else ""):
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                if self._ended or not self._is_cut(error):
                    if not self._mend():
                        raise self._fault(error) from None
                elif not whole and self._can_be_split():
                    break
                else:
                    self._fill()
            except (ValueError, RecursionError):
                cause = "this JSON is nested too deeply, or holds too long a number."
                raise self._place.at(f"line {self._line}").error(cause) from None
            else:
                self._advance(end)
                return value
        return _UNFINISHED

    def _is_cut(self, error: json.JSONDecodeError) -> bool:
        return error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16

    def _can_be_split(self) -> bool:
        is_long = len(self._buffer) - self._position >= _CHUNK // 2
        return is_long and (self._peek() == "[" or bool(_EXPORT_HEAD.match(self._buffer, self._position)))

    def _peek(self) -> str:
        """Move to the next character that matters, and return it; "" at the end."""
        while True:
            self._advance(self._skip(self._position))
            if self._position < len(self._buffer) or self._ended:
                return self._buffer[self._position : self._position + 1]
            self._fill()

    def _skip(self, position: int) -> int:
        gap = _BETWEEN.match(self._buffer, position)
        return gap.end() if gap else position

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> None:
        """Drop what has been read, and double what is left."""
        rest = self._buffer[self._position :]
        wanted = max(_CHUNK, min(len(rest), MAX_VALUE_CHARACTERS - len(rest)))
        # Up to the end of a line, so that a comment is not cut in two.
        more = "" if len(rest) > MAX_VALUE_CHARACTERS else self._text.read(wanted)
        self._ended = len(more) < wanted
        self._buffer = "".join((rest, more, self._text.readline(_CHUNK)))
        self._position, self._mended = 0, False
        if len(rest) > MAX_VALUE_CHARACTERS or sum(map(self._buffer.count, ",:[{")) > MAX_VALUE_ELEMENTS:
            raise self._place.at(f"line {self._line}").too_large(
                f"one JSON object may have up to {MAX_VALUE_CHARACTERS >> 20} MiB and "
                f"{MAX_VALUE_ELEMENTS:,} elements. Save its messages as a list, or as JSON Lines."
            )

    def _mend(self) -> bool:
        """Blank out comments and trailing commas in the buffer. Return False if that was done already."""
        if self._mended:
            return False
        rest = _BY_HAND.sub(lambda match: match[1] or " " * len(match[0]), self._buffer[self._position :])
        self._buffer, self._mended = self._buffer[: self._position] + rest, True
        return True

    def _fault(self, error: json.JSONDecodeError) -> FileError:
        text, start, place = self._buffer, self._position, self._place
        end = text.find("\n", start)
        # The decoder runs on from a cut line into the next, and would blame that one.
        one_a_line = end > 0 and text.startswith('{"', start) and text.startswith("{", self._skip(end))
        if one_a_line and error.pos >= end:
            return place.at(f"line {self._line}").error("this line is cut short.")
        line = self._line + text.count("\n", start, min(error.pos, len(text.rstrip())))
        if error.msg.startswith("Unterminated") or self._skip(error.pos) == len(text):
            return place.at(f"line {self._line if one_a_line else line}").error("the JSON is cut short here.")
        cause = error.msg.removesuffix(" at").lower()
        is_json = self._line > 1 or text.startswith(("{", "["), start)
        hint = "" if is_json else " Give JSON, JSON Lines, CSV, or notes in a .md file."
        return place.at(f"line {line}, column {error.colno}").error(f"not valid JSON ({cause}).{hint}")
