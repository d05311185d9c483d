"""Which rows hold which terms, in eight bytes an entry."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
_ROW_BITS = 24
_ROW_MASK = (1 << _ROW_BITS) - 1
_HASH_MASK = (1 << 38) - 1


class Postings:
    """Sorted integers: a term's hash, then a row. New entries wait in a short run of their own."""

    def __init__(self) -> None:
        self._runs = [np.empty(0, np.int64), np.empty(0, np.int64)]
        self._unsorted: list[int] = []

    @property
    def nbytes(self) -> int:
        return sum(run.nbytes for run in self._runs) + 40 * len(self._unsorted)

    def add(self, row: int, terms: Iterable[str]) -> None:
        self._unsorted += [(hash(term) & _HASH_MASK) << _ROW_BITS | row for term in terms]
        if len(self._unsorted) > 50_000:
            self.settle()

    def rows(self, term: str) -> Rows:
        """A row comes once for each time that it holds the term."""
        return self.find([term])[0]

    def find(self, terms: Sequence[str]) -> list[Rows]:
        self.settle()
        starts = [(hash(term) & _HASH_MASK) << _ROW_BITS for term in terms]
        edges = np.array([edge for start in starts for edge in (start, start + _ROW_MASK + 1)], np.int64)
        main, recent = self._runs
        found = [main[a:b] for a, b in main.searchsorted(edges).reshape(-1, 2).tolist()]
        if len(recent):
            for n, (a, b) in enumerate(recent.searchsorted(edges).reshape(-1, 2).tolist()):
                if a < b:
                    found[n] = np.concatenate((found[n], recent[a:b]))
        return [entries & _ROW_MASK if len(entries) else entries for entries in found]

    def renumber(self, new_rows: Rows) -> None:
        """Moves each row to its new number, and drops those whose new number is negative."""
        self.settle()
        for n, run in enumerate(self._runs):
            rows = new_rows[run & _ROW_MASK]
            self._runs[n] = (run & ~_ROW_MASK | rows)[rows >= 0]

    def settle(self) -> None:
        if not self._unsorted:
            return
        main, recent = self._runs
        recent = _merged(recent, np.sort(np.array(self._unsorted, np.int64)))
        self._unsorted = []
        if len(recent) ** 2 > 500 * len(main):
            main, recent = _merged(main, recent), np.empty(0, np.int64)
        self._runs = [main, recent]


def _merged(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.insert(first, first.searchsorted(second), second)
