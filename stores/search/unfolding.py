"""Opening the summaries that are most likely to hide an answer."""

import numpy as np

from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.search import traits
from langgraph_souvenir.stores.search.keywords import Keywords
from langgraph_souvenir.stores.search.query import Query
from langgraph_souvenir.stores.search.relevance import in_period
from langgraph_souvenir.stores.search.view import Part, View

_WIDTH = 12  # summaries opened at each depth


def unfolded(hot: list[Part], query: Query, vector: Vector, profile: Profile, as_of: float) -> list[Part]:
    """The sources of the best summaries, then the sources of the best among those, down to the episodes."""
    opened: list[Part] = []
    frontier = hot
    while frontier := [part for part in frontier if len(part.index.having(traits.SUMMARY))]:
        view = View(frontier, query)
        rows = np.flatnonzero((view.columns["traits"] & traits.SUMMARY > 0) & (view.columns["said"] <= as_of))
        best = rows[np.argsort(-_promise(view, query)[rows], kind="stable")[:_WIDTH]]
        places = [view.place(row) for row in best.tolist()]
        frontier = [
            Part.measure(shelf, chain, query, vector, profile)
            for shelf in dict.fromkeys(shelf for shelf, _ in places)
            for chain in shelf.chains([summary for home, summary in places if home is shelf])
            if chain.ids
        ]
        opened += frontier
    return opened


def _promise(view: View, query: Query) -> Vector:
    """How likely each summary is to stand for a relevant episode."""
    keywords, dated = Keywords.match(view, query), in_period(view, query)
    promise = 9 * view.similarity + 3.6 * keywords.in_context + 6 * keywords.exact
    return promise if dated is None else promise + 4.3 * dated
