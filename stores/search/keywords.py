"""How well each row's words answer the query's."""

import math
from dataclasses import dataclass

import numpy as np

from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.search.query import Query
from langgraph_souvenir.stores.search.view import View

_K1, _B = 1.2, 0.4
_UNSEEN = 0.8  # what a term that nobody ever said counts for, beside the rarest that somebody did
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
        size, columns = view.size, view.columns
        previous, following = columns["previous"], columns["next"]
        saturation = _K1 * (1 - _B) + columns["length"] * (_K1 * _B / (columns["length"].mean() + 1e-6))
        # One cell more than there are rows: "no neighbour" is -1, and lands in it.
        bm25, in_context, rare, exact = np.zeros((4, size + 1), np.float32)
        total = identifiers = 1e-6
        for forms, holders in zip(query.terms, view.holders, strict=True):
            is_identifier = _is_identifier(forms[0])
            identifiers += is_identifier
            if not len(holders):
                total += _UNSEEN * _idf(1, size)
                continue
            counts = np.bincount(holders)
            rows = counts.nonzero()[0]
            counts = counts[rows]
            idf = _idf(len(rows), size)
            total += idf
            bm25[rows] += counts * (idf * (_K1 + 1)) / (counts + saturation[rows])
            near = np.zeros(size + 1, np.float32)
            replies = following[rows]
            near[previous[rows]] = _FROM_NEXT * idf
            near[following[replies[replies >= 0]]] = _FROM_TWO_BACK * idf
            near[replies] = _FROM_PREVIOUS * idf
            near[rows] = idf
            in_context += near
            if len(rows) <= 3 + _RARE * size:
                rare[rows] += idf
            if is_identifier:
                exact[rows] += 1
        return cls(bm25[:-1] / total, in_context[:-1] / total, rare[:-1] / total, exact[:-1] / identifiers)


def _idf(holders: int, size: int) -> float:
    # Counted as if among twenty more, so that words still weigh something in a memory of one.
    return math.log(1 + (size + 20 - holders + 0.5) / (holders + 0.5))


def _is_identifier(term: str) -> bool:
    """PAY-2217, src/app.ts or 88412; not "well-known", a day or a year."""
    if term.isalpha():
        return False
    if term.isdigit():
        return len(term) > 4 or (len(term) > 2 and not 1900 <= int(term) <= 2100) if term.isascii() else False
    return not term.replace("-", "").isalpha() and not (
        term[0].isdigit() and term[-2:].isalpha() and len(term) < 5
    )
