"""Recall: a pool by relevance, the four-part score, then what the user said later about each hit."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from langgraph_souvenir.core import affect
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Hit, Owner, Record
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.recall import later, selection
from langgraph_souvenir.engine.recall.options import Search
from langgraph_souvenir.engine.recall.overview import overview
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.relevance import relevance
from langgraph_souvenir.engine.recall.selection import Contender
from langgraph_souvenir.engine.recall.spread import spread
from langgraph_souvenir.engine.recall.unfold import unfolded
from langgraph_souvenir.engine.recall.view import Part, SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector, unit
from langgraph_souvenir.stores.owner_cache import OwnerCache

__all__ = ["Search", "later_words", "recall"]

_REST_FLOOR = 0.3
_STATEMENTS_UNFOLDED = 3


def recall(engine: Engine, text: str, owners: Sequence[Owner], search: Search) -> list[Hit]:
    """Return the memories of these owners that bear on a text, best first."""
    if is_small_talk(text) or (speakers := engine.repository.speakers(owners)) is None:
        return []
    now = engine.now().astimezone(search.timezone) if search.timezone else engine.now()
    query = Query.read(engine.redactor.redact(text), speakers, search.as_of or now)
    vector = engine.embedder.query(query.text)
    if query.question:
        vector = unit(vector + engine.embedder.query(query.question))
    mode = affect_state_of(engine, owners).mode if engine.affect else "neutral"
    if mode != "neutral":
        search = replace(search, reach=affect.reach(mode))
    with engine.repository.searchable(owners, vector) as caches:
        hits = _Ranking(engine, query, vector, search, now, mode).hits(caches)
    hits = [
        hit
        for hit in hits
        if not hit.record.outdated
        or "later" in hit.parts
        or _still_bears(engine, hit.record, query, vector, search.as_of)
    ]
    hits = selection.within_budget(hits, search.k, search.max_tokens, search.as_of)
    if search.track:
        engine.usage.note([hit.record for hit in hits], now)
    return hits


def later_words(engine: Engine, statements: Sequence[Record], search: Search) -> dict[str, list[Record]]:
    """Map the id of each statement to what the user said later on its subject, newest first."""
    found: dict[str, list[Record]] = {}
    for owner in {statement.owner for statement in statements}:
        own = [statement for statement in statements if statement.owner == owner]
        if engine.repository.is_warming(owner):
            continue
        with engine.repository.read(owner) as stored:
            cache = stored.cache
            blank = np.zeros(cache.index.dimensions, np.float32)
            ranking = _Ranking(engine, Query.of_terms([]), blank, search, engine.now(), "neutral")
            found |= {
                old: [each.record for each in new if each.tells_change or each.lead >= 2 * later.SURE]
                for old, new in ranking.later_in(cache, own).items()
            }
    return found


class _Ranking:
    """One query's pass over the indexes, while they are locked."""

    def __init__(
        self, engine: Engine, query: Query, vector: Vector, search: Search, now: datetime, mode: affect.Mode
    ) -> None:
        self._engine, self._query, self._vector, self._search = engine, query, vector, search
        self._now, self._mode = now, mode
        self._profile = engine.repository.embedder_profile

    def hits(self, caches: list[OwnerCache]) -> list[Hit]:
        """Return the best hits in order, and a few to spare."""
        query, search = self._query, self._search
        hot = [self._measured(cache) for cache in caches if cache.index.ids]
        if not hot:
            return []
        opened = unfolded(hot, query, self._vector, self._profile, search.may_open) if search.unfold else []
        view = SearchView(hot + opened)
        visible = search.visible(view, self._now, with_ended=query.intent.asks_earlier) & ~search.in_window(
            view
        )
        scores = relevance(view, query, visible, self._profile)
        if search.reach:
            spread(view, scores, search.reach, visible)
        if query.intent.about:
            rows = overview(view, query, visible, search.thread_id, search.k)
            selection.promote(view, scores, rows, query)
        contenders = selection.pool(view, scores, visible, search.k, query)
        hits = selection.merged(contenders, self._scored)
        # "Before" may only seem to ask about the past, so a model is told of changes all the same.
        if hits and not search.as_of and (search.for_model or not query.intent.asks_earlier):
            may_lead = (search.for_model or not query.is_exact) and not query.intent.asks_earlier
            least = later.REMOTE if search.for_model else later.LIKELY
            found = self._later(hot, view, [hit.record for hit in hits[: search.k]], least)
            hits = selection.with_later(hits, found, self._scored, search, may_lead=may_lead)
        return selection.first_places(hits, contenders, search.k)

    def later_in(self, cache: OwnerCache, statements: Sequence[Record]) -> dict[str, list[later.Later]]:
        hot = [self._measured(cache)]
        return self._later(hot, SearchView(hot), statements, later.SURE)

    def _measured(self, cache: OwnerCache) -> Part:
        return Part.measure(cache, cache.index, self._query, self._vector, self._profile)

    def _later(
        self, hot: list[Part], view: SearchView, records: Sequence[Record], least: float
    ) -> dict[str, list[later.Later]]:
        """Find the later statements of the records in view, opening the summaries that may hide some."""
        placed = {
            row: each
            for each in records
            if later.may_go_stale(each) and (row := view.row_of(each.id)) is not None
        }
        if placed and self._search.unfold and any(part.index.top_level for part in hot):
            best = list(placed)[: _STATEMENTS_UNFOLDED if self._query.text else None]
            subject = Query.of_terms([placed[row].text for row in best])
            centre = unit(view.vectors(np.array(best)).mean(axis=0))
            anew = [Part.measure(part.cache, part.index, subject, centre, self._profile) for part in hot]
            opened = unfolded(anew, subject, centre, self._profile, self._search.may_open)
            view = view.including(
                opened,
                lambda part: replace(
                    Part.measure(part.cache, part.index, self._query, self._vector, self._profile),
                    replaces=part.replaces,
                ),
            )
        return later.later_statements(
            view, placed, self._search.visible(view, self._now), self._profile, least
        )

    def _scored(self, contender: Contender) -> Hit:
        record, engine = contender.record, self._engine
        uses = engine.usage.count(record)
        parts = engine.weights.parts(record, contender.relevance, uses, self._search.as_of or self._now)
        if self._mode != "neutral" and (shift := affect.shift(self._mode, record)):
            parts["affect"] = shift
        if contender.repetition:
            parts["repetition"] = -sum(parts.values()) * contender.repetition
        return Hit(record, sum(parts.values()), parts)


def _still_bears(
    engine: Engine, record: Record, query: Query, vector: Vector, as_of: datetime | None
) -> bool:
    """Tell whether a partly outdated record matches without that part, since it is indexed whole."""
    if (rest := text_at(record, as_of)) == record.text:
        return True
    if not set(terms(rest)).isdisjoint(form for forms in query.terms for form in forms):
        return True
    cosines = np.array(engine.embedder.documents([rest or "."])) @ vector
    return bool(engine.repository.embedder_profile.similarity(cosines)[0] >= _REST_FLOOR)
