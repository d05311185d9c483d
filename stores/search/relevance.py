"""How relevant each row is to a query, as log-odds. The weights were fitted on conversations."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.search import traits
from langgraph_souvenir.stores.search.keywords import Keywords
from langgraph_souvenir.stores.search.query import Query
from langgraph_souvenir.stores.search.view import View

Mask = NDArray[np.bool_]

# Every record
_SIMILARITY, _BM25, _EXACT, _SPEAKER, _DATE = 4.5, 2.0, 6.0, 2.4, 4.3
_SHORT, _SHORT_TERMS, _USUAL = 8.0, 12, 0.25  # a vector tells more of a text that says one thing
_TIME_WHEN_ASKED, _NAME_WHEN_ASKED = 1.9, 1.6
_DATE_FADES = 7 * 86_400  # people tell of a thing in the days after it
# Episodes: the turns around one often hold the words that it leaves out
_IN_CONTEXT, _QUESTION_BEFORE, _TWO_BACK, _REPLY, _THREAD = 3.6, 0.2, 0.09, 0.06, 0.36
_LENGTH, _ENDS_ASKING, _TELLS_TIME = 0.24, -0.6, 0.5
_SUMMARY = -2.0  # its sources say it better
# Facts: a request seldom shares words with the preference that it needs
_FACT_SIMILARITY, _FACT_BM25, _FACT, _EXCERPT, _PREFERENCE = 9.0, 1.5, 0.5, -3.0, 2.3
# Lessons: those learnt within a few steps of the best-matching requests
_REQUEST = traits.EPISODE | traits.BY_USER
_TASKS, _TASK_BEHIND, _TASK_STEPS, _LESSON_BEHIND = 20, 3.0, 20, 0.5

# Floors, in similarity on the default embedder's scale
_ON_TOPIC = 0.35  # some episode must be this near, unless a rare term matches
_EPISODE_FLOOR, _FACT_FLOOR, _ADVICE_FLOOR = 0.12, 0.25, 0.1
_RARE_SHARE, _BM25_SHARE, _CONTEXT_SHARE = 0.32, 0.7, 0.1  # of the query's terms, in place of a floor
_BLURRED = 0.3  # the mean similarity from which a weak match means nothing
_BEHIND, _SURELY = 7.0, 0.4  # a row this far behind the best is noise, unless it is this near


def relevance(view: View, query: Query, visible: Mask, *, by_words_alone: bool) -> Vector:
    """Minus infinity for the rows that are hidden or under the floor."""
    if opened := view.unfolded_rows():  # their sources say it better
        visible = visible.copy()
        visible[opened] = False
    keywords = Keywords.match(view, query)
    row_traits = view.columns["traits"]
    is_fact = row_traits & traits.FACT > 0
    shared = _SIMILARITY * view.similarity + _BM25 * keywords.bm25 + _EXACT * keywords.exact
    shortness = np.where(is_fact, 0.5, np.maximum(0, 1 - view.columns["length"] / _SHORT_TERMS))
    shared += _SHORT * shortness * (view.similarity - _USUAL)
    favours_preferences = query.asks_advice and not _is_blurred(view)
    shared += _priors(query.asks_when, query.asks_name, favours_preferences)[row_traits]
    if query.speakers:
        shared += _SPEAKER * view.spoken_by(query.speakers)
    dated = in_period(view, query)
    if dated is not None:
        shared += _DATE * dated
    of_facts = (_FACT_SIMILARITY - _SIMILARITY) * view.similarity + _FACT_BM25 * keywords.bm25
    scores: Vector = shared + np.where(is_fact, of_facts, _from_context(view, keywords))
    passes = _over_floor(view, query, keywords, visible, by_words_alone)
    if dated is not None and len(query.terms) <= 4:  # "What did I say yesterday?"
        passes |= dated == 1
    scores[~(visible & passes)] = -np.inf
    _follow_tasks(view, scores, visible)
    spared = (view.similarity >= _SURELY) | (row_traits & (traits.PREFERENCE * query.asks_advice) > 0)
    scores[(scores < scores.max() - _BEHIND) & ~spared] = -np.inf
    return scores


def _follow_tasks(view: View, scores: Vector, visible: Mask) -> None:
    """A lesson shares no word with "run the tests", so it comes with the request that led to it."""
    row_traits, thread, position = (view.columns[name] for name in ("traits", "thread", "position"))
    lessons = (row_traits & traits.LESSON).nonzero()[0]
    if not len(lessons):
        return
    lessons = lessons[visible[lessons]]
    of_requests = np.where(row_traits & _REQUEST == _REQUEST, scores, -np.inf)
    for request in (of_requests > of_requests.max() - _TASK_BEHIND).nonzero()[0][:_TASKS]:
        steps = position[lessons] - position[request]
        learnt = lessons[(thread[lessons] == thread[request]) & (steps >= 0) & (steps <= _TASK_STEPS)]
        scores[learnt] = np.maximum(scores[learnt], scores[request] - _LESSON_BEHIND)


def _is_blurred(view: View) -> bool:
    """Whether nearly everything seems near, as when the embedder does not know the language."""
    return view.size >= 10 and bool(view.similarity.mean() > _BLURRED)


def _from_context(view: View, keywords: Keywords) -> Vector:
    columns = view.columns
    previous, following, thread = columns["previous"], columns["next"], columns["thread"]
    is_episode = columns["traits"] & traits.EPISODE > 0
    own = np.zeros(view.size + 1, np.float32)  # the last cell answers for "no neighbour"
    own[:-1] = np.maximum(0, 4 * keywords.bm25 + 9 * view.similarity - 1.8) * is_episode
    before = np.zeros_like(own)
    before[:-1] = own[previous]
    asked = columns["traits"][previous] & traits.ASKS > 0
    best = np.zeros(thread.max() + 1, np.float32)
    np.maximum.at(best, thread, own[:-1])
    return (  # type: ignore[no-any-return]
        _IN_CONTEXT * keywords.in_context
        + _QUESTION_BEFORE * before[:-1] * asked
        + _TWO_BACK * before[previous]
        + _REPLY * own[following]
        + _THREAD * best[thread]
        + _LENGTH * np.log1p(np.minimum(columns["length"], 40))
    )


def _over_floor(view: View, query: Query, keywords: Keywords, visible: Mask, by_words_alone: bool) -> Mask:
    similarity, row_traits = view.similarity, view.columns["traits"]
    is_fact = row_traits & traits.FACT > 0
    if by_words_alone:
        return (keywords.bm25 > 0) | (similarity > 0)
    worded = (keywords.rare >= _RARE_SHARE) | (keywords.exact > 0) | (keywords.bm25 >= _BM25_SHARE)
    passes = worded | (is_fact & (similarity >= _FACT_FLOOR))
    if query.asks_advice:
        passes |= (row_traits & (traits.PREFERENCE | traits.VITAL) > 0) & (similarity >= _ADVICE_FLOOR)
    if query.asks_about_self:
        return passes | is_fact
    on_topic = _FACT_FLOOR if query.is_personal and not query.asks_advice else _ON_TOPIC
    if query.speakers or (visible & (worded | (similarity >= on_topic))).any():
        passes |= ~is_fact & ((similarity >= _EPISODE_FLOOR) | (keywords.in_context >= _CONTEXT_SHARE))
    return passes


def in_period(view: View, query: Query) -> Vector | None:
    """1 for what was said or happened in a period that the query names, fading after it."""
    if not query.periods:
        return None
    columns, nearness = view.columns, np.zeros(view.size, np.float32)
    ended = np.where(columns["traits"] & traits.SUMMARY, columns["last_said"], columns["said"])
    for start, end in query.periods:
        told = np.exp(np.minimum(0, end - columns["said"]) / _DATE_FADES) * (ended >= start)
        happened = (columns["occurred"] >= start) & (columns["occurred"] < end)
        np.maximum(nearness, np.maximum(told, happened), out=nearness)
    return nearness


@cache
def _priors(asks_when: bool, asks_name: bool, favours_preferences: bool) -> Vector:
    """What each combination of traits is worth before any word is compared."""
    every = np.arange(traits.COMBINATIONS)

    def has(trait: int) -> Mask:
        return every & trait > 0

    of_episodes = _ENDS_ASKING * has(traits.ENDS_ASKING) + _TELLS_TIME * has(traits.TELLS_TIME)
    table = np.where(has(traits.FACT), _FACT + _EXCERPT * has(traits.EXCERPT), of_episodes)
    if favours_preferences:
        table = np.where(has(traits.PREFERENCE), _FACT + _PREFERENCE, table)
    table += _SUMMARY * has(traits.SUMMARY)
    table += _TIME_WHEN_ASKED * asks_when * has(traits.TELLS_TIME)
    table += _NAME_WHEN_ASKED * asks_name * has(traits.NAMES)
    return table.astype(np.float32)
