"""How well each row's words answer the query's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from langgraph_souvenir.engine.recall.query import Query, is_identifier
from langgraph_souvenir.engine.recall.view import SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index import traits

_K1, _B = 1.2, 0.4
_UNSEEN = 2.0  # what a term that nobody ever said counts for, beside the rarest that somebody did
_RARE = 0.02
# A turn inherits a term from the turn it answers, from its reply, and from its speaker's last turn.
_FROM_PREVIOUS, _FROM_NEXT, _FROM_TWO_BACK = 0.9, 0.6, 0.65


@dataclass(slots=True)
class Keywords:
    """Each array gives a share of the query's terms, weighted by their rarity."""

    bm25: Vector
    in_context: Vector  # held by the row's message or by those around it
    first_mention: Vector  # that the user used for the first time in the row's message
    rare: Vector  # held by the row and by few others
    exact: Vector | None  # the share of the query's identifiers that the row holds, if it has any

    @classmethod
    def match(cls, view: SearchView, query: Query) -> "Keywords":
        size, columns, (terms, rows) = view.size, view.columns, view.matches
        if not len(rows):
            nothing = np.zeros(size, np.float32)
            return cls(nothing, nothing, nothing, nothing, None)
        # All terms at once, in a grid of a line a term. Each line has a spare cell for "no neighbour".
        flat = np.zeros(len(query.terms) * (size + 1), np.float32)
        grid, lines = flat.reshape(-1, size + 1), terms * (size + 1)
        cells = lines + rows
        np.add.at(flat, cells, np.float32(1))
        counts = flat[cells]
        holders = list(map(round, np.bincount(terms, 1 / counts, len(query.terms)).tolist()))
        idfs = [idf(count, size) if count else _UNSEEN * idf(1, size) for count in holders]
        total = sum(idfs)
        shares = [idf / total for idf in idfs]

        def held(worths: Sequence[float]) -> Vector:
            return np.array(worths, np.float32).dot(grid)[:size]  # type: ignore[no-any-return]

        lengths = columns["length"]
        saturation = _K1 * (1 - _B) + lengths[rows] * (_K1 * _B * size / (int(np.add.reduce(lengths)) + 1e-6))
        worths = np.array([share * (_K1 + 1) for share in shares])[terms] / (counts + saturation)
        bm25 = np.bincount(rows, worths, size).astype(np.float32)

        flat[cells] = 1
        rare = held([share * (n <= 3 + _RARE * size) for share, n in zip(shares, holders, strict=True)])
        identifiers = [is_identifier(forms[0]) for forms in query.terms]
        exact = held([each / sum(identifiers) for each in identifiers]) if any(identifiers) else None

        # The same again by message, where each lends its terms to the messages around it.
        first, before, after = columns["first"][rows], view.before[rows], view.after[rows]
        flat[cells] = 0
        flat[lines + before] = _FROM_NEXT
        flat[lines + view.two_on[rows]] = _FROM_TWO_BACK
        flat[lines + after] = _FROM_PREVIOUS
        flat[lines + first] = 1
        return cls(bm25, held(shares)[columns["first"]], _first_mention(view, query, shares), rare, exact)


def _first_mention(view: SearchView, query: Query, shares: list[float]) -> Vector:
    terms, rows = view.matches
    own = (view.spoken_by(*query.speakers) if query.speakers else view.has(traits.BY_USER))[rows]
    terms, rows = terms[own], view.columns["first"][rows[own]]
    places, earliest = view.columns["position"][rows], np.full(len(shares), np.iinfo(np.int32).max, np.int32)
    np.minimum.at(earliest, terms, places)
    homes = np.full(len(shares), view.size)
    is_earliest = places == earliest[terms]
    homes[terms[is_earliest]] = rows[is_earliest]
    worths = np.bincount(homes, shares, view.size + 1)
    return worths.astype(np.float32)[view.columns["first"]]


def idf(holders: int, size: int) -> float:
    # Counted as if among twenty more, so that words still weigh something in a memory of one.
    return math.log(1 + (size + 20 - holders + 0.5) / (holders + 0.5))
