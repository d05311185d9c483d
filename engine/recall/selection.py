"""From the relevance of every row to the few hits that are worth a place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Hit, Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.engine.recall.query import MOST_TERMS
from langgraph_souvenir.engine.recall.view import SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index.postings import Rows
from langgraph_souvenir.stores.index.traits import is_excerpt

_REPEAT = 0.75  # the share of its score that a repeat keeps; the next keeps that share of it
_ALIKE = 0.82  # cosine from which one memory only repeats another
_POOL = 1.5  # times k
_ROUNDS, _RESERVE = 4, 2_000  # how often repeats are replaced, and from how many of the best rows
_LEAST_SPREAD, _MOST_SPREAD = 1.5, 6.0


@dataclass(slots=True)
class Contender:
    record: Record
    relevance: float  # 0 to 1 within the pool
    repetition: float  # the share of its score that it loses for repeating another


def pool(view: SearchView, scores: Vector, k: int) -> list[Contender]:
    """The most relevant rows. Those that repeat a better one come beside the rest, not in their place."""
    distinct, repeats = _sifted(view, scores, round(_POOL * k) + 2)
    chosen = distinct + repeats
    if not chosen:
        return []
    # On raw scores recency would drown relevance, so the pool is stretched from 0 to 1.
    values = scores[chosen].tolist()
    best = max(values)
    spread = min(max(best - min(values), _LEAST_SPREAD), _MOST_SPREAD)
    return [
        Contender(
            record,
            max(0.0, 1 - (best - values[n]) / spread),
            1 - _REPEAT ** max(0, n + 1 - len(distinct)),
        )
        for n, record in enumerate(view.records(chosen))
        if record is not None
    ]


def _sifted(view: SearchView, scores: Vector, size: int) -> tuple[list[int], list[int]]:
    """The best rows that each say something new, and the best of those that repeat them."""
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
    """For each pair of rows, whether the second holds a term of the query that the first lacks."""
    places = np.zeros(view.size, np.uint16)  # from 1, and 0 for every other row
    places[rows] = np.arange(1, len(rows) + 1)
    holds = np.zeros((MOST_TERMS, len(rows) + 1), bool)
    holds[view.matches.terms, places[view.matches.rows]] = True
    return ~holds[:, 1:].T @ holds[:, 1:]


def shown(hits: list[Hit], k: int, max_tokens: int, as_of: datetime | None) -> list[Hit]:
    """The best hits within the budget, with one place for a record and those it came from."""
    places: list[Hit] = []
    said: set[tuple[str | None, str]] = set()
    for hit in _merged(sorted(hits, key=lambda hit: (-hit.score, hit.record.id))):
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
    """A fact and its evidence take the better score of the two, and the more telling words."""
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
    """True when the fact is a mere excerpt. One that concludes, dates a plan or marks a change is not."""
    tells_change = fact.category == "plan" or any(link.type == "supersedes" for link in fact.links)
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
