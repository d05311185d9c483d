"""Several indexes measured against one query, and laid end to end."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.search.index import Columns, Index
from langgraph_souvenir.stores.search.postings import Rows
from langgraph_souvenir.stores.search.query import Query
from langgraph_souvenir.stores.shelf import Shelf


@dataclass(frozen=True, slots=True)
class Part:
    """One index: each row's similarity to the query, and the rows that hold each of its terms."""

    shelf: Shelf
    index: Index
    similarity: Vector
    holders: list[Rows]
    replaces: str = ""  # the id of the summary whose sources these are, if none is missing

    @classmethod
    def measure(cls, shelf: Shelf, index: Index, query: Query, vector: Vector, profile: Profile) -> Self:
        found = iter(index.postings.find([form for forms in query.terms for form in forms]))
        holders = [_joined([next(found) for _ in forms]) for forms in query.terms]
        return cls(shelf, index, profile.similarity(index.cosines(vector)), holders)


class View:
    """Rows are numbered through all the parts, so that one pass scores them on one scale."""

    def __init__(self, parts: Sequence[Part], query: Query) -> None:
        self._parts = parts
        self._starts = [0, *accumulate(len(part.similarity) for part in parts)]
        self.size = self._starts[-1]
        self.similarity: Vector = _joined([part.similarity for part in parts])
        self.holders = parts[0].holders if len(parts) == 1 else self._merged_holders(len(query.terms))
        self.columns = parts[0].index.columns if len(parts) == 1 else self._merged_columns()

    def spoken_by(self, speakers: list[str]) -> Vector:
        return _joined([_spoken_by(part.index, speakers) for part in self._parts])

    def place(self, row: int) -> tuple[Shelf, str]:
        """The shelf and the id of the record at a row."""
        n = bisect_right(self._starts, row) - 1
        return self._parts[n].shelf, self._parts[n].index.ids[row - self._starts[n]]

    def places(self, rows: list[int]) -> list[tuple[Shelf, str]]:
        if len(self._parts) > 1:
            return [self.place(row) for row in rows]
        shelf, ids = self._parts[0].shelf, self._parts[0].index.ids
        return [(shelf, ids[row]) for row in rows]

    def unfolded_rows(self) -> list[int]:
        """The summaries whose sources are all in view."""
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

    def _merged_holders(self, terms: int) -> list[Rows]:
        placed = list(zip(self._parts, self._starts, strict=False))
        return [_joined([part.holders[n] + start for part, start in placed]) for n in range(terms)]

    def _merged_columns(self) -> Columns:
        each = [part.index.columns for part in self._parts]
        shelves = list(dict.fromkeys(part.shelf for part in self._parts))
        merged = {name: np.concatenate([columns[name] for columns in each]) for name in each[0]}
        sizes = np.diff(self._starts)
        starts = np.repeat(self._starts[:-1], sizes)
        for side in ("previous", "next"):
            merged[side] = np.where(merged[side] < 0, -1, merged[side] + starts)
        homes = np.repeat([shelves.index(part.shelf) for part in self._parts], sizes)
        merged["thread"] = merged["thread"] * len(shelves) + homes
        return merged


def _spoken_by(index: Index, speakers: list[str]) -> Vector:
    spoken = np.zeros(len(index.ids), np.float32)
    for name in speakers:
        spoken[index.speaker_numbers == index.speakers.get(name, -1)] = 1
    return spoken


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    filled = [array for array in arrays if len(array)] or arrays[:1]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)
