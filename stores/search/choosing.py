"""From the relevance of every row to the few hits that are worth a place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Hit, Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.search.postings import Rows
from langgraph_souvenir.stores.search.view import View

_ALIKE = 0.88  # cosine from which one memory only repeats another
_ROUNDS = 4
_LEAST_SPREAD, _MOST_SPREAD = 1.5, 6.0
_SAYS_MORE = 25  # characters by which an episode must exceed its fact to be shown in its place


@dataclass(frozen=True, slots=True)
class Contender:
    record: Record
    relevance: float  # 0 to 1 within the pool
    repeats: bool


def pool(view: View, scores: Vector, size: int) -> list[Contender]:
    """The most relevant rows. Those that repeat a better one come beside the rest, not in their place."""
    repeats: list[int] = []
    distinct = scores.copy()
    for _ in range(_ROUNDS):
        rows = _best(distinct, size)
        if len(rows) < 2:
            break
        vectors = view.vectors(rows)
        alike = np.triu(vectors @ vectors.T > _ALIKE, 1)
        echoes = rows[alike.any(axis=0)]
        repeats += echoes.tolist()
        distinct[echoes] = -np.inf
        if len(echoes) < size / 4:
            rows = rows[distinct[rows] > -np.inf]
            break
        leader = alike.sum(axis=1).argmax()
        distinct[view.cosines(vectors[leader]) > _ALIKE] = -np.inf
        distinct[rows[leader]] = scores[rows[leader]]
    else:
        rows = _best(distinct, size)
    chosen = [*rows.tolist(), *repeats[:size]]
    if not chosen:
        return []
    # On raw scores recency would drown relevance, so the pool is stretched from 0 to 1.
    values = scores[chosen]
    spread = min(max(values.max() - values.min(), _LEAST_SPREAD), _MOST_SPREAD)
    shares = np.maximum(0, 1 - (values.max() - values) / spread).tolist()
    return [
        Contender(record, shares[n], repeats=n >= len(rows))
        for n, record in enumerate(_records(view, chosen))
        if record is not None
    ]


def shown(hits: list[Hit], k: int, max_tokens: int, as_of: datetime | None) -> list[Hit]:
    """The best hits within the budget, with one place for a record and those it came from."""
    places: list[Hit] = []
    said: set[tuple[str | None, str]] = set()
    for hit in _merged(sorted(hits, key=lambda hit: (-hit.score, hit.record.id))):
        record = hit.record
        text = text_at(record, as_of) if record.outdated else record.text
        if not places and tokens(text) > max_tokens:
            text = shortened(text, max(5, len(text) * max_tokens // tokens(text) - 4))
        if not text or (record.speaker, text) in said or tokens(text) > max_tokens:
            continue
        said.add((record.speaker, text))
        max_tokens -= tokens(text)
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
    concluded = fact.kind == "procedural" or fact.origin == "inferred"
    return not concluded and not episode.outdated and len(episode.text) > len(fact.text) + _SAYS_MORE


def _best(scores: Vector, count: int) -> Rows:
    rows = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    rows = rows[scores[rows] > -np.inf]
    return rows[np.argsort(-scores[rows], kind="stable")]


def _records(view: View, rows: list[int]) -> list[Record | None]:
    places = [view.place(row) for row in rows]
    found: dict[str, Record] = {}
    for shelf in {shelf for shelf, _ in places}:
        found |= shelf.get(record_id for home, record_id in places if home is shelf)
    return [found.get(record_id) for _, record_id in places]
