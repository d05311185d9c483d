"""Several indexes measured against one query, and laid end to end."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import Columns, Index, field_tag
from langgraph_souvenir.stores.index.postings import Matches, Rows
from langgraph_souvenir.stores.owner_cache import OwnerCache

Mask = NDArray[np.bool_]


@dataclass(slots=True)
class Part:
    """One index: each row's similarity to the query, and the rows that hold each of its terms."""

    cache: OwnerCache
    index: Index
    similarity: Vector
    matches: Matches
    replaces: str = ""  # the id of the summary whose sources these are, if none is missing

    @classmethod
    def measure(cls, cache: OwnerCache, index: Index, query: Query, vector: Vector, profile: Profile) -> Self:
        return cls(cache, index, profile.similarity(index.cosines(vector)), index.postings.match(query.terms))


class SearchView:
    """Rows are numbered through all the parts, so that one pass scores them on one scale."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self.similarity, self.matches = parts[0].similarity, parts[0].matches
        self.columns, self._starts = parts[0].index.columns, [0]
        if len(parts) > 1:
            self._starts += accumulate(len(part.similarity) for part in parts)
            self.similarity = np.concatenate([part.similarity for part in parts])
            self.matches, self.columns = (
                self._merged([part.matches for part in parts]),
                self._merged_columns(),
            )
        self.size = len(self.similarity)
        self._derived = parts[0].index.derived if len(parts) == 1 else {}

    def derived(self, key: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Return an array that does not depend on the query. It is shared, so do not change it."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def has(self, trait: int) -> Mask:
        """Mark the rows with any of these traits."""
        return self.derived(trait, lambda: (self.columns["traits"] & trait).astype(bool))

    @property
    def is_first(self) -> Mask:
        """Marks the first piece of each message, and the records that belong to none in view."""
        return self.derived("is first", lambda: self.columns["first"] == np.arange(self.size))

    @property
    def before(self) -> Rows:
        """For each row, the first row of the message before its own; `size` if there is none."""
        first = self.columns["first"]
        return self.derived("before", lambda: np.append(first, self.size)[self.columns["previous"][first]])

    @property
    def after(self) -> Rows:
        """For each row, the first row of the message after its own; `size` if there is none."""

        def compute() -> Rows:
            first, following = self.columns["first"], np.full(self.size + 1, self.size)
            following[self.before] = first
            return following[first]

        return self.derived("after", compute)

    def beside(self, side: Literal["before", "after"], trait: int) -> Mask:
        """Mark the rows whose neighbouring message has all of these traits."""
        held = self.columns["traits"]
        return self.derived(
            (side, trait), lambda: np.append(held & trait == trait, False)[getattr(self, side)]
        )

    @property
    def two_back(self) -> Rows:
        return self.derived("two back", lambda: np.append(self.before, self.size)[self.before])

    @property
    def two_on(self) -> Rows:
        return self.derived("two on", lambda: np.append(self.after, self.size)[self.after])

    def best_by_message(self, values: Vector, least: float = 0.0) -> Vector:
        """Return each message's best value, at its first row. A last cell stands for no message."""
        best = np.full(self.size + 1, least, np.float32)
        np.maximum.at(best, self.columns["first"], values)
        return best

    def of_message(self, mask: Mask) -> Mask:
        """Mark every row of the messages that have a marked row. A fact counts as a row of its message."""
        first, marked = self.columns["first"], np.zeros(self.size, bool)
        marked[first[mask]] = True
        return marked[first]

    def spoken_by(self, *speakers: str | None) -> Mask:
        def of_index(index: Index) -> Mask:
            each = [index.columns["speaker"] == index.speakers.get(name, -1) for name in speakers]
            return each[0] if len(each) == 1 else np.logical_or.reduce(each)  # type: ignore[no-any-return]

        return np.concatenate([of_index(part.index) for part in self._parts])

    def in_thread(self, thread_id: str | None) -> Mask:
        """Mark the rows of a thread, in any scope."""
        if thread_id is not None:
            return self.holding(field_tag("thread_id", thread_id))
        return np.concatenate(
            [p.index.columns["thread"] == p.index.threads.get(None, -1) for p in self._parts]
        )

    def including(self, parts: Iterable[Part], measured: Callable[[Part], Part]) -> "SearchView":
        """Return a view that also has these parts, `measured` against its query. Rows keep their numbers."""
        held = {id(part.index) for part in self._parts}
        new = [measured(part) for part in parts if id(part.index) not in held]
        return SearchView([*self._parts, *new]) if new else self

    def cosines(self, rows: Rows) -> Vector:
        """Return the cosine of each of these rows to every row."""
        columns = np.ascontiguousarray(self.vectors(rows).T)
        each = [part.index.cosines(columns) for part in self._parts]
        return np.ascontiguousarray((each[0] if len(each) == 1 else np.concatenate(each)).T)

    def holders(self, hashes: NDArray[np.int64], most: int) -> Matches:
        """Find the rows that hold other terms than the query's. See `Postings.holders`."""
        return self._merged([part.index.postings.holders(hashes, most) for part in self._parts])

    def holding(self, term: str) -> Mask:
        held = np.zeros(self.size, bool)
        for part, start in zip(self._parts, self._starts, strict=False):
            held[start + part.index.postings.rows(term)] = True
        return held

    def place(self, row: int) -> tuple[OwnerCache, str]:
        """Return the cache and the id of the record at a row."""
        n = bisect_right(self._starts, row) - 1
        return self._parts[n].cache, self._parts[n].index.ids[row - self._starts[n]]

    def records(self, rows: list[int]) -> list[Record | None]:
        """Return the record at each row, or None if another worker has just erased it."""
        if len(self._parts) == 1:
            ids = [self._parts[0].index.ids[row] for row in rows]
            return list(map(self._parts[0].cache.get(ids).get, ids))
        places = [self.place(row) for row in rows]
        found: dict[str, Record] = {}
        for cache in {cache for cache, _ in places}:
            found |= cache.get(record_id for home, record_id in places if home is cache)
        return [found.get(record_id) for _, record_id in places]

    def unfolded_rows(self) -> list[int]:
        """Return the summaries whose sources are all in view."""
        if len(self._parts) == 1:
            return []
        ids = {part.replaces for part in self._parts if part.replaces}
        placed = zip(self._parts, self._starts, strict=False)
        return [
            start + row
            for part, start in placed
            for summary in (ids if part.index.top_level else ())
            if (row := part.index.rows.get(summary)) is not None
        ]

    def row_of(self, record_id: str) -> int | None:
        for part, start in zip(self._parts, self._starts, strict=False):
            if record_id in part.index.rows:
                return start + part.index.rows[record_id]
        return None

    def vectors(self, rows: Rows) -> Vector:
        if len(self._parts) == 1 or not len(rows):
            return self._parts[0].index.vectors(rows)
        homes = np.searchsorted(self._starts, rows, side="right") - 1
        order = np.argsort(homes, kind="stable")
        pieces = [self._parts[n].index.vectors(rows[homes == n] - self._starts[n]) for n in np.unique(homes)]
        return np.concatenate(pieces)[np.argsort(order)]

    def _merged(self, matches: Sequence[Matches]) -> Matches:
        if len(matches) == 1:
            return matches[0]
        terms, rows = zip(*matches, strict=True)
        starts = np.repeat(self._starts[:-1], list(map(len, rows)))
        return Matches(np.concatenate(terms), np.concatenate(rows) + starts)

    def _merged_columns(self) -> Columns:
        each = [part.index.columns for part in self._parts]
        caches = list(dict.fromkeys(part.cache for part in self._parts))
        merged = {name: np.concatenate([columns[name] for columns in each]) for name in each[0]}
        sizes = np.diff(self._starts)
        starts = np.repeat(self._starts[:-1], sizes)
        for side in ("previous", "next"):
            merged[side] = np.where(merged[side] < 0, -1, merged[side] + starts)
        merged["first"] += starts
        homes = np.repeat([caches.index(part.cache) for part in self._parts], sizes)
        merged["thread"] = merged["thread"] * len(caches) + homes
        _join_messages(merged)
        return merged


def _join_messages(columns: Columns) -> None:
    """Give each fact the message that it came from, and each piece its first, where they lie in two parts."""
    starts = (
        (columns["traits"] & traits.EPISODE > 0) & (columns["first"] == np.arange(len(columns["first"])))
    ).nonzero()[0]
    if len(starts):
        starts = starts[np.lexsort((columns["position"][starts], columns["key"][starts]))]
        found = starts[columns["key"][starts].searchsorted(columns["key"]).clip(max=len(starts) - 1)]
        np.copyto(columns["first"], found, where=columns["key"][found] == columns["key"])
