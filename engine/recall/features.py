"""The named features of each row for one query. `weights.toml` says what each is worth."""

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.text.terms import is_french
from langgraph_souvenir.engine.recall.keywords import Keywords
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index import traits

Features = dict[str, Vector | Mask]
_DATE_FADES = 7 * 86_400  # people tell of a thing in the days after it
_CHANCE = 0.18  # an `own_match` up to this means nothing
_BLURRED = 0.3  # the mean similarity from which a weak match means nothing


def features(view: SearchView, query: Query, keywords: Keywords, visible: Mask) -> Features:
    """Return an array for each feature. One that is zero throughout for this query is left out."""
    found: Features = {
        "similarity": view.similarity,
        "bm25": keywords.bm25,
        "words_in_context": keywords.in_context,
        "first_mention": keywords.first_mention,
        **_of_context(view, keywords, visible),
        "first_piece": view.is_first,
        "of_self": view.has(traits.OF_SELF),
        "summary": view.has(traits.SUMMARY),
        "mere_question": view.has(traits.MERE_QUESTION),
        "archived_context": view.has(traits.EXCERPT) & view.is_first,
    }
    intent = query.intent
    wanted = {
        "time_when_asked": intent.asks_when and traits.TELLS_TIME,
        "name_when_asked": intent.asks_name and traits.NAMES,
        "number_when_asked": intent.asks_number and traits.NUMBER,
        "assistant_when_asked": intent.asks_assistant and traits.BY_ASSISTANT,
        "relative_unasked": intent.is_personal and not intent.names_relative and traits.OF_RELATIVE,
    }
    found |= {name: view.has(trait) for name, trait in wanted.items() if trait}
    if intent.asks_advice and not _is_blurred(view, query):
        found["preference_for_advice"] = view.of_message(view.has(traits.PREFERENCE) & visible)
    if intent.asks_earlier:
        found["ended_when_asked"] = view.columns["until"] < np.inf
    if keywords.exact is not None:
        found["identifier"] = keywords.exact
    if query.speakers:
        found["named_speaker"] = view.spoken_by(*query.speakers)
    if query.periods:
        found["named_date"] = _in_period(view, query)
    return found


def own_match(view: SearchView, keywords: Keywords) -> Vector:
    """Return how well each row matches by its own words and vector alone."""
    return 0.4 * keywords.bm25 + 0.9 * view.similarity


def _is_blurred(view: SearchView, query: Query) -> bool:
    """Tell whether nearly everything seems near because the embedder does not know the query's language."""
    return view.size >= 10 and view.similarity.mean() > _BLURRED and is_french(query.text)


def nearness_to_periods(began: NDArray[np.float64], ended: NDArray[np.float64], query: Query) -> Vector:
    """Return 1 for what was said in a period that the query names, fading in the days after it."""
    nearness = np.zeros(len(began), np.float32)
    for start, end in query.periods:
        np.maximum(
            nearness, np.exp(np.minimum(0, end - began) / _DATE_FADES) * (ended >= start), out=nearness
        )
    return nearness


def _of_context(view: SearchView, keywords: Keywords, visible: Mask) -> Features:
    """Work out how well the messages around each row match: they often hold the words that it leaves out."""
    first, thread = view.columns["first"], view.columns["thread"]
    match = np.maximum(0, own_match(view, keywords) - _CHANCE)
    best = view.best_by_message(match)
    in_thread = np.zeros(thread[thread.argmax()] + 1, np.float32)
    np.maximum.at(in_thread, thread, match * visible)
    similarity = view.best_by_message(view.similarity)[first]
    return {
        "message_similarity": similarity,
        "opening_similarity": similarity
        * view.derived("opens", lambda: _opens(view)),  # a thread's first message says its subject
        "question_before": best[view.before] * view.beside("before", traits.ASKS | traits.BY_USER),
        "two_back": best[view.two_back],
        "reply": best[view.after] * view.beside("after", traits.BY_ASSISTANT),
        "thread": in_thread[thread],
        "asks_a_person": view.has(traits.ENDS_ASKING) & view.beside("after", traits.BY_USER),
    }


def _opens(view: SearchView) -> Mask:
    """Mark the first message of each thread, and the notes, which stand alone."""
    columns = view.columns
    thread, place = columns["thread"], columns["position"][columns["first"]]
    earliest = np.full(thread.max() + 1, place.max())
    np.minimum.at(earliest, thread, place)  # summaries count, since what is under them may not be in view
    is_note = view.has(traits.FACT) & ~view.has(traits.EXCERPT)
    return (view.before == view.size) & (is_note | (place == earliest[thread]))  # type: ignore[no-any-return]


def _in_period(view: SearchView, query: Query) -> Vector:
    columns = view.columns
    ended = np.where(view.has(traits.SUMMARY), columns["last_said"], columns["said"])
    nearness = nearness_to_periods(columns["said"], ended, query)
    for start, end in query.periods:
        nearness[(columns["occurred"] >= start) & (columns["occurred"] < end)] = 1
    return nearness
