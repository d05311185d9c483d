"""Records as plain JSON values: the stored format, and that of exports."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

from langgraph_souvenir.core.records import Claim, Event, Link, Metadata, Outdated, Record, Schedule

_time = datetime.fromisoformat


def to_json(record: Record) -> dict[str, Any]:
    """Fields at their default are left out, so a later field needs no migration."""
    return _plain(record)  # type: ignore[no-any-return]


def from_json(data: Mapping[str, Any]) -> Record:
    return Record(**{key: _READERS[key](value) if key in _READERS else value for key, value in data.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        cls: Any = type(value)
        pairs = ((name, getattr(value, name), default) for name, default in _defaults(cls))
        return {name: _plain(item) for name, item, default in pairs if default is MISSING or item != default}
    return value


@cache
def _defaults(cls: Any) -> list[tuple[str, Any]]:
    return [(f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(cls)]


def _each(cls: type, time_field: str) -> Callable[[Any], tuple[Any, ...]]:
    return lambda items: tuple(cls(**{**item, time_field: _time(item[time_field])}) for item in items)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("occurred_at", "said_at", "last_said_at", "valid_until", "last_used_at"), _time),
    "expires_at": _time,
    "metadata": Metadata,
    **dict.fromkeys(("message_ids", "themes", "entities", "key_terms", "used_with"), tuple),
    "links": lambda items: tuple(Link(**item) for item in items),
    "claim": lambda item: Claim(**item),
    "trace": _each(Event, "at"),
    "outdated": _each(Outdated, "since"),
    "schedules": _each(Schedule, "due_at"),
}
