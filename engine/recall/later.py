"""Finding what the user said later on the subject of a statement, so that nothing stale is shown alone.

The search starts from the old statement, not from the query: an update is much like what it updates.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import spellings
from langgraph_souvenir.engine.recall.keywords import idf
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.postings import Rows

_MOST_TERMS = 24
# What speaks for an update, in log-odds; fitted on model-written changes and BEAM's, then rounded.
_SIMILARITY, _SHARED_WORDS, _NEAR_QUERY, _LENGTH = 14.0, 4.5, 6.0, 2.5
_TELLS_CHANGE, _ANOTHER_NAME, _NO_NUMBER, _OTHER_SUBJECT = 1.5, 1.5, -0.7, -8.0
# An update stands out from the statement's other neighbours. The fifth best sets the bar.
_NEIGHBOURS, _LOWEST_BAR = 5, 7.5
LIKELY, POSSIBLE, REMOTE = 3.0, 0.0, -4.0  # how far above the bar
_NO_WORD_OF_CHANGE = -3.0
_NEAR_ENOUGH, _FAR_APART = 0.35, -8.0  # the best of a few statements may still be on another subject
_KIN_WORDS = 0.5
_PER_STATEMENT = 4
_SHORT_REPLY = 300


class Later(NamedTuple):
    record: Record
    lead: float  # how far it stands out


def may_go_stale(record: Record) -> bool:
    """Tell whether this states something that the user could update: not a tool's run, nor a long reply."""
    if record.kind == "episodic" and record.origin != "user":
        return record.origin == "agent" and len(record.text) <= _SHORT_REPLY
    return not record.level and record.category != "lesson" and not record.valid_until


def later_statements(
    view: SearchView, statements: Mapping[int, Record], visible: Mask, profile: Profile
) -> dict[str, list[Later]]:
    """Map the id of each statement, given by its row, to the later ones on its subject, newest first."""
    columns = view.columns
    own = (
        visible & view.has(traits.BY_USER) & ~view.has(traits.SUMMARY | traits.MERE_QUESTION | traits.SLIGHT)
    )
    own |= visible & view.has(traits.FACT) & ~view.has(traits.LESSON)
    # An excerpt stands in for its message only once that is archived.
    own &= ~(view.has(traits.FACT) & own[columns["first"]] & (columns["first"] != np.arange(view.size)))
    candidates, old = own.nonzero()[0], np.array(list(statements), np.intp)
    if not len(candidates) or not len(old):
        return {}

    def pairs(name: str) -> tuple[Vector, Vector]:
        return columns[name][old][:, None], columns[name][candidates]

    def pairs_of(mask: Mask) -> tuple[Mask, Mask]:
        return mask[old][:, None], mask[candidates]

    similarity = profile.similarity(view.cosines(view.vectors(old))[:, candidates])
    shared = _shared_words(view, statements.values())[:, candidates]
    tells_change = view.has(traits.TELLS_CHANGE)[candidates]
    (old_number, new_number), (old_kin, new_kin) = map(
        pairs_of, map(view.has, (traits.NUMBER, traits.OF_RELATIVE))
    )
    # Two facts of the profile, such as a home and a job, were compared when they were stored.
    other_subject = (new_kin & ~old_kin) | np.logical_and(
        *pairs_of(view.of_message(view.has(traits.PROFILE)))
    )
    odds = (
        _SIMILARITY * similarity
        + _SHARED_WORDS * shared
        + _OTHER_SUBJECT * (other_subject & (shared < _KIN_WORDS))
    )
    odds += _NEAR_QUERY * view.similarity[candidates] + _LENGTH * np.log1p(
        columns["length"][candidates].clip(max=12)
    )
    odds += tells_change * (_TELLS_CHANGE + _ANOTHER_NAME * np.logical_and(*pairs_of(view.has(traits.NAMES))))
    odds += _NO_NUMBER * (old_number & ~new_number)
    odds[np.equal(*pairs("key"))] = 0
    bar = np.partition(odds, -_NEIGHBOURS)[:, -_NEIGHBOURS, None] if len(candidates) > _NEIGHBOURS else 0
    lead = odds - np.maximum(_LOWEST_BAR, bar)
    lead += _NO_WORD_OF_CHANGE * ~tells_change
    lead += _FAR_APART * np.maximum(0, 1 - (similarity + _KIN_WORDS * shared) / _NEAR_ENOUGH)
    (old_time, new_time), (old_place, new_place) = pairs("last_said"), pairs("position")
    is_later = (new_time > old_time) | ((new_time == old_time) & (new_place > old_place))
    lead[~(is_later & np.equal(*pairs("user")) & _same_voice(view, old, candidates))] = -math.inf
    found = {}
    for statement, leads in zip(statements.values(), lead, strict=True):
        best = sorted((leads >= REMOTE).nonzero()[0].tolist(), key=lambda n: -leads[n])[:_PER_STATEMENT]
        best.sort(key=lambda n: (new_time[n], new_place[n]), reverse=True)
        records = (
            zip(view.records(candidates[best].tolist()), leads[best].tolist(), strict=True) if best else ()
        )
        found[statement.id] = [Later(record, by) for record, by in records if record]
    return found


def _shared_words(view: SearchView, statements: Iterable[Record]) -> Vector:
    """For each statement and each row, how much of the statement's rarer terms the row holds, from 0 to 1."""
    wanted = [spellings(statement.text)[:_MOST_TERMS] for statement in statements]
    owners = np.repeat(np.arange(len(wanted)), list(map(len, wanted)))
    terms, holders = view.match([forms for each in wanted for forms in each])
    terms, holders = np.divmod(np.unique(terms * view.size + holders), view.size)
    messages = np.unique(terms * view.size + view.columns["first"][holders]) // view.size
    counts = np.bincount(messages, minlength=len(owners))
    rarity = (np.log1p((view.size + 20.5 - counts) / (counts + 0.5)) / idf(2, view.size)) ** 2
    shared = np.bincount(owners[terms] * view.size + holders, rarity[terms], len(wanted) * view.size)
    return np.tanh(shared.reshape(len(wanted), view.size) / 1.5).astype(np.float32)  # type: ignore[no-any-return]


def _same_voice(view: SearchView, old: Rows, new: Rows) -> Mask:
    """Mark the pairs with one speaker, or of which one has none or is not a person's."""
    speakers = np.where(view.has(traits.BY_USER) & ~view.spoken_by(None), view.columns["speaker"], -1)
    one, other = speakers[old][:, None], speakers[new]
    return (one == other) | (one < 0) | (other < 0)  # type: ignore[no-any-return]
