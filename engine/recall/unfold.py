"""Opening the summaries that are most likely to hide an answer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from langgraph_souvenir.core.compaction.summaries import SPEAKER_TAG
from langgraph_souvenir.engine.recall.features import nearness_to_periods
from langgraph_souvenir.engine.recall.query import Query, is_identifier
from langgraph_souvenir.engine.recall.view import Mask, Part
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import Index, key_tag
from langgraph_souvenir.stores.index.postings import Rows

_CHAINS, _BRANCHES = 24, 10  # summaries opened at the lowest level, and at each one above
_SIMILARITY, _WORDS, _EXACT, _SPEAKER, _DATE = 9.0, 5.0, 6.0, 2.4, 4.3
# "What did we talk about in May?" is better answered by summaries than by a few of their turns.
_OVERVIEW = re.compile(
    r"(?i)\b(?:recap|summari[sz]e|r[ée]sume[rz]?|r[ée]capitule[rz]?)\b.*\b(?:we|our|nous|nos|notre)\b"
    r"|\bwhat (?:did|have) we (?:talk(?:ed)? about|discuss(?:ed)?)|\bde quoi (?:a-t-on|avons-nous|on a) parl"
)
_FEW_TERMS = 4
Filter = Callable[[Index], Mask]  # marks the summaries of an index that may be opened


def unfolded(hot: list[Part], query: Query, vector: Vector, profile: Profile, may_open: Filter) -> list[Part]:
    """Open the best summaries of each level, from the highest down, and return their sources.

    A summary competes only with those of its level, since a higher one holds nearly every word.
    """
    opened: list[Part] = []
    waiting = [part for part in hot if part.index.top_level]
    if not waiting:
        return opened
    lowest = 2 if len(query.terms) <= _FEW_TERMS and _OVERVIEW.search(query.text) else 1
    for level in range(max(part.index.top_level for part in waiting), lowest - 1, -1):
        best = _best([part for part in waiting if part.index.top_level >= level], level, query, may_open)
        for cache in dict.fromkeys(part.cache for part, _ in best):
            summaries = cache.get(summary for part, summary in best if part.cache is cache)
            for summary, chain in zip(summaries.values(), cache.chains(list(summaries)), strict=True):
                if chain.ids:
                    part = Part.measure(cache, chain, query, vector, profile)
                    is_whole = len(chain.ids) == len(summary.sources)  # retention may have taken some
                    opened.append(replace(part, replaces=summary.id) if is_whole else part)
                    waiting.append(opened[-1])
    return opened


def _best(parts: Sequence[Part], level: int, query: Query, may_open: Filter) -> list[tuple[Part, str]]:
    if not parts:
        return []
    each = [part.index.columns for part in parts]
    columns = {
        name: np.concatenate([c[name] for c in each]) for name in ("level", "traits", "said", "last_said")
    }
    is_alive = columns["traits"] & traits.SUMMARY > 0
    is_allowed = np.concatenate([may_open(part.index) for part in parts])
    rows = np.flatnonzero(is_alive & is_allowed & (columns["level"] == level))
    width = _CHAINS if level == 1 else _BRANCHES
    if len(rows) > width:
        promise = _SIMILARITY * np.concatenate([part.similarity for part in parts])[rows]
        promise += _from_key_terms(parts, rows, query)
        promise += _DATE * nearness_to_periods(columns["said"][rows], columns["last_said"][rows], query)
        rows = rows[np.argsort(-promise, kind="stable")[:width]]
    starts = np.cumsum([0, *(len(part.similarity) for part in parts)])
    homes = starts.searchsorted(rows, side="right") - 1
    return [(parts[n], parts[n].index.ids[row]) for n, row in zip(homes, rows - starts[homes], strict=True)]


def _from_key_terms(parts: Sequence[Part], rows: Rows, query: Query) -> Vector:
    """Score each summary by the query's words and speakers under it. Rarer ones count more."""
    wanted = [*query.terms, tuple(SPEAKER_TAG + name for name in query.speakers)]
    tags = [list(map(key_tag, forms)) for forms in wanted]
    holds, start = np.zeros((len(wanted), sum(len(part.similarity) for part in parts)), np.float32), 0
    for part in parts:
        found = part.index.postings.match(tags)
        holds[found.terms, found.rows + start] = 1
        start += len(part.similarity)
    holds = holds[:, rows]
    rarity = np.log1p((len(rows) + 1) / (holds[:-1].sum(axis=1) + 1))
    exact = np.array([is_identifier(forms[0]) for forms in query.terms], np.float32)
    worth = _WORDS * rarity / (rarity.sum() or 1) + _EXACT * exact
    return np.append(worth, _SPEAKER).astype(np.float32) @ holds
