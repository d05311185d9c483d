"""A few numbers about each of an owner's records, archived ones too, to filter, sort and count by.

It holds no word of a memory, only hashes, so an erasure leaves no copy here. Texts are read from the
store for each page that shows them.
"""

import json
import math
import threading
from collections.abc import Collection, Iterator, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.compaction import forgetting
from langgraph_souvenir.core.compaction.cards import cards_of, has_cards
from langgraph_souvenir.core.records import Origin, Record, Status
from langgraph_souvenir.core.text.terms import spellings, terms
from langgraph_souvenir.stores.index.postings import Postings

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
KINDS = ("episode", "fact", "summary", "rule")
STATUSES: tuple[str, ...] = get_args(Status)
ORIGINS: tuple[str, ...] = get_args(Origin)
_THEMES = 6
_SHORTEST_ROOT = 5
_COLUMNS = np.dtype(
    [
        *((name, bool) for name in ("alive", "pinned", "top", "can_fade", "reviewed")),
        *((name, np.int16) for name in ("kind", "status", "origin", "level")),
        *((name, np.int32) for name in ("position", "links")),
        *((name, np.float64) for name in ("said", "importance", "rehearsed", "stability", "due")),
        *((name, np.int64, (1,)) for name in ("scope", "speaker")),
        ("themes", np.int64, _THEMES),
    ],
    align=True,
)


class Catalogue:
    """One row for each record of an owner. A changed record gets a new row, and its old row is dropped."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.columns: NDArray[Any] = np.zeros(0, _COLUMNS)
        self.unread: dict[str, None] = {}  # read from the end
        self.is_listed = False  # whether `rows` and `unread` together miss nothing
        self.is_preview = False
        self._postings = Postings()

    @property
    def progress(self) -> float | None:
        """Return the share of the records that has been read, or None once all have."""
        if self.is_listed and not self.unread:
            return None
        return len(self.rows) / max(1, len(self.rows) + len(self.unread))

    def expect(self, ids: Sequence[str]) -> None:
        """Set the full list of records, and mark each as unread. An old row serves until it is read again."""
        self.unread = dict.fromkeys(ids)
        self.replace(self.rows.keys() - self.unread, [])

    def having(self, *, kind: str = "", status: str = "", origin: str = "", **names: str) -> Mask:
        """Select the live rows that pass each filter given. `names` are `scope`, `speaker` and `themes`."""
        mask: Mask = self.columns["alive"].copy()
        if kind:
            mask &= self.columns["kind"] == KINDS.index(kind)
        if status:
            mask &= self.columns["status"] == STATUSES.index(status)
        if origin:
            mask &= self.columns["origin"] == ORIGINS.index(origin)
        for column, name in names.items():
            if name:
                mask &= (self.columns[column] == hash(name)).any(axis=1)
        return mask

    def containing(self, query: str) -> Mask:
        """Select the rows that hold all the query's words, its metadata KEY=VALUE, or its start of an id."""
        wanted = spellings(query)
        mask = np.full(len(self.ids), bool(wanted))
        for forms in wanted:
            found = np.zeros(len(self.ids), bool)
            found[self._postings.match([[*forms, *_roots(forms)]]).rows] = True
            mask &= found
        mask[self._postings.rows(_metadata_tag(query))] = True
        if len(query) >= 8 and query.isalnum():
            mask[[row for record_id, row in self.rows.items() if record_id.startswith(query)]] = True
        return mask

    def linking_to(self, record_id: str) -> Rows:
        found = np.unique(self._postings.rows(_link_tag(record_id)))
        return found[self.columns["alive"][found]]  # type: ignore[no-any-return]

    def ids_at(self, found: Rows) -> list[str]:
        return [self.ids[row] for row in found.tolist()]

    def replace(self, ids: Collection[str], records: Sequence[Record]) -> None:
        """Drop the rows of these ids, and add those of the records."""
        self.columns["alive"][[self.rows.pop(i) for i in ids if i in self.rows]] = False
        for record_id in ids:
            self.unread.pop(record_id, None)
        if len(self.ids) > 2 * len(self.rows):
            self._pack()
        for record in records:
            self.rows[record.id] = len(self.ids)
            self._postings.add(len(self.ids), _keys(record))
            self.ids.append(record.id)
        added = np.array([_row(record) for record in records], _COLUMNS)
        self.columns = np.concatenate([self.columns.view(np.uint8), added.view(np.uint8)]).view(_COLUMNS)

    def _pack(self) -> None:
        alive = np.flatnonzero(self.columns["alive"])
        new_rows = np.full(len(self.ids), -1)
        new_rows[alive] = np.arange(len(alive))
        self._postings.renumber(new_rows)
        self.ids, self.columns = self.ids_at(alive), self.columns[alive]
        self.rows = {record_id: row for row, record_id in enumerate(self.ids)}


def kind_of(record: Record) -> str:
    if record.level:
        return "summary"
    return {"episodic": "episode", "semantic": "fact", "procedural": "rule"}[record.kind]


def _keys(record: Record) -> set[str]:
    """Return what a record can be found by: its words, its metadata and its links."""
    words = terms(record.text)
    keys = {*words, *_roots(words), *(_link_tag(link.target) for link in record.links)}
    for key, value in record.metadata.items():
        text = value if isinstance(value, str) else json.dumps(value)
        keys |= {*terms(text), _metadata_tag(f"{key}={text}")}
    return keys


def _roots(stems: Sequence[str]) -> Iterator[str]:
    """Cut a letter off each long stem: those of "allergy" and "allergic" differ only there."""
    return (stem[:-1] for stem in stems if len(stem) > _SHORTEST_ROOT and stem.isalpha())


def _row(record: Record) -> tuple[Any, ...]:
    return (
        True,
        record.pinned,
        record.level > 0 and record.status == "active",
        forgetting.can_fade(record),
        bool(record.schedules),
        KINDS.index(kind_of(record)),
        STATUSES.index(record.status),
        ORIGINS.index(record.origin),
        record.level,
        record.position,
        sum(link.type != "derived_from" for link in record.links),
        (record.last_said_at if record.level else record.said_at).timestamp(),
        record.importance,
        forgetting.last_rehearsed(record).timestamp(),
        forgetting.stability_days(record),
        _due(record),
        [hash(record.scope or "")],
        [hash(record.speaker or "")],
        [*map(hash, record.themes), *[0] * _THEMES][:_THEMES],
    )


def _due(record: Record) -> float:
    if not record.schedules:  # making cards is slow, and all of them are due
        return record.said_at.timestamp() if has_cards(record) else math.inf
    return min((card.due_at.timestamp() for card in cards_of(record)), default=math.inf)


def _link_tag(record_id: str) -> str:
    return f"\0link to {record_id}"


def _metadata_tag(pair: str) -> str:
    return f"\0metadata {pair}"
