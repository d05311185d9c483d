"""What is kept of a value: its JSON form, redacted, and the passages that stand for it in search."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langgraph.store.base import get_text_at_path
from pydantic_core import PydanticSerializationError, to_jsonable_python

from langgraph_souvenir.core.limits import check_text
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import Rewriter

MAX_VALUE_BYTES = 6_000_000  # its chunks then fit one request to a server, which is atomic
MAX_VECTORS = 5_000
_PASSAGES_PER_FIELD = 64


def as_json(value: object) -> dict[str, Any]:
    """Return a copy in plain JSON types, as it will be read back."""
    if not isinstance(value, Mapping):
        raise TypeError(f"A store's value must be a dict, not {type(value).__name__}.")
    try:
        text = json.dumps(dict(value), default=_plain, separators=(",", ":"))
    except RecursionError:
        raise ValueError("A store's value is nested too deeply to be written as JSON.") from None
    if len(text) > MAX_VALUE_BYTES:
        raise ValueError(f"A value of {len(text):,} bytes; the limit is {MAX_VALUE_BYTES:,}. Split it.")
    return json.loads(text)  # type: ignore[no-any-return]


def redacted(redactor: Redactor, value: dict[str, Any]) -> dict[str, Any]:
    """Redact a value, or return it itself if it is clean. Unlike in a message, no field is exempt."""
    return Rewriter(redactor.redact).visit(value, plain=True)  # type: ignore[no-any-return]


def passages(value: dict[str, Any], fields: Sequence[str], length: int) -> list[str]:
    """Return the texts to embed. An embedder reads only so far, so a long field gives several."""
    overlap = length // 10
    step = length - overlap
    found = dict.fromkeys(
        check_text("A passage", text[start : start + length], length)
        for field in fields
        for text in get_text_at_path(value, field)
        for start in range(0, max(len(text) - overlap, 1), step)[:_PASSAGES_PER_FIELD]
    )
    if len(found) > MAX_VECTORS:
        raise ValueError(
            f"An item with {len(found):,} texts to embed; the limit is {MAX_VECTORS:,}. Index fewer fields."
        )
    return [text for text in found if text.strip()]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    try:
        return to_jsonable_python(value)
    except (PydanticSerializationError, UnicodeDecodeError):
        raise TypeError(f"A store's value must fit in JSON, and a {type(value).__name__} does not.") from None
