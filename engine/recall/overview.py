"""Answers to questions about the memory itself, which no similarity can find."""

import numpy as np

from langgraph_souvenir.core.text.terms import spellings
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.index import traits
from langgraph_souvenir.stores.index.index import key_tag
from langgraph_souvenir.stores.index.postings import Rows

_FEW_TERMS = 6
_EMPTY = traits.SLIGHT | traits.KNEW_NOTHING


def overview(view: SearchView, query: Query, visible: Mask, thread_id: str | None, most: int) -> list[int]:
    """Return the rows that answer a question about the user or a conversation, best first."""
    about = query.intent.about
    if about == "the user":
        return _main_facts(view, visible)[:most].tolist()  # type: ignore[no-any-return]
    is_pleasantry = view.has(traits.SLIGHT) & (view.columns["length"] < _FEW_TERMS)
    said = (
        visible & view.has(traits.EPISODE | traits.SUMMARY) & ~view.has(traits.KNEW_NOTHING) & ~is_pleasantry
    )
    if query.intent.subject:
        said &= ~view.has(traits.MERE_QUESTION)
    if thread_id is not None:
        said &= ~view.in_thread(thread_id)
    on_subject = said.copy()
    for forms in spellings(" ".join(query.intent.subject)):
        on_subject &= np.logical_or.reduce([view.holding(tag) for f in forms for tag in (f, key_tag(f))])
    if about == "a name":
        on_subject &= ~view.in_thread(None)
        is_named = (on_subject & view.has(traits.NAMES | traits.SUMMARY)).any() or on_subject.sum() > 1
        return _latest_thread(view, said, on_subject, most // 2) if is_named else []
    if query.intent.subject and on_subject.any():
        return _latest_thread(view, said, on_subject, most)
    rows = _latest_thread(view, said, said, most)
    if len(rows) == 1 and view.has(traits.MERE_QUESTION)[rows[0]]:  # a lone question is hardly a conversation
        earlier = said & (view.columns["thread"] != view.columns["thread"][rows[0]])
        rows += _latest_thread(view, earlier, earlier, most - 1)
    return rows


def _main_facts(view: SearchView, visible: Mask) -> Rows:
    """List the profile, the other facts, then what users said of themselves; the newest of each first."""
    facts = view.has(traits.FACT) & ~view.has(traits.LESSON) & visible
    own = (
        view.has(traits.OF_SELF)
        & view.has(traits.BY_USER)
        & ~view.has(traits.ASKS | traits.MERE_QUESTION | _EMPTY)
    )
    rows = (facts | (own & visible & ~view.of_message(facts))).nonzero()[0]
    keys = (view.columns["last_said"], facts, view.has(traits.PROFILE), view.has(traits.VITAL))
    return rows[np.lexsort([key[rows] for key in keys])[::-1]]


def _latest_thread(view: SearchView, said: Mask, wanted: Mask, most: int) -> list[int]:
    """Give the latest thread with a wanted row in brief: how it began and ended, and what the user said."""
    if not wanted.any() or not most:
        return []
    columns = view.columns
    latest = _in_order(view, wanted)[-1]
    starts = said & (columns["thread"] == columns["thread"][latest]) & view.is_first
    own = _in_order(view, starts & view.has(traits.BY_USER | traits.SUMMARY)).tolist()
    replies = _in_order(view, starts & view.has(traits.BY_ASSISTANT)).tolist()
    return list(dict.fromkeys([*own[-1:], *own[:1], *replies[-1:], *own[::-1], *replies[::-1]]))[:most]


def _in_order(view: SearchView, mask: Mask) -> Rows:
    rows = mask.nonzero()[0]
    return rows[np.lexsort((view.columns["position"][rows], view.columns["last_said"][rows]))]
