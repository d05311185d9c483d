"""Reading the memories of mem0, and of OpenMemory, which is built on it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Any

from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, check_metadata
from langgraph_souvenir.files.readers.found import Fact, Fields, Page, Place, tidied
from langgraph_souvenir.files.readers.times import read_time, time_in

_KEPT_AS_METADATA = ("categories", "agent_id", "app_id", "run_id")
_MAX_NESTING = 3


def is_memory(fields: Fields) -> bool:
    if fields.has("memory") and not fields.has("messages", "content"):
        return isinstance(fields.get("memory"), str | None)
    return False


def read_memory(fields: Fields, place: Place, group: str | None) -> Fact:
    """Read one memory, with its metadata and its expiry."""
    text = tidied(fields.get("memory") or "").strip()
    if len(text) > MAX_FACT_CHARACTERS:
        raise place.error(f"a memory of {len(text):,} characters; the limit is {MAX_FACT_CHARACTERS:,}.")
    labels = {name: fields.get(name) for name in _KEPT_AS_METADATA}
    metadata: dict[str, Any] = {}
    for key, value in _flattened({**labels, **fields.inner("metadata").raw}):
        try:
            metadata = dict(check_metadata("metadata", metadata | {key: value}))
        except (TypeError, ValueError):
            place.skip("metadata values that are too large or not finite")
    if text:
        place.keep(f"{text}{metadata}")
    updated_at = read_time(fields.get("updated_at"), place)
    return Fact(
        text,
        at=time_in(fields, place) or updated_at,
        updated_at=updated_at,
        group=group or fields.name("agent_id"),
        expires_at=_expiry(fields.get("expiration_date"), place),
        metadata=metadata or None,
    )


def from_openmemory(memories: Any, place: Place) -> Any:
    """Put OpenMemory's list in mem0's shape, without the deleted memories that it exports too."""
    if not isinstance(memories, list):
        return memories
    kept = [item for item in memories if Fields(item).name("state") != "deleted"]
    place.skip("deleted memories", len(memories) - len(kept))
    return [
        {"memory" if key == "content" else key: value for key, value in item.items()}
        if (each := Fields(item)).has("content") and each.has("state") and not each.has("role")
        else item
        for item in kept
    ]


def page_of(fields: Fields) -> Page | None:
    """Return what a page of hosted mem0's listing says of itself; None for any other object."""
    if not (fields.has("next") and isinstance(fields.get("results"), list)):
        return None
    count = fields.name("count") or ""
    return Page(
        len(fields.items("results")), int(count) if count.isdecimal() else None, bool(fields.get("next"))
    )


def missing_pages(pages: Sequence[Page]) -> str | None:
    """Return a warning if these pages are not the whole listing."""
    size, total = sum(page.size for page in pages), max((page.total or 0 for page in pages), default=0)
    if size < total or (pages and not total and all(page.has_next for page in pages)):
        share = f"{size:,} of {total:,}" if total else f"only the first {size:,}"
        return f"Pages are missing: this file holds {share} memories. Save and import the other pages too."
    return None


def _expiry(value: object, place: Place) -> datetime | None:
    """Read an expiration date as the end of that day, since mem0 still returns the memory on it."""
    at = read_time(value, place)
    return at + timedelta(days=1) if at and at.time() == time() and ":" not in str(value) else at


def _flattened(values: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Metadata is flat here: nested keys are joined by dots, and a list of words by commas."""
    for key, value in values.items():
        if value is None or value in ([], {}):
            continue
        if isinstance(value, dict) and depth < _MAX_NESTING:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield prefix + key, ", ".join(value)
        else:
            is_nested = isinstance(value, list | dict)
            yield prefix + key, json.dumps(value, ensure_ascii=False) if is_nested else value
