"""Answers the operations that read: get, search and the listing of namespaces."""

import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import Any, NamedTuple

from langgraph.store.base import GetOp, Item, ListNamespacesOp, SearchItem, SearchOp

from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS, check_text
from langgraph_souvenir.stores.chroma.table import Row
from langgraph_souvenir.stores.chroma_store import filters, layout
from langgraph_souvenir.stores.chroma_store.items import Items
from langgraph_souvenir.stores.chroma_store.layout import Entry, Namespace
from langgraph_souvenir.stores.embedding.embedder import Vector

EXACT_VECTORS = 1_000  # up to here every vector is compared; beyond, Chroma's index picks the candidates
_POOLS = (100, 2_000)


class _Found(NamedTuple):
    entry: Entry
    value: dict[str, Any]
    score: float | None


class ItemReader:
    def __init__(self, items: Items, *, omit_expired: bool) -> None:
        self._items = items
        self._omit_expired = omit_expired

    def get(self, op: GetOp) -> Item | None:
        entries = self._items.entries([layout.item_id(op.namespace, op.key)]).values()
        found = list(self._matching(((entry, None) for entry in entries), None))
        if op.refresh_ttl:
            self._items.refresh(each.entry for each in found)
        return Item(**_fields(found[0])) if found else None

    def search(self, op: SearchOp) -> list[SearchItem]:
        prefix, wanted = tuple(op.namespace_prefix), op.offset + op.limit
        test = filters.compiled(op.filter) if op.filter else None
        if op.query and op.query.strip():
            found = self._by_meaning(prefix, self._embedded(op.query), test, wanted)
        else:
            entries = _newest_first(self._items.under(prefix))
            found = list(islice(self._matching(((entry, None) for entry in entries), test), wanted))
        page = found[op.offset :]
        if op.refresh_ttl:
            self._items.refresh(each.entry for each in page)
        return [SearchItem(**_fields(each), score=each.score) for each in page]

    def namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        entries = self._items.under(tuple(takewhile(lambda label: label != "*", prefix)))
        names = {entry.namespace for entry in entries if self._is_live(entry)}
        met = {
            name[: op.max_depth] for name in names if all(filters.meets(name, each) for each in conditions)
        }
        return sorted(met)[op.offset : op.offset + op.limit]

    def _embedded(self, query: str) -> Vector:
        query = check_text("query", query, MAX_MESSAGE_CHARACTERS)
        redactor = self._items.redactor
        return self._items.embedder.query(redactor.redact(query) if redactor else query)

    def _by_meaning(
        self, prefix: Namespace, query: Vector, test: filters.Test | None, wanted: int
    ) -> list[_Found]:
        table, where = self._items.table, layout.under("vector", prefix)
        beyond = table.connection.call(
            table.collection.get, where=where, offset=EXACT_VECTORS, limit=1, include=[]
        )
        for pool in _POOLS if beyond["ids"] else ():
            if 2 * wanted <= pool:
                scores = _best_scores(table.nearest(query, where, pool), query)
                near = [
                    e for e in self._items.entries(scores).values() if e.namespace[: len(prefix)] == prefix
                ]
                found = list(islice(self._matching(_ranked(near, scores), test), wanted))
                if len(found) == wanted:
                    return found
        entries = list(self._items.under(prefix))
        if test:
            entries = [each.entry for each in self._matching(((entry, None) for entry in entries), test)]
        scores = _best_scores(table.get((i for e in entries for i in e.vector_ids), vectors=True), query)
        return list(islice(self._matching(_ranked(entries, scores), test), wanted))

    def _matching(
        self, scored: Iterable[tuple[Entry, float | None]], test: filters.Test | None
    ) -> Iterator[_Found]:
        for entry, score in scored:
            read = self._items.read(entry) if self._is_live(entry) else None
            if read and (test is None or test(read[1])):
                yield _Found(*read, score)

    def _is_live(self, entry: Entry) -> bool:
        return not (self._omit_expired and entry.is_expired(time.time()))


def _best_scores(rows: Iterable[Row], query: Vector) -> dict[str, float]:
    scores: dict[str, float] = {}
    for row in rows:
        if row.vector is not None and layout.text_of(row):
            item = layout.item_id_of(row)
            scores[item] = max(scores.get(item, -1.0), float(row.vector @ query))
    return scores


def _ranked(entries: Iterable[Entry], scores: dict[str, float]) -> list[tuple[Entry, float | None]]:
    """Sort entries by score. Those without a vector come last, with no score."""
    ordered = sorted(_newest_first(entries), key=lambda entry: -scores.get(entry.id, -2.0))
    return [(entry, scores.get(entry.id)) for entry in ordered]


def _newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-entry.updated, entry.namespace, entry.key))


def _fields(found: _Found) -> dict[str, Any]:
    entry = found.entry
    return {
        "namespace": entry.namespace,
        "key": entry.key,
        "value": found.value,
        "created_at": datetime.fromtimestamp(entry.created, UTC),
        "updated_at": datetime.fromtimestamp(entry.updated, UTC),
    }
