"""Which rows hold which terms, in eight bytes an entry."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
_ROW_BITS = 24
_ROW_MASK = (1 << _ROW_BITS) - 1
_HASH_MASK = (1 << 38) - 1


class Matches(NamedTuple):
    """Side by side: the number of a term, and a row that holds it, once for each time that it does."""

    terms: Rows
    rows: Rows


_NONE = Matches(np.empty(0, np.intp), np.empty(0, np.intp))


class Postings:
    """Sorted integers: a term's hash, then a row. New entries wait in a short run of their own."""

    def __init__(self) -> None:
        self._runs = [np.empty(0, np.int64), np.empty(0, np.int64)]
        self._unsorted: list[int] = []

    @property
    def nbytes(self) -> int:
        return self._runs[0].nbytes + self._runs[1].nbytes + 40 * len(self._unsorted)

    def add(self, row: int, terms: Iterable[str]) -> None:
        self._unsorted += [(hash(term) & _HASH_MASK) << _ROW_BITS | row for term in terms]
        if len(self._unsorted) > 50_000:
            self.merge_pending()

    def rows(self, term: str) -> Rows:
        """Return the rows that hold a term, each once for each time that it does."""
        return self.match([(term,)]).rows

    def find(self, terms: Sequence[str]) -> list[Rows]:
        return [self.rows(term) for term in terms]

    def match(self, terms: Sequence[Sequence[str]]) -> Matches:
        """Find each place where a row holds one of these terms, each of which may have several forms."""
        self.merge_pending()
        numbers: list[int] = []
        edges: list[int] = []
        for number, forms in enumerate(terms):
            for form in forms:
                start = (hash(form) & _HASH_MASK) << _ROW_BITS
                numbers.append(number)
                edges += start, start + _ROW_MASK + 1
        wanted, found, of_terms = np.array(edges, np.int64), [], []
        for run in self._runs:
            places = iter(run.searchsorted(wanted).tolist())
            for number, start, stop in zip(numbers, places, places, strict=True):
                if start < stop:
                    found.append(run[start:stop])
                    of_terms.append(number)
        if not found:
            return _NONE
        return Matches(np.array(of_terms).repeat(list(map(len, found))), np.concatenate(found) & _ROW_MASK)

    def holders(self, hashes: NDArray[np.int64], most: int) -> Matches:
        """Find the rows that hold each of many terms, once each. Skip terms with over `most` places."""
        self.merge_pending()
        found, of_terms = [], []
        for run in filter(len, self._runs):
            starts = run.searchsorted(hashes)
            counts = run.searchsorted(hashes + _ROW_MASK, "right") - starts
            counts[counts > most] = 0
            of_terms.append(np.arange(len(hashes)).repeat(counts))
            found.append(
                run[(starts + counts - counts.cumsum())[of_terms[-1]] + np.arange(len(of_terms[-1]))]
            )
        if not found:
            return _NONE
        places, terms = np.concatenate(found), np.concatenate(of_terms)
        is_new = np.ones(len(places), bool)
        is_new[1:] = (places[1:] != places[:-1]) | (terms[1:] != terms[:-1])
        return Matches(terms[is_new], places[is_new] & _ROW_MASK)

    def renumber(self, new_rows: Rows) -> None:
        """Move each row to its new number, and drop those whose new number is negative."""
        self.merge_pending()
        for n, run in enumerate(self._runs):
            rows = new_rows[run & _ROW_MASK]
            self._runs[n] = (run & ~_ROW_MASK | rows)[rows >= 0]

    def merge_pending(self) -> None:
        if not self._unsorted:
            return
        main, recent = self._runs
        recent = _merged(recent, np.sort(np.array(self._unsorted, np.int64)))
        self._unsorted = []
        if len(recent) ** 2 > 500 * len(main):
            main, recent = _merged(main, recent), np.empty(0, np.int64)
        self._runs = [main, recent]


def hashed(terms: Iterable[str]) -> NDArray[np.int64]:
    """Prepare terms for `Postings.holders`."""
    return np.array([(hash(term) & _HASH_MASK) << _ROW_BITS for term in terms], np.int64)


def _merged(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.insert(first, first.searchsorted(second), second)
