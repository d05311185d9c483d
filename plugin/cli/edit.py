"""Commands that change one memory."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from langgraph_souvenir.cli import options as o
from langgraph_souvenir.cli import render, terminal
from langgraph_souvenir.cli.arguments import deadline, moment, pairs, record_named, short_id, whose
from langgraph_souvenir.cli.store import Store
from langgraph_souvenir.core.records import Record

Text = Annotated[str, Argument(metavar="TEXT", help="The words, or - to read them from standard input.")]


def add(
    text: Text,
    user: o.User = None,
    space: o.Space = None,
    kind: Annotated[
        o.Kind, Option(help="A fact is semantic, and a standing rule procedural.")
    ] = o.Kind.semantic,
    importance: Annotated[float | None, Option(metavar="N", min=0, max=1, help="From 0 to 1.")] = None,
    at: Annotated[str | None, Option(metavar="DATE", help="When it was said, if not now.")] = None,
    scope: o.ToScope = None,
    expires: Annotated[
        str | None, Option(metavar="DATE|AGE", help="Stop recalling it then, as in 2030-01-31 or 30d.")
    ] = None,
    metadata: Annotated[
        list[str] | None,
        Option(metavar="KEY=TEXT", help="A label to filter by. For a number, KEY:=2. May be repeated."),
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="Mark it as this agent's note. A rule then waits for approval."),
    ] = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Remember one fact or rule."""
    who, words = whose(user, space), _read(text)
    more: dict[str, Any] = {"kind": kind.value, "importance": importance, "at": moment(at, "--at")}
    more |= {"expires_at": deadline(expires, "--expires"), "metadata": pairs(metadata, "--metadata")}
    with store.open("create") as memory:
        record = memory.remember(words, **who, **more, agent=agent, scope=scope)
    _tell("Reinforced" if record.mentions > 1 else "Remembered", record, json)


def edit(
    id: o.Id,
    text: Text,
    user: o.User = None,
    space: o.Space = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Correct a memory. The old words stay in its history."""
    who, words = whose(user, space), _read(text)
    with store.open("write") as memory:
        record = memory.correct(record_named(memory, who, id).id, words, **who)
    _tell("It is now", record, json)


def pin(
    id: o.Id,
    user: o.User = None,
    space: o.Space = None,
    undo: Annotated[bool, o.flag("--undo", help="Unpin it.")] = False,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Put a memory in the profile, and keep it from being archived."""
    who = whose(user, space)
    with store.open("write") as memory:
        record = memory.pin(record_named(memory, who, id).id, **who, pinned=not undo)
    _tell("Unpinned" if undo else "Pinned", record, json)


def link(
    id: o.Id,
    other: Annotated[str, Argument(metavar="OTHER", help="The id of the other memory.")],
    user: o.User = None,
    space: o.Space = None,
    contradicts: Annotated[bool, o.flag("--contradicts", help="They disagree.")] = False,
    weight: Annotated[float, Option(metavar="N", min=0, max=1, help="From 0 to 1.")] = 1.0,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Join two memories as related."""
    who = whose(user, space)
    with store.open("write") as memory:
        first, second = (record_named(memory, who, name).id for name in (id, other))
        record = memory.link(
            first, second, **who, type="contradicts" if contradicts else "related", weight=weight
        )
    terminal.answer(json, render.as_dict(record), f"Linked {short_id(first)} and {short_id(second)}.")


def approve(
    id: o.Id,
    user: o.User = None,
    space: o.Space = None,
    json: o.Json = False,
    *,
    store: Store,
) -> None:
    """Let a quarantined fact or rule be recalled."""
    who = whose(user, space)
    with store.open("write") as memory:
        record = memory.approve(record_named(memory, who, id).id, **who)
    _tell("Approved", record, json)


def _read(text: str) -> str:
    words = sys.stdin.read() if text == "-" else text
    if not words.strip():
        raise ValueError("The text is empty: there is nothing to remember.")
    return words


def _tell(verb: str, record: Record, json: bool) -> None:
    terminal.answer(json, render.as_dict(record), f"{verb} {short_id(record.id)}: {render.words_of(record)}")
