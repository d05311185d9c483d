"""Exports to look at: a graph for Gephi or networkx, and Markdown for people."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.sax.saxutils import escape, quoteattr

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.files.display import visible

_NODE_KEYS = {
    **dict.fromkeys(("label", "text", "kind", "category", "status", "origin", "speaker"), "string"),
    **dict.fromkeys(("thread_id", "themes", "occurred_at", "said_at", "valid_until"), "string"),
    **dict.fromkeys(("scope", "expires_at", "metadata"), "string"),
    **{"importance": "double", "level": "int", "uses": "int", "pinned": "boolean"},
}
_EDGE_KEYS = {"type": "string", "weight": "double", "suggested": "boolean"}
_LABEL_CHARACTERS = 60
_SECTIONS = ("Rules and lessons", "Facts", "Waiting for approval", "No longer true", "Summaries")
_EXPORT = re.compile(
    rf"# Memory of .+\n\n## (?:{'|'.join(_SECTIONS)}|Conversations)\n\n(?:- .*\(|### )\d{{4}}-\d\d-"
)
_MARKUP = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<!\w)_|_(?!\w)")
_BLOCK_START = re.compile(r"^(\d*)([#+=.)-])")


def graphml_lines(records: Sequence[Record]) -> Iterator[str]:
    """Yield a graph whose nodes are the records, and whose edges are their links."""
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for target, keys in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS)):
        for name, type in keys.items():
            yield f'<key id="{name}" for="{target}" attr.name="{name}" attr.type="{type}"/>'
    yield '<graph edgedefault="directed">'
    for record in records:
        values = {name: getattr(record, name) for name in _NODE_KEYS if name != "label"}
        values |= {"label": record.text[:_LABEL_CHARACTERS], "themes": ", ".join(record.themes) or None}
        values["metadata"] = json.dumps(record.metadata, ensure_ascii=False) if record.metadata else None
        yield f"<node id={quoteattr(record.id)}>{_data(values)}</node>"
    ids = {record.id for record in records}
    for record in records:
        for link in (link for link in record.links if link.target in ids):
            data = _data({name: getattr(link, name) for name in _EDGE_KEYS})
            yield f"<edge source={quoteattr(record.id)} target={quoteattr(link.target)}>{data}</edge>"
    yield "</graph></graphml>"


def markdown_lines(owner: Owner, records: Sequence[Record]) -> Iterator[str]:
    """Yield a page of rules, facts and summaries, and then the conversations by day."""
    yield f"# Memory of {'the space ' * (owner.type == 'space')}{_plain(owner.name)}"
    sections: dict[str, list[Record]] = {title: [] for title in _SECTIONS}
    threads: dict[tuple[str | None, str | None], list[Record]] = {}
    for record in records:
        if record.kind == "episodic":
            threads.setdefault((record.thread_id, record.scope), []).append(record)
        else:
            sections[_section_of(record)].append(record)
    for title, listed in sections.items():
        yield from ("", f"## {title}", "") if listed else ()
        yield from (f"- {_plain(record.text)} ({_remarks(record)})" for record in listed)
    yield from ("", "## Conversations") if threads else ()
    for (thread_id, scope), episodes in threads.items():
        where = "".join(f", {_plain(name)}" for name in (thread_id, scope and f"in {scope}") if name)
        for day, turns in groupby(episodes, key=lambda episode: episode.said_at.date()):
            yield from ("", f"### {day}{where}", "")
            yield from (f"- **{_plain(turn.speaker or turn.origin)}:** {_plain(turn.text)}" for turn in turns)


def is_markdown_export(text: str) -> bool:
    return bool(_EXPORT.match(text))


def _data(values: dict[str, object]) -> str:
    def text(value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return escape(visible(value.isoformat() if hasattr(value, "isoformat") else str(value)))

    return "".join(
        f'<data key="{key}">{text(value)}</data>' for key, value in values.items() if value is not None
    )


def _section_of(record: Record) -> str:
    if record.level:
        return "Summaries"
    by_status = {"quarantined": "Waiting for approval", "superseded": "No longer true"}
    return by_status.get(record.status, "Rules and lessons" if record.kind == "procedural" else "Facts")


def _remarks(record: Record) -> str:
    until = record.last_said_at if record.level else record.valid_until
    remarks = [
        f"{record.said_at:%Y-%m-%d}" + (f" to {until:%Y-%m-%d}" if until else ""),
        record.origin if record.origin != "user" and not record.level else "",
        "pinned" * record.pinned,
        "archived" * (record.status == "archived"),
        f"in {_plain(record.scope)}" if record.scope else "",
        f"expires {record.expires_at:%Y-%m-%d}" if record.expires_at else "",
        *(_plain(f"{key}: {value}") for key, value in record.metadata.items()),
    ]
    return ", ".join(filter(None, remarks))


def _plain(text: str) -> str:
    """Escape a text as one line of Markdown that shows its very words: no link, image, HTML or heading."""
    return _BLOCK_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split())))
