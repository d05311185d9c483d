"""From the relevance of every row to the few hits that are worth a place."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.extraction.actions import successful_call
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import KEY_LENGTH, Hit, Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.recall.later import LIKELY, POSSIBLE, SURE, Later
from langgraph_souvenir.engine.recall.options import Search
from langgraph_souvenir.engine.recall.query import MOST_TERMS, Query
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import call_tag
from langgraph_souvenir.stores.index.postings import Rows
from langgraph_souvenir.stores.index.traits import is_excerpt

_REPEAT = 0.75  # the share of its score that a repeat keeps; the next keeps that share of it
_ALIKE = 0.82  # cosine from which one memory only repeats another
_SPARE = 2  # rows in the pool beyond k: in a larger one, recency outvotes relevance too often
_ROUNDS, _RESERVE = 4, 2_000  # how often repeats are replaced, and from how many of the best rows
_LEAST_SPREAD, _MOST_SPREAD = 1.5, 7.0
_REPLIES = 0.1  # times k
_PROMOTED_BEHIND = 0.3
_ECHO_CHARACTERS, _ECHO_TERMS = 200, 5
_STEP = 0.001  # how far an update is lifted above what it updates
_NEWCOMERS, _NEWCOMERS_FOR_MODEL = 0.2, 0.4  # times k
_GUESSED_FOR = 2
_BEST_HITS = 3  # for a model, these also bring their doubtful updates


@dataclass(slots=True)
class Contender:
    record: Record
    relevance: float  # 0 to 1 within the pool
    repetition: float = 0.0  # the share of its score that it loses for repeating another
    is_reply: bool = False  # it answers one of the best of the user's messages


def promote(view: SearchView, scores: Vector, rows: list[int], query: Query) -> None:
    """Raise an overview's rows to just under the best matches. Without a subject, they stand alone."""
    if not rows:
        return
    if not query.intent.subject:
        scores[:] = -np.inf
    matches = scores[_best(scores, _BEST_HITS)]
    levels = (matches[-1] if len(matches) else 0.0) - _PROMOTED_BEHIND - 0.05 * np.arange(len(rows))
    scores[rows] = np.maximum(scores[rows], levels)


def pool(view: SearchView, scores: Vector, visible: Mask, k: int, query: Query) -> list[Contender]:
    """Choose the most relevant messages, each by one record.

    Those that repeat a better one come beside the rest, not in their place.
    """
    first = view.columns["first"]
    of_leaders = np.where(scores == view.best_by_message(scores, least=-np.inf)[first], scores, -np.inf)
    distinct, repeats = _sifted(view, of_leaders, k + _SPARE)
    if not distinct:
        return []
    replies = _replies(view, of_leaders, distinct, round(_REPLIES * k))
    rows = list(dict.fromkeys([*distinct, *repeats, *replies]))
    # On raw scores recency would drown relevance, so the pool is stretched from 0 to 1.
    values = scores[rows].tolist()
    best = max(values)
    spread = min(max(best - min(values[: len(distinct)]), _LEAST_SPREAD), _MOST_SPREAD)
    losses = {row: 1 - _REPEAT ** (n + 1) for n, row in enumerate(repeats)}
    found = [
        Contender(record, max(0.0, 1 - (best - value) / spread), losses.get(row, 0.0), row in replies)
        for row, value, record in zip(rows, values, _representatives(view, rows, visible), strict=True)
        if record
    ]
    return found if query.intent.asks_assistant else _without_echoes(found)


def _representatives(view: SearchView, rows: list[int], visible: Mask) -> list[Record | None]:
    """Choose the record that shows each row's message: its one fact, if that says as much, else its words."""
    first, is_chosen = view.columns["first"], np.zeros(view.size, bool)
    is_chosen[first[rows]] = True
    fact_rows = (view.has(traits.FACT) & is_chosen[first] & visible).nonzero()[0].tolist()
    records = dict(zip([*rows, *fact_rows], view.records([*rows, *fact_rows]), strict=True))
    facts = defaultdict(list)
    for fact in filter(None, map(records.get, fact_rows)):
        facts[fact.sources[-1:]].append(fact)

    def representative(record: Record) -> Record:
        episode = record
        if record.kind == "semantic" and is_excerpt(record) and record.sources:
            row = view.row_of(record.sources[-1])
            episode = (view.records([row])[0] if row is not None and visible[row] else None) or record
        own = facts.get((episode.id,), [])
        if len(own) == 1 and not _evidence_says_more(own[0], episode):
            return own[0]
        return record if episode.outdated else _newest_run(view, episode, visible)

    return [record and representative(record) for record in map(records.get, rows)]


def _replies(view: SearchView, scores: Vector, rows: list[int], count: int) -> list[int]:
    """Return the best piece of the assistant's answer to each of the best of the user's messages."""
    found, by_user = [], view.has(traits.BY_USER)
    for request in [row for row in rows if by_user[row]][:count]:
        pieces = (view.columns["first"] == view.after[request]) & view.has(traits.BY_ASSISTANT)
        found += (pieces & (scores > -np.inf) & ~view.has(traits.SLIGHT)).nonzero()[0][:1].tolist()
    return found


def _newest_run(view: SearchView, record: Record, visible: Mask) -> Record:
    """Return the newest successful run of the same tool call: the result of an earlier one is stale."""
    if record.category != "action" or not (call := successful_call(record.text)):
        return record
    runs = (view.holding(call_tag(call)) & visible).nonzero()[0]
    newest = runs[np.lexsort((view.columns["position"][runs], view.columns["said"][runs]))[-1:]]
    return next(filter(None, view.records(newest.tolist())), record)


def _without_echoes(contenders: list[Contender]) -> list[Contender]:
    """Drop the short replies that only say back what the user had just told the assistant."""
    told = {
        (c.record.thread_id, c.record.position): c.record.text
        for c in contenders
        if c.record.origin == "user"
    }

    def is_echo(reply: Record) -> bool:
        statement = told.get((reply.thread_id, reply.position - 1), "?")
        if reply.origin != "agent" or "?" in statement or len(reply.text) > _ECHO_CHARACTERS:
            return False
        added = set(terms(reply.text)).difference(terms(statement))
        return len(added) <= _ECHO_TERMS and all(map(str.isalpha, added))

    return [each for each in contenders if not is_echo(each.record)]


def merged(contenders: list[Contender], scored: Callable[[Contender], Hit]) -> list[Hit]:
    """Score the contenders, best first, with one place for a record and those that it came from."""
    return list(_merged(sorted(map(scored, contenders), key=lambda hit: (-hit.score, hit.record.id))))


def first_places(hits: list[Hit], contenders: list[Contender], k: int) -> list[Hit]:
    """Move to the front the `k` best hits, with the answers to the best requests and the later statements.

    These two push out the least relevant of the others.
    """
    replies = {each.record.id for each in contenders if each.is_reply}
    if not replies and not any("later" in hit.parts for hit in hits):
        return hits
    relevance = {each.record.id: each.relevance for each in contenders}
    own_rank = [hit for hit in hits if "later" not in hit.parts or hit.record.id in relevance][:k]
    wanted = {hit.record.id for hit in own_rank} | replies | {h.record.id for h in hits if "later" in h.parts}
    chosen = [hit for hit in hits if hit.record.id in wanted]
    by_worth = sorted(
        chosen[1:],
        key=lambda h: ("later" in h.parts or h.record.id in replies, relevance.get(h.record.id, 1.0)),
    )
    dropped = {hit.record.id for hit in by_worth[: max(0, len(chosen) - k)]}
    return sorted(hits, key=lambda hit: hit.record.id not in wanted or hit.record.id in dropped)


def with_later(
    hits: list[Hit],
    found: Mapping[str, list[Later]],
    scored: Callable[[Contender], Hit],
    search: Search,
    *,
    may_lead: bool,
) -> list[Hit]:
    """Lift each hit's later statements just above it. Without `may_lead`, the best hit stays first.

    A statement that is no hit by itself takes a place from one, so only a few are let in.
    """
    if not found:
        return hits
    k = search.k
    ranked = {_message(hit.record): hit for hit in reversed(hits[:k])}
    room = max(1, round(k * (_NEWCOMERS_FOR_MODEL if search.for_model else _NEWCOMERS)))
    newcomers: list[str] = []
    for rank, message in enumerate(list(reversed(ranked))):
        hit = ranked[message]
        with_doubtful = search.for_model and rank < _BEST_HITS
        updates = _worth_lifting(found.get(hit.record.id, []), ranked, with_doubtful=with_doubtful)
        for number, record in enumerate(reversed(updates), 1):
            if (update := ranked.get(key := _message(record))) is None and len(newcomers) < room:
                update = scored(Contender(record, 0.0))
                newcomers.append(key)
            if update is not None:
                score = hit.score + _STEP * number
                ranked[key] = _lifted(update, score if may_lead else min(score, hits[0].score - _STEP))
    # A remote guess is shown to a model, but leads nothing: when it is wrong, it costs only a line.
    guesses = (
        each for hit in hits[:_GUESSED_FOR] if search.for_model for each in found.get(hit.record.id, [])
    )
    for each in sorted(guesses, key=lambda each: -each.lead):
        if (key := _message(each.record)) not in ranked and len(newcomers) < room:
            ranked[key] = _lifted(scored(Contender(each.record, 0.0)), 0.0)
            newcomers.append(key)
    spare = [hit for hit in hits[k:] if _message(hit.record) not in ranked]
    return sorted(ranked.values(), key=lambda hit: -hit.score) + spare


def _worth_lifting(later: list[Later], ranked: Container[str], *, with_doubtful: bool) -> list[Record]:
    """Choose the likely updates. The doubtful are the best of the rest, and changes that are hits anyway."""
    best = max(later, key=lambda each: each.lead, default=None)

    def is_worth_it(each: Later) -> bool:
        is_best = each is best and each.lead >= POSSIBLE
        is_doubtful = is_best or (each.tells_change and _message(each.record) in ranked)
        return each.lead >= (LIKELY if each.tells_change else SURE) or (with_doubtful and is_doubtful)

    return [each.record for each in later if is_worth_it(each)]


def _message(record: Record) -> str:
    """Name the message that a record is a piece or an excerpt of."""
    sources = record.sources if record.kind == "semantic" and is_excerpt(record) else ()
    return (sources[-1] if sources else record.id)[:KEY_LENGTH]


def _lifted(hit: Hit, score: float) -> Hit:
    lift = max(0.0, score - hit.score)
    return Hit(hit.record, hit.score + lift, {**hit.parts, "later": hit.parts.get("later", 0.0) + lift})


def _sifted(view: SearchView, scores: Vector, size: int) -> tuple[list[int], list[int]]:
    """Return the best rows that each say something new, and the best of those that repeat them."""
    shapes = view.columns["shape"]
    repeats: list[int] = []
    reserve: Rows | None = None
    left = scores  # of the reserve, once there is one
    for _ in range(_ROUNDS):
        rows = _best(scores, size) if reserve is None else reserve[_best(left, size)]
        vectors, shape = view.vectors(rows), shapes[rows]
        alike = (vectors.dot(vectors.T) > _ALIKE) | (shape == shape[:, None])
        if np.count_nonzero(alike) <= len(rows):  # each is like itself
            return rows.tolist(), repeats[:size]
        rank = np.arange(len(rows))
        alike &= (rank > rank[:, None]) & ~_adds_a_term(view, rows)
        is_repeat = alike.any(axis=0)
        repeats += rows[is_repeat].tolist()
        if np.count_nonzero(is_repeat) < size / 4:
            break
        # One thing fills the pool: set aside all that repeats it, and look again.
        leader = alike.sum(axis=1).argmax()
        if reserve is None:
            reserve = np.union1d(rows, _best(scores, _RESERVE))
            left, reserved = scores[reserve], view.vectors(reserve)
        left[(reserved @ vectors[leader] > _ALIKE) | (shapes[reserve] == shape[leader])] = -np.inf
        left[reserve.searchsorted(rows)] = np.where(is_repeat, -np.inf, scores[rows])
    return rows[~is_repeat].tolist(), repeats[:size]


def _adds_a_term(view: SearchView, rows: Rows) -> NDArray[np.bool_]:
    """Tell, for each pair of rows, whether the second holds a term of the query that the first lacks."""
    places = np.zeros(view.size, np.uint16)  # from 1, and 0 for every other row
    places[rows] = np.arange(1, len(rows) + 1)
    holds = np.zeros((MOST_TERMS, len(rows) + 1), bool)
    holds[view.matches.terms, places[view.matches.rows]] = True
    return ~holds[:, 1:].T @ holds[:, 1:]


def within_budget(hits: list[Hit], k: int, max_tokens: int, as_of: datetime | None) -> list[Hit]:
    """Take the first `k` hits that fit the budget, without their outdated sentences."""
    places: list[Hit] = []
    said: set[tuple[str | None, str]] = set()
    for hit in hits:
        record = hit.record
        text = text_at(record, as_of) if record.outdated else record.text
        cost = tokens(text)
        if not places and cost > max_tokens:
            text = shortened(text, max(5, len(text) * max_tokens // cost - 4))
            cost = tokens(text)
        if not text or (record.speaker, text) in said or cost > max_tokens:
            continue
        said.add((record.speaker, text))
        max_tokens -= cost
        places.append(hit if text == record.text else replace(hit, record=replace(record, text=text)))
        if len(places) == k:
            break
    return places


def _merged(hits: list[Hit]) -> Iterator[Hit]:
    """Merge each fact with its evidence: keep the better score, and the words that say more."""
    records = {hit.record.id: hit.record for hit in hits}
    stands_for: dict[str, Record] = {}
    for record in records.values():
        evidence = [records[source] for source in record.sources if source in records] if record.links else []
        if not evidence:
            continue
        if record.level or _evidence_says_more(record, evidence[0]):
            stands_for[record.id] = evidence[0]
        else:
            stands_for |= {
                source.id: record for source in evidence if not _evidence_says_more(record, source)
            }
    taken = set()
    for hit in hits:
        record = stands_for.get(hit.record.id, hit.record)
        if record.id not in taken:
            taken.add(record.id)
            yield hit if record is hit.record else replace(hit, record=record)


def _evidence_says_more(fact: Record, episode: Record) -> bool:
    """Tell whether a fact is a mere excerpt of its episode. One that concludes or marks a change is not."""
    tells_change = any(link.type == "supersedes" for link in fact.links)
    if not is_excerpt(fact) or tells_change or episode.outdated:
        return False
    kept, said = set(fact.text.lower().split()), episode.text.lower().split()
    return sum(word not in kept for word in said) > max(1, len(said) / 8)


def _best(scores: Vector, count: int) -> Rows:
    rows = (scores > -np.inf).nonzero()[0]  # first, since partitioning is slow on many equal values
    if len(rows) > count:
        rows = rows[scores[rows].argpartition(-count)[-count:]]
    rows.sort()
    return rows[(-scores[rows]).argsort(kind="stable")]
