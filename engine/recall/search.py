"""Recall: a pool by relevance, then the four-part score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo

import numpy as np

from langgraph_souvenir.core import affect
from langgraph_souvenir.core.limits import check_count
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Hit, Owner, Record, Scalar
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.relevance import relevance
from langgraph_souvenir.engine.recall.selection import Contender, pool, shown
from langgraph_souvenir.engine.recall.spread import spread
from langgraph_souvenir.engine.recall.unfold import unfolded
from langgraph_souvenir.engine.recall.view import Part, SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector, unit
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import field_tag, message_hash, name_hash
from langgraph_souvenir.stores.owner_cache import OwnerCache

_TOKENS_PER_HIT = 200
_REST_FLOOR = 0.3


@dataclass(slots=True, kw_only=True)
class Search:
    k: int = 8
    max_tokens: int = 8 * _TOKENS_PER_HIT
    as_of: datetime | None = None
    unfold: bool = True
    reach: float = 0.0  # how far activation spreads along links
    track: bool = True
    scope: str | None = None
    where: Mapping[str, Scalar] = field(default_factory=dict)
    timezone: tzinfo | None = None  # the user's calendar; by default the clock's
    window: Sequence[
        tuple[str | None, str]
    ] = ()  # the thread and id of each message that the model sees anyway


def recall(engine: Engine, text: str, owners: Sequence[Owner], search: Search) -> list[Hit]:
    if is_small_talk(text):
        return []
    now = engine.now().astimezone(search.timezone) if search.timezone else engine.now()
    if (speakers := engine.repository.speakers(owners)) is None:
        return []
    query = Query.read(engine.redactor.redact(text), speakers, search.as_of or now)
    vector = engine.embedder.query(query.text)
    if query.question:
        vector = unit(vector + engine.embedder.query(query.question))
    mode = affect_state_of(engine, owners).mode if engine.affect else "neutral"
    if mode != "neutral":
        search = replace(search, reach=affect.reach(mode))
    with engine.repository.searchable(owners, vector) as caches:
        contenders = _contenders(engine, caches, query, vector, search)
    hits = [
        _scored(engine, each, mode, search.as_of or now)
        for each in contenders
        if not each.record.outdated or _still_bears(engine, each.record, query, vector, search.as_of)
    ]
    hits = shown(hits, search.k, search.max_tokens, search.as_of)
    if search.track:
        engine.usage.note([hit.record for hit in hits], now)
    return hits


def token_budget(k: int, max_tokens: int | None) -> int:
    return _TOKENS_PER_HIT * k if max_tokens is None else check_count("max_tokens", max_tokens, 10_000_000)


def _contenders(
    engine: Engine, caches: list[OwnerCache], query: Query, vector: Vector, search: Search
) -> list[Contender]:
    profile = engine.repository.embedder_profile
    as_of = search.as_of.timestamp() if search.as_of else math.inf
    parts = [Part.measure(cache, cache.index, query, vector, profile) for cache in caches if cache.index.ids]
    if not parts:
        return []
    if search.unfold:
        parts += unfolded(parts, query, vector, profile, as_of)
    view = SearchView(parts)
    columns = view.columns
    visible = columns["traits"] > 0
    if search.as_of:
        known = np.where(columns["traits"] & traits.SUMMARY, columns["last_said"], columns["said"])
        visible &= (known <= as_of) & (as_of < columns["until"])
    else:
        visible &= columns["until"] == math.inf
    visible &= (columns["scope"] == 0) | (columns["scope"] == name_hash(search.scope))
    visible &= columns["expires"] > (search.as_of or engine.now()).timestamp()
    for name, value in search.where.items():
        visible &= view.holding(field_tag(name, value))
    if search.window:
        visible &= ~np.isin(columns["message"], [message_hash(*each) for each in search.window])
    scores = relevance(view, query, visible, by_words_alone=not profile.informative)
    if search.reach:
        spread(view, scores, search.reach, visible)
    return pool(view, scores, search.k)


def _still_bears(
    engine: Engine, record: Record, query: Query, vector: Vector, as_of: datetime | None
) -> bool:
    """A record is indexed whole. If a part is outdated, it may have been found for that part alone."""
    if (rest := text_at(record, as_of)) == record.text:
        return True
    if not set(terms(rest)).isdisjoint(form for forms in query.terms for form in forms):
        return True
    cosines = np.array(engine.embedder.documents([rest or "."])) @ vector
    return bool(engine.repository.embedder_profile.similarity(cosines)[0] >= _REST_FLOOR)


def _scored(engine: Engine, contender: Contender, mode: affect.Mode, now: datetime) -> Hit:
    record = contender.record
    parts = engine.weights.parts(record, contender.relevance, engine.usage.count(record), now)
    if mode != "neutral" and (shift := affect.shift(mode, record)):
        parts["affect"] = shift
    if contender.repetition:
        parts["repetition"] = -sum(parts.values()) * contender.repetition
    return Hit(record, sum(parts.values()), parts)
