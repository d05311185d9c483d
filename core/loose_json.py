"""Reading JSON as models write it: among prose, in fences, a little wrong, or cut short."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_OPENER = re.compile(r"""\{(?=\s*(?:["'}]|$))|\[(?=\s*(?:["'{\[\]]|$))""")
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]", re.DOTALL)
_SLIP = re.compile(rf"({_STRING})|//[^\n]*|,(?=\s*[\]}}])", re.DOTALL)  # comments and trailing commas
_CLOSER = {"{": "}", "[": "]"}
_MAX_FALSE_STARTS = 20


@dataclass(frozen=True, slots=True)
class JsonReply:
    """An object or a list. If the reply was `cut`, it holds only the items that arrived whole."""

    value: Any
    cut: bool = False


def read_json(text: str) -> JsonReply | None:
    """Read the JSON in a reply, or return None. Objects of one shape, one after another, come as a list."""
    found: list[JsonReply] = []
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (opener := _OPENER.search(text, position)):
        end, missing = _extent(text, opener.start())
        value = _parsed(text[opener.start() : end] + missing)
        if value is None:
            position, false_starts = opener.end(), false_starts + 1
        else:
            found.append(JsonReply(value, cut=bool(missing)))
            position = len(text) if missing else end
    if not found:
        return None
    best = max(found, key=lambda reply: len(repr(reply.value)))
    alike = [reply.value for reply in found if _same_shape(reply.value, best.value)]
    return JsonReply(alike if len(alike) > 1 else best.value, found[-1].cut)


def _extent(text: str, start: int) -> tuple[int, str]:
    """Find where a value ends. If it is cut short, give its last whole item's end and the open brackets."""
    still_open: list[str] = []
    whole = (start + 1, _CLOSER[text[start]])
    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        if mark in _CLOSER:
            still_open.append(_CLOSER[mark])
        elif mark in ("]", "}"):
            still_open.pop()
        elif len(mark) < 2 or not mark.endswith('"'):
            break
        if not still_open:
            return token.end(), ""
        if len(still_open) > 50:
            break
        if still_open[-1] == "]" and still_open.count("]") == 1:
            whole = (token.end(), "".join(reversed(still_open)))
    return whole


def _parsed(source: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(_SLIP.sub(lambda slip: slip[1] or "", source), strict=False)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(source)  # small models write Python's quotes
        return value if isinstance(value, dict | list) else None
    return None


def _same_shape(value: Any, other: Any) -> bool:
    return isinstance(value, dict) and isinstance(other, dict) and bool(value.keys() & other.keys())
