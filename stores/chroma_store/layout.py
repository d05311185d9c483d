"""How an item lies in rows: a head, a row for each vector, and chunks if its value is large."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from langgraph_souvenir.core.records import digest
from langgraph_souvenir.stores.chroma.table import Row, Where, packed
from langgraph_souvenir.stores.embedding.embedder import Vector

Namespace = tuple[str, ...]
NEVER = 1e18
_CHUNK = 24_000  # characters of JSON; escaped again, they still fit a row beside its other keys
_INDEXED_LABELS = 6  # a longer prefix is narrowed after reading


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """An item as its head row describes it. Times are epoch seconds."""

    namespace: Namespace
    key: str
    created: float
    updated: float
    ttl: float | None  # minutes
    expires: float
    fields: list[str]  # the paths that were embedded
    vectors: int
    chunks: int  # beyond the first, which the head holds
    start: str  # that first chunk
    revision: str  # tells this value's chunks from those of the next

    @property
    def id(self) -> str:
        return item_id(self.namespace, self.key)

    @property
    def vector_ids(self) -> list[str]:
        return [f"{self.id}:vector:{n}" for n in range(self.vectors)]

    @property
    def chunk_ids(self) -> list[str]:
        return [f"{self.id}:chunk:{n}" for n in range(self.chunks)]

    @property
    def row_ids(self) -> list[str]:
        return [*self.vector_ids, *self.chunk_ids, self.id]

    def is_expired(self, now: float) -> bool:
        return self.ttl is not None and self.expires <= now


def item_id(namespace: Namespace, key: str) -> str:
    return digest(*namespace, key)


def item_id_of(row: Row) -> str:
    return row.id.partition(":")[0]


def text_of(row: Row) -> str | None:
    """Return what was embedded for this row. None for a row whose vector means nothing."""
    return row.body if ":vector:" in row.id else None


def under(role: Literal["item", "vector"], prefix: Namespace) -> Where:
    labels = prefix[:_INDEXED_LABELS]
    return {f"{role}{len(labels)}": digest(*labels)}


def expired_at(now: float) -> Where:
    return {"expires": {"$lte": now}}


def chunks_of(value: dict[str, Any]) -> list[str]:
    text = json.dumps(value, separators=(",", ":"))
    return [text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)]


def rows_of(entry: Entry, chunks: Sequence[str], vectors: Sequence[tuple[str, Vector]]) -> Iterator[Row]:
    """Yield an item's rows in the order of `row_ids`: the head last, when all that it names is there."""
    vector_keys = _prefixes("vector", entry.namespace)
    for row_id, (text, vector) in zip(entry.vector_ids, vectors, strict=True):
        yield Row(row_id, vector_keys | packed(text), vector)
    for row_id, chunk in zip(entry.chunk_ids, chunks[1:], strict=True):
        yield Row(row_id, {"revision": entry.revision, **packed(chunk)})
    body = {name: getattr(entry, name) for name in Entry.__slots__ if name != "expires"}
    yield Row(entry.id, {"expires": entry.expires, **_prefixes("item", entry.namespace), **packed(body)})


def entry_of(head: Row) -> Entry:
    body = head.body
    return Entry(**{**body, "namespace": tuple(body["namespace"])}, expires=head.keys["expires"])


def over(old: Row | None, new: Row) -> Row:
    """Return the row to write over an old one. `upsert` merges keys, so it blanks a longer old body."""
    tail = range(new.keys["parts"], old.keys["parts"]) if old else ()
    return Row(new.id, {**new.keys, **{f"body{n}": "" for n in tail}}, new.vector)


def _prefixes(role: Literal["item", "vector"], namespace: Namespace) -> dict[str, Any]:
    depths = range(min(len(namespace), _INDEXED_LABELS) + 1)
    return {key: value for depth in depths for key, value in under(role, namespace[:depth]).items()}
