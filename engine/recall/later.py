"""Finding what the user said later on the subject of a statement, so that nothing stale is shown alone.

The search starts from the old statement, not from the query: an update is much like what it updates.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import spellings
from langgraph_souvenir.engine.recall.keywords import idf
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.postings import Rows

# How far an update stands out from the statement's other neighbours, in log-odds
SURE, LIKELY, POSSIBLE, REMOTE = 5.0, 3.0, 0.0, -4.0
_NEIGHBOURS, _LOWEST_BAR = 5, 7.5  # the fifth best sets the bar
# What speaks for an update. Fitted on model-written changes and on BEAM's, then rounded.
_SIMILARITY, _SHARED_WORDS, _NEAR_QUERY, _LENGTH = 14.0, 4.5, 6.0, 2.5
_WORD_OF_CHANGE, _ANOTHER_NAME, _NO_NUMBER = 1.5, 1.5, -0.7
# What speaks against one, even if it is the best there is
_OTHER_SUBJECT, _FAR_APART, _NO_WORD_OF_CHANGE, _GOES_ON = -8.0, -8.0, -3.0, -4.0
_SAME_SUBJECT, _NEAR_ENOUGH = 0.5, 0.35
_PER_STATEMENT, _RUNNER_UP = 3, 5.0  # a thing may change twice; the second is at most this far behind
_MOST_TERMS, _FULL_LENGTH, _SHORT_REPLY = 24, 12, 300


class Later(NamedTuple):
    record: Record
    lead: float


@dataclass(frozen=True, slots=True)
class _Pairs:
    """Old statements down, and candidates across."""

    view: SearchView
    old: Rows
    new: Rows

    def of(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return values[self.old][:, None], values[self.new]

    def same(self, column: str) -> Mask:
        return np.equal(*self.of(self.view.columns[column]))  # type: ignore[no-any-return]

    def having(self, trait: int) -> tuple[Mask, Mask]:
        return self.of(self.view.has(trait))


def may_go_stale(record: Record) -> bool:
    """Tell whether this states something that the user could update: not a tool's run, nor a long reply."""
    if record.kind == "episodic" and record.origin != "user":
        return record.origin == "agent" and len(record.text) <= _SHORT_REPLY
    return not record.level and record.category != "lesson" and not record.valid_until


def later_statements(
    view: SearchView, statements: Mapping[int, Record], visible: Mask, profile: Profile
) -> dict[str, list[Later]]:
    """Map the id of each statement, given by its row, to the later ones on its subject, newest first."""
    pairs = _Pairs(view, np.array(list(statements), np.intp), _candidates(view, visible))
    if not len(pairs.new) or not len(pairs.old):
        return {}
    leads = _leads(pairs, statements.values(), profile)
    tells_change = view.has(traits.TELLS_CHANGE)[pairs.new]
    # Without a word of change, a statement counts only when it is both likely and the best.
    best = leads.max(axis=1, keepdims=True)
    wanted = np.where(
        tells_change, leads >= np.maximum(REMOTE, best - _RUNNER_UP), leads >= np.maximum(LIKELY, best)
    )
    found = {}
    for number in wanted.any(axis=1).nonzero()[0].tolist():
        chosen = sorted(wanted[number].nonzero()[0].tolist(), key=lambda n: -leads[number, n])[
            :_PER_STATEMENT
        ]
        records = zip(view.records(pairs.new[chosen].tolist()), leads[number, chosen].tolist(), strict=True)
        later = [Later(record, lead) for record, lead in records if record]
        later.sort(key=lambda each: (each.record.last_said_at, each.record.position), reverse=True)
        found[statements[pairs.old[number]].id] = later
    return found


def _candidates(view: SearchView, visible: Mask) -> Rows:
    """List the user's statements and the facts. An excerpt counts only once its message is archived."""
    first, facts = view.columns["first"], visible & view.has(traits.FACT) & ~view.has(traits.LESSON)
    said = visible & view.has(traits.BY_USER) & view.has(traits.EPISODE)
    said &= ~view.has(traits.MERE_QUESTION | traits.SLIGHT)
    return (said | (facts & ~said[first])).nonzero()[0]


def _leads(pairs: _Pairs, statements: Iterable[Record], profile: Profile) -> Vector:
    view, new = pairs.view, pairs.new
    similarity = profile.similarity(view.cosines(view.vectors(pairs.old))[:, new])
    shared = _shared_words(view, statements)[:, new]
    tells_change = view.has(traits.TELLS_CHANGE)[new]
    old_number, new_number = pairs.having(traits.NUMBER)
    old_relative, new_relative = pairs.having(traits.OF_RELATIVE)
    # Two facts of the profile, such as a home and a job, were compared when they were stored.
    in_profile = np.logical_and(*pairs.of(view.of_message(view.has(traits.PROFILE))))
    other_subject = ((new_relative & ~old_relative) | in_profile) & (shared < _SAME_SUBJECT)

    length = np.log1p(np.minimum(view.columns["length"][new], _FULL_LENGTH))
    odds = (
        _SIMILARITY * similarity
        + _SHARED_WORDS * shared
        + (_NEAR_QUERY * view.similarity[new] + _LENGTH * length)
    )
    odds += tells_change * (_WORD_OF_CHANGE + _ANOTHER_NAME * np.logical_and(*pairs.having(traits.NAMES)))
    odds += _NO_NUMBER * (old_number & ~new_number) + _OTHER_SUBJECT * other_subject
    odds[pairs.same("key")] = 0
    bar = np.partition(odds, -_NEIGHBOURS)[:, -_NEIGHBOURS, None] if len(new) > _NEIGHBOURS else 0

    leads: Vector = odds - np.maximum(_LOWEST_BAR, bar)
    leads += _FAR_APART * np.maximum(0, 1 - (similarity + _SAME_SUBJECT * shared) / _NEAR_ENOUGH)
    leads += ~tells_change * (
        _NO_WORD_OF_CHANGE + _GOES_ON * (pairs.same("thread") & ~(old_number & new_number))
    )
    leads[~(_is_later(pairs) & pairs.same("user") & _same_voice(pairs)) | pairs.same("key")] = -np.inf
    return leads


def _shared_words(view: SearchView, statements: Iterable[Record]) -> Vector:
    """For each statement and each row, say how much of the statement's rarer terms it holds, from 0 to 1."""
    wanted = [spellings(statement.text)[:_MOST_TERMS] for statement in statements]
    owners = np.repeat(np.arange(len(wanted)), list(map(len, wanted)))
    terms, holders = view.match([forms for each in wanted for forms in each])
    terms, holders = np.divmod(np.unique(terms * view.size + holders), view.size)
    is_excerpt = view.has(traits.FACT)[holders] & (view.columns["first"][holders] != holders)
    counts = np.bincount(terms[~is_excerpt], minlength=len(owners))
    rarity = (np.log1p((view.size + 20.5 - counts) / (counts + 0.5)) / idf(2, view.size)) ** 2
    shared = np.bincount(owners[terms] * view.size + holders, rarity[terms], len(wanted) * view.size)
    return np.tanh(shared.reshape(len(wanted), view.size).astype(np.float32) / 1.5)  # type: ignore[no-any-return]


def _is_later(pairs: _Pairs) -> Mask:
    (old_time, new_time), places = (pairs.of(pairs.view.columns[name]) for name in ("last_said", "position"))
    return (new_time > old_time) | ((new_time == old_time) & np.less(*places))  # type: ignore[no-any-return]


def _same_voice(pairs: _Pairs) -> Mask:
    """Mark the pairs with one speaker, or of which one has none or is not a person's."""
    view = pairs.view
    one, other = pairs.of(
        np.where(view.has(traits.BY_USER) & ~view.spoken_by(None), view.columns["speaker"], -1)
    )
    return (one == other) | (one < 0) | (other < 0)  # type: ignore[no-any-return]
