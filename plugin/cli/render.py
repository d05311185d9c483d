"""Records as tables and as JSON."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.arguments import short_id
from langgraph_souvenir.core.records import Hit, Record
from langgraph_souvenir.core.serial import to_json

if TYPE_CHECKING:
    from langgraph_souvenir.engine.erasure.preview import ErasurePreview

_EPISODES = {"agent": "reply", "tool": "tool run"}
_PUBLIC = (
    *("id", "text", "kind", "category", "origin", "status", "importance", "occurred_at", "said_at"),
    *("last_said_at", "valid_until", "user_id", "space", "speaker", "thread_id", "message_ids", "themes"),
    *("entities", "links", "trace", "level", "pinned", "mentions", "uses", "last_used_at"),
    *("scope", "expires_at", "metadata"),
)


def as_dict(record: Record) -> dict[str, Any]:
    """Return every public field, even at its default, so that a script can count on them."""
    stored = to_json(record)
    return {name: stored.get(name, getattr(record, name)) for name in _PUBLIC}


def sort_of(record: Record) -> str:
    """Name the record's type in one word, more precisely than `kind` does."""
    if record.level:
        return "summary"
    if record.kind == "procedural":
        return "lesson" if record.category == "lesson" else "rule"
    return "fact" if record.kind == "semantic" else _EPISODES.get(record.origin, "message")


def words_of(record: Record) -> str:
    """Return the text, with its speaker and any status, scope or expiry."""
    speaker = f"{record.speaker}: " if record.speaker and record.kind == "episodic" else ""
    marks = [record.status] * (record.status != "active") + ["pinned"] * record.pinned
    if record.scope:
        marks.append(f"scope {record.scope}")
    if record.expires_at:
        verb = "expired" if record.is_expired(datetime.now(UTC)) else "expires"
        marks.append(f"{verb} {record.expires_at:%Y-%m-%d}")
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


def print_preview(preview: "ErasurePreview") -> None:
    """List the records that an erasure would remove or edit."""
    rows = [["erase", *row_of(record)] for record in preview.erased]
    for old, new in preview.edited:
        rows += [["edit", *row_of(old)], ["  to", "", "", "", words_of(new)]]
    terminal.table(["would", "id", "said", "what", "text"], rows)
