"""Parse the arguments that commands share: an owner, a record's id, times and metadata."""

import json
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, TypedDict

import typer

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.core.records import KEY_LENGTH, Owner, Record, Scalar

if TYPE_CHECKING:
    from langgraph_souvenir.engine.memory import Memory

_SHORT = 8
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Whose(TypedDict):
    user_id: str | None
    space: str | None


def whose(user: str | None, space: str | None) -> Whose:
    if user is None and space is None:
        raise typer.BadParameter(
            "say whose memory this is, as in --user ann or --space atlas. `souvenir users` lists them.",
            param_hint="--user",
        )
    if not all(name is None or name.strip() for name in (user, space)):
        raise typer.BadParameter("a name cannot be blank.", param_hint="--user or --space")
    return Whose(user_id=user, space=space)


def is_known(memory: "Memory", who: Whose) -> bool:
    """Tell whether the store has this owner. Warn if not, since an empty answer would hide a typo."""
    owner = Owner.of(**who)
    known = owner.name in (memory.users() if owner.type == "user" else memory.spaces())
    if not known:
        terminal.remark(
            f"This store has no {owner.type} {owner.name!r}. `souvenir users` lists those it has."
        )
    return known


def short_id(record_id: str) -> str:
    """Shorten an id, but keep the suffix that numbers the pieces of a long message."""
    piece = record_id[KEY_LENGTH:]
    return record_id[:_SHORT] + (f".{piece}" if piece not in ("", "0") else "")


def record_named(memory: "Memory", who: Whose, name: str) -> Record:
    """Find a record by its id, its short id, or a unique prefix of four characters or more."""
    from langgraph_souvenir.engine.memory import engine_of

    owner, ids = Owner.of(**who), [name]
    if name and not memory.get(name, **who):
        every = engine_of(memory).repository.ids(owner)
        ids = [i for i in every if short_id(i) == name]
        ids = ids or [i for i in every if len(name) >= 4 and i.startswith(name)]
    if len(ids) > 1:
        raise LookupError(
            f"{len(ids)} ids start with {name}, such as {ids[0]} and {ids[1]}. Give more of it."
        )
    if record := name and ids and memory.get(ids[0], **who):
        return record
    raise LookupError(
        f"The {owner.type} {owner.name!r} has no memory {name[:40]!r}. `souvenir list` shows ids."
    )


def moment(value: str | None, option: str) -> datetime | None:
    try:
        return None if value is None else datetime.fromisoformat(value)
    except ValueError:
        raise typer.BadParameter(
            "write it as 2024-03-05 or 2024-03-05T14:30+01:00.", param_hint=option
        ) from None


def period(value: str, option: str) -> timedelta:
    number, unit = (value[:-1], value[-1]) if value[-1:] in _UNITS else (value, "d")
    if not number.isdecimal() or len(number) > 5:
        raise typer.BadParameter("write it as 30m, 12h, 7d or 4w.", param_hint=option)
    return timedelta(**{_UNITS[unit]: int(number)})


def deadline(value: str | None, option: str) -> datetime | None:
    """Parse a date, or a period from now such as 30d."""
    if value is not None and value[-1:] in _UNITS:
        return datetime.now(UTC) + period(value, option)
    return moment(value, option)


def pairs(values: list[str] | None, option: str) -> dict[str, Scalar]:
    """Parse KEY=TEXT, and KEY:=VALUE for a number or a boolean."""
    parsed: dict[str, Scalar] = {}
    for pair in values or ():
        key, equals, text = pair.partition("=")
        name, value = (key[:-1], _number_or_boolean(text)) if key.endswith(":") else (key, text)
        if not name or not equals or value is None:
            raise typer.BadParameter("write it as source=crm, priority:=2 or done:=true.", param_hint=option)
        if parsed.setdefault(name, value) != value:
            raise typer.BadParameter(f"{name!r} is given two values.", param_hint=option)
    return parsed


def _number_or_boolean(text: str) -> Scalar | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, int | float) else None
