"""Records as tables and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.arguments import short_id
from langgraph_souvenir.core.records import Hit, Record
from langgraph_souvenir.core.serial import to_json

_EPISODES = {"agent": "reply", "tool": "tool run"}
_PUBLIC = (
    *("id", "text", "kind", "category", "origin", "status", "importance", "occurred_at", "said_at"),
    *("last_said_at", "valid_until", "user_id", "space", "speaker", "thread_id", "message_ids", "themes"),
    *("entities", "links", "trace", "level", "pinned", "mentions", "uses", "last_used_at"),
)


def as_dict(record: Record) -> dict[str, Any]:
    """Every public field, those at their default too, so that a script can count on them."""
    stored = to_json(record)
    return {name: stored.get(name, getattr(record, name)) for name in _PUBLIC}


def sort_of(record: Record) -> str:
    """One word that says more than `kind` does."""
    if record.level:
        return "summary"
    if record.kind == "procedural":
        return "lesson" if record.category == "lesson" else "rule"
    return "fact" if record.kind == "semantic" else _EPISODES.get(record.origin, "message")


def words_of(record: Record) -> str:
    """The text, with who said it and anything unusual about it."""
    speaker = f"{record.speaker}: " if record.speaker and record.kind == "episodic" else ""
    marks = [record.status] * (record.status != "active") + ["pinned"] * record.pinned
    return speaker + record.text + (f" ({', '.join(marks)})" if marks else "")


def row_of(record: Record) -> list[object]:
    return [
        terminal.text(short_id(record.id), "dim"),
        f"{record.said_at:%Y-%m-%d}",
        sort_of(record),
        words_of(record),
    ]


def print_records(records: Iterable[Record]) -> None:
    terminal.table(["id", "said", "what", "text"], map(row_of, records))


def print_hits(hits: Sequence[Hit], explain: bool) -> None:
    if not explain:
        terminal.table(
            ["score", "id", "said", "what", "text"], ([f"{h.score:.2f}", *row_of(h.record)] for h in hits)
        )
    for number, hit in enumerate(hits if explain else ()):
        if number:
            terminal.say()
        terminal.table([""] * 4, [row_of(hit.record)])
        terminal.say(hit.explain(), "cyan")
