"""How well each row's words answer the query's."""

import math
from dataclasses import dataclass

import numpy as np

from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.search.postings import Rows
from langgraph_souvenir.stores.search.query import Query
from langgraph_souvenir.stores.search.view import View

_K1, _B = 1.2, 0.4
_UNSEEN = 2.0  # what a term that nobody ever said counts for, beside the rarest that somebody did
_RARE = 0.02
# A turn inherits a term from the turn it answers, from its reply, and from its speaker's last turn.
_FROM_PREVIOUS, _FROM_NEXT, _FROM_TWO_BACK = 0.9, 0.6, 0.65


@dataclass(frozen=True, slots=True)
class Keywords:
    """Each array gives a share of the query's terms, weighted by their rarity."""

    bm25: Vector
    in_context: Vector  # held by the row or by the turns around it
    rare: Vector  # held by the row and by few others
    exact: Vector  # the share of the query's identifiers that the row holds

    @classmethod
    def match(cls, view: View, query: Query) -> "Keywords":
        # All terms at once, in a grid of a line a term. Each line has a spare cell for "no neighbour".
        size, width, columns = view.size, view.size + 1, view.columns
        found = [holders + n * width for n, holders in enumerate(view.holders) if len(holders)]
        if not found:
            nothing = np.zeros(size, np.float32)
            return cls(nothing, nothing, nothing, nothing)
        cells, counts = _counted(np.concatenate(found))
        term, rows = np.divmod(cells, width)
        holders = np.bincount(term, minlength=len(query.terms)).tolist()
        idfs = [_idf(count, size) if count else _UNSEEN * _idf(1, size) for count in holders]
        identifiers = [is_identifier(forms[0]) for forms in query.terms]
        total, few = sum(idfs), 3 + _RARE * size
        shares = np.array([idf / total for idf in idfs], np.float32)
        rare = np.array([idf / total * (count <= few) for idf, count in zip(idfs, holders, strict=True)])
        exact = np.array([is_one / max(1, sum(identifiers)) for is_one in identifiers])

        lengths = columns["length"]
        saturation = _K1 * (1 - _B) + lengths[rows] * (_K1 * _B * size / (float(lengths.sum()) + 1e-6))
        bm25 = shares[term] * (_K1 + 1) * counts / (counts + saturation)

        near, line = np.zeros(len(idfs) * width, np.float32), cells - rows
        replies = columns["next"][rows]
        near[line + columns["previous"][rows]] = _FROM_NEXT  # -1 falls in the spare cell of the line before
        near[(line + columns["next"][replies])[replies >= 0]] = _FROM_TWO_BACK
        near[line + replies] = _FROM_PREVIOUS
        near[cells] = 1
        return cls(
            np.bincount(rows, bm25, size).astype(np.float32),
            (shares @ near.reshape(-1, width))[:size],
            np.bincount(rows, rare[term], size).astype(np.float32),
            np.bincount(rows, exact[term], size).astype(np.float32),
        )


def _counted(values: Rows) -> tuple[Rows, Rows]:
    """Like `np.unique` with counts, in a fraction of its time on short arrays."""
    values.sort()
    is_last = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_last[:-1])
    distinct = values[is_last]
    return distinct, is_last.nonzero()[0] + 1 - values.searchsorted(distinct)


def _idf(holders: int, size: int) -> float:
    # Counted as if among twenty more, so that words still weigh something in a memory of one.
    return math.log(1 + (size + 20 - holders + 0.5) / (holders + 0.5))


def is_identifier(term: str) -> bool:
    """PAY-2217, src/app.ts or 88412; not "well-known", a day or a year."""
    if term.isalpha():
        return False
    if term.isdigit():
        return len(term) > 4 or (len(term) > 2 and not 1900 <= int(term) <= 2100) if term.isascii() else False
    return not term.replace("-", "").isalpha() and not (
        term[0].isdigit() and term[-2:].isalpha() and len(term) < 5
    )
