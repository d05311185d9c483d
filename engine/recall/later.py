"""Finding what the user said later on the subject of a statement, so that nothing stale is shown alone.

The search starts from the old statement, not from the query: an update is much like what it updates.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.core.text.values import value_forms
from langgraph_souvenir.engine.recall.keywords import idf
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import form_tag
from langgraph_souvenir.stores.index.postings import Rows, hashed

# How far an update stands out from the statement's other neighbours, in log-odds
SURE, LIKELY, POSSIBLE, REMOTE = 5.5, 4.0, 0.0, -4.0
_NEIGHBOURS, _LOWEST_BAR = 5, 7.5  # the fifth best sets the bar
# What speaks for an update. Fitted on model-written changes and on BEAM's, then rounded.
_SIMILARITY, _SHARED_WORDS, _NEAR_QUERY, _LENGTH = 14.0, 7.0, 6.0, 2.5
_WORD_OF_CHANGE, _BARE_CHANGE, _ANOTHER_NAME, _NO_NUMBER = 1.5, 6.5, 1.5, -0.7
# What speaks against one, even if it is the best there is
_OTHER_SUBJECT, _FAR_APART, _NO_WORD_OF_CHANGE, _GOES_ON = -8.0, -14.0, -1.5, -5.5
_SAME_SUBJECT, _NEAR_ENOUGH = 0.5, 0.35
_BETTER_FIT, _MUCH_NEARER = -15.0, 0.35
_COMMON = 25  # a term in over one row in so many, and so many more, tells nothing
_PER_STATEMENT, _RUNNER_UP = 3, 4.0  # a thing may change twice; the second is at most this far behind
_MOST_TERMS, _USUAL_LENGTH, _FULL_LENGTH, _SHORT_REPLY = 24, 9, 12, 300


class Later(NamedTuple):
    record: Record
    lead: float
    tells_change: bool


def may_go_stale(record: Record) -> bool:
    """Tell whether this states something that the user could update: not a tool's run, nor a long reply."""
    if record.kind == "episodic" and record.origin != "user":
        return record.origin == "agent" and len(record.text) <= _SHORT_REPLY
    return not record.level and record.category != "lesson" and not record.valid_until


def later_statements(
    view: SearchView, statements: Mapping[int, Record], visible: Mask, profile: Profile, least: float
) -> dict[str, list[Later]]:
    """Map the id of each statement, given by its row, to later ones that lead by `least`, newest first."""
    old, is_candidate = np.array(list(statements), np.intp), _candidates(view, visible)
    if not len(old) or not is_candidate.any():
        return {}
    similarity, shared = profile.similarity(view.cosines(old)), _shared_words(view, statements.values())
    own_worth = _NEAR_QUERY * view.similarity + view.derived("update", lambda: _prior(view))
    odds = _SIMILARITY * similarity + _SHARED_WORDS * shared + np.where(is_candidate, own_worth, -np.inf)
    odds[view.columns["key"][old][:, None] == view.columns["key"]] = -np.inf
    bar = np.full(len(old), _LOWEST_BAR, np.float32)
    if view.size > _NEIGHBOURS:
        np.maximum(bar, np.partition(odds, -_NEIGHBOURS)[:, -_NEIGHBOURS], out=bar)

    # Few pairs come near, so the finer points are weighed for those alone.
    most_added = view.derived("adjustments", lambda: _most_added(view))
    numbers, new = np.divmod(np.flatnonzero(odds + most_added >= (bar + least)[:, None]), view.size)
    if not len(new):
        return {}
    is_possible = _may_update(view, old[numbers], new)
    numbers, new = numbers[is_possible], new[is_possible]
    if not len(new):
        return {}
    pair = numbers, new
    leads = odds[pair] - bar[numbers] + _adjustments(view, old[numbers], new, similarity[pair], shared[pair])
    kept = (leads >= least).nonzero()[0]
    kept = kept[(-leads[kept]).argsort()[: _PER_STATEMENT * len(old)]]
    if not len(kept):
        return {}
    leads[kept] += _fit(view, new[kept], similarity[pair][kept], is_candidate, profile)
    found = defaultdict(list)
    rows = new[kept].tolist()
    for number, row, record, lead in zip(
        numbers[kept].tolist(), rows, view.records(rows), leads[kept].tolist(), strict=True
    ):
        if record and lead >= least:
            found[statements[old[number]].id].append(
                Later(record, lead, bool(view.has(traits.TELLS_CHANGE)[row]))
            )
    return {statement: _best(later) for statement, later in found.items()}


def _prior(view: SearchView) -> Vector:
    """Say how much each row looks like an update. A short one seldom is, unless it tells of a change."""
    tells_change = view.has(traits.TELLS_CHANGE)
    length = np.log1p(view.columns["length"].clip(tells_change * _USUAL_LENGTH, _FULL_LENGTH))
    return (_LENGTH * length + _WORD_OF_CHANGE * tells_change).astype(np.float32)  # type: ignore[no-any-return]


def _candidates(view: SearchView, visible: Mask) -> Mask:
    """Mark the user's statements and the facts. An excerpt counts only once its message is archived."""
    facts = visible & view.has(traits.FACT) & ~view.has(traits.LESSON)
    said = visible & view.has(traits.BY_USER) & view.has(traits.EPISODE)
    said &= ~view.has(traits.MERE_QUESTION | traits.SLIGHT)
    return said | (facts & ~said[view.columns["first"]])


def _shared_words(view: SearchView, statements: Iterable[Record]) -> Vector:
    """For each statement and each row, say how much of the statement's rarer terms it holds, from 0 to 1."""
    wanted = list(map(_hashed_terms, statements))
    owners = np.arange(len(wanted)).repeat(list(map(len, wanted)))
    held, holders = view.holders(np.concatenate(wanted), _COMMON + view.size // _COMMON)
    is_excerpt = view.has(traits.FACT) & ~view.is_first
    counts = np.bincount(held[~is_excerpt[holders]], minlength=len(owners))
    rarity = (np.log1p((view.size + 20.5 - counts) / (counts + 0.5)) / idf(2, view.size)) ** 2
    shared = np.bincount(owners[held] * view.size + holders, rarity[held], len(wanted) * view.size)
    return np.tanh(shared.reshape(len(wanted), view.size).astype(np.float32) / 1.5)  # type: ignore[no-any-return]


@cached(LRUCache(4_096), key=lambda record: (record.id, len(record.text)), lock=Lock())
def _hashed_terms(record: Record) -> NDArray[np.int64]:
    """Hash a record's terms and value forms. The cache holds no words, so erasure need not reach it."""
    own = list(dict.fromkeys(terms(record.text)))[:_MOST_TERMS]
    return hashed([*own, *map(form_tag, value_forms(record.text))])


def _may_update(view: SearchView, old: Rows, new: Rows) -> Mask:
    """Mark the pairs of which the second came later, from the same person."""
    time, place, user, speaker = (view.columns[name] for name in ("last_said", "position", "user", "speaker"))
    is_later = (time[new] > time[old]) | ((time[new] == time[old]) & (place[new] > place[old]))
    is_named = view.has(traits.BY_USER) & ~view.spoken_by(None)
    same_voice = (speaker[new] == speaker[old]) | ~(is_named[old] & is_named[new])
    return is_later & (user[new] == user[old]) & same_voice  # type: ignore[no-any-return]


def _adjustments(view: SearchView, old: Rows, new: Rows, similarity: Vector, shared: Vector) -> Vector:
    """Weigh what else speaks for or against each pair being a statement and its update."""
    number, relative, names = map(view.has, (traits.NUMBER, traits.OF_RELATIVE, traits.NAMES))
    # A new home or job was compared with the old one when it was stored.
    in_profile = view.derived("profile", lambda: view.of_message(view.has(traits.PROFILE)))
    other_subject = (relative[new] & ~relative[old]) | (
        in_profile[new] & (in_profile[old] | (similarity < _SAME_SUBJECT))
    )
    goes_on = (view.columns["thread"][old] == view.columns["thread"][new]) & ~(number[old] & number[new])
    tells_change = view.has(traits.TELLS_CHANGE)[new]
    is_bare = view.has(traits.BARE_CHANGE)[new] & ~in_profile[new]
    # A bare change does not name its subject, so its distance says less.
    distance = np.maximum(0, 1 - (similarity + _SAME_SUBJECT * shared) / _NEAR_ENOUGH) / (1 + 1.5 * is_bare)
    return (  # type: ignore[no-any-return]
        np.where(
            tells_change, _ANOTHER_NAME * (names[old] & names[new]), _NO_WORD_OF_CHANGE + _GOES_ON * goes_on
        )
        + _BARE_CHANGE * is_bare
        + _NO_NUMBER * (number[old] & ~number[new])
        + _OTHER_SUBJECT * (other_subject & (shared < _SAME_SUBJECT))
        + _FAR_APART * distance
    )


def _most_added(view: SearchView) -> Vector:
    """Return the most that `_adjustments` can add for each row."""
    usual = np.where(view.has(traits.TELLS_CHANGE), _ANOTHER_NAME, _NO_WORD_OF_CHANGE)
    return (usual + _BARE_CHANGE * view.has(traits.BARE_CHANGE)).astype(np.float32)  # type: ignore[no-any-return]


def _fit(view: SearchView, new: Rows, similarity: Vector, is_candidate: Mask, profile: Profile) -> Vector:
    """Count against an update that is nearer to some other earlier statement: it is likelier that one's."""
    place, key = view.columns["position"], view.columns["key"]
    is_earlier = is_candidate & (place < place[new][:, None]) & (key != key[new][:, None])
    nearest = np.where(is_earlier, profile.similarity(view.cosines(new)), 0).max(axis=1)
    return _BETTER_FIT * np.clip(nearest - similarity, 0, _MUCH_NEARER)  # type: ignore[no-any-return]


def _best(later: list[Later]) -> list[Later]:
    """Keep the likeliest updates of one statement, newest first."""
    later.sort(key=lambda each: -each.lead)
    near = [each for each in later[:_PER_STATEMENT] if each.lead >= later[0].lead - _RUNNER_UP]
    return sorted(near, key=lambda each: (each.record.last_said_at, each.record.position), reverse=True)
