"""How relevant each row is to a query, as log-odds. The weights were fitted on conversations."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.engine.recall.keywords import Keywords
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.view import SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index import traits

Mask = NDArray[np.bool_]

# Every record
_EXACT, _SPEAKER, _DATE = 6.0, 2.4, 4.3
_TIME_WHEN_ASKED, _NAME_WHEN_ASKED = 1.9, 1.6
_DATE_FADES = 7 * 86_400  # people tell of a thing in the days after it
# Episodes: the turns around one often hold the words that it leaves out
_SIMILARITY, _BM25 = 4.5, 2.0
_SHORT, _SHORT_TERMS, _USUAL = 8.0, 12, 0.25  # a vector tells more of a text that says one thing
_IN_CONTEXT, _QUESTION_BEFORE, _TWO_BACK, _REPLY, _THREAD = 3.6, 0.2, 0.09, 0.06, 0.36
_LENGTH, _ENDS_ASKING, _TELLS_TIME = 0.24, -0.6, 0.5
_SUMMARY = -2.0  # its sources say it better
_LENGTHS = np.arange(41, dtype=np.float32)  # more terms add nothing
_SLOPE_BY_LENGTH = _SIMILARITY + _SHORT * np.maximum(0, 1 - _LENGTHS / _SHORT_TERMS)
_BASE_BY_LENGTH = _LENGTH * np.log1p(_LENGTHS) - (_SLOPE_BY_LENGTH - _SIMILARITY) * _USUAL
# Facts: a request seldom shares words with the preference that it needs
_FACT_SIMILARITY, _FACT_BM25, _FACT, _EXCERPT, _PREFERENCE = 13.0, 3.5, -0.5, -3.0, 2.3
# Lessons: those learnt within a few steps of the best-matching requests
_REQUEST = traits.EPISODE | traits.BY_USER
_TASKS, _TASK_BEHIND, _TASK_STEPS, _LESSON_BEHIND = 20, 3.0, 20, 0.5

# Floors, in similarity on the default embedder's scale
_ON_TOPIC = 0.35  # some episode must be this near, unless a rare term matches
_EPISODE_FLOOR, _FACT_FLOOR, _ADVICE_FLOOR = 0.12, 0.25, 0.1
_RARE_SHARE, _BM25_SHARE, _CONTEXT_SHARE = 0.32, 0.7, 0.1  # of the query's terms, in place of a floor
_MOSTLY_RARE, _NO_HOMONYM = 0.5, 0.15  # a smaller share needs some similarity: "black hole" is no black cat
_BLURRED = 0.3  # the mean similarity from which a weak match means nothing
_BEHIND, _SURELY = 7.0, 0.4  # a row this far behind the best is noise, unless it is this near


def relevance(view: SearchView, query: Query, visible: Mask, *, by_words_alone: bool) -> Vector:
    """Minus infinity for the rows that are hidden or under the floor."""
    if opened := view.unfolded_rows():  # their sources say it better
        visible = visible.copy()
        visible[opened] = False
    keywords, similarity, row_traits = Keywords.match(view, query), view.similarity, view.columns["traits"]
    is_fact = row_traits & traits.FACT > 0
    scores = _of_episodes(view, keywords)
    np.copyto(scores, _FACT_SIMILARITY * similarity + _FACT_BM25 * keywords.bm25, where=is_fact)
    favours_preferences = query.asks_advice and not _is_blurred(view)
    scores += _priors(query.asks_when, query.asks_name, favours_preferences).take(row_traits)
    if keywords.exact is not None:
        scores += _EXACT * keywords.exact
    for speaker in query.speakers:
        scores[view.spoken_by(speaker)] += _SPEAKER
    if by_words_alone:
        passes = (keywords.bm25 > 0) | (similarity > 0)
    else:
        passes = _over_floor(view, query, keywords, visible, is_fact)
    if query.periods:
        dated = _in_period(view, query)
        scores += _DATE * dated
        if len(query.terms) <= 4:  # "What did I say yesterday?"
            passes |= dated == 1
    scores[~(visible & passes)] = -np.inf
    _follow_tasks(view, scores, visible)
    is_noise = (scores < scores[scores.argmax()] - _BEHIND) & (similarity < _SURELY)
    if query.asks_advice:
        is_noise &= row_traits & traits.PREFERENCE == 0
    scores[is_noise] = -np.inf
    return scores


def _follow_tasks(view: SearchView, scores: Vector, visible: Mask) -> None:
    """A lesson shares no word with "run the tests", so it comes with the request that led to it."""
    lessons = (view.columns["traits"] & traits.LESSON > 0).nonzero()[0]
    if not len(lessons):
        return
    row_traits, thread, position = (view.columns[name] for name in ("traits", "thread", "position"))
    lessons = lessons[visible[lessons]]
    of_requests = np.where(row_traits & _REQUEST == _REQUEST, scores, -np.inf)
    for request in (of_requests > of_requests.max() - _TASK_BEHIND).nonzero()[0][:_TASKS]:
        steps = position[lessons] - position[request]
        learnt = lessons[(thread[lessons] == thread[request]) & (steps >= 0) & (steps <= _TASK_STEPS)]
        scores[learnt] = np.maximum(scores[learnt], scores[request] - _LESSON_BEHIND)


def _is_blurred(view: SearchView) -> bool:
    """Whether nearly everything seems near, as when the embedder does not know the language."""
    return view.size >= 10 and bool(view.similarity.mean() > _BLURRED)


def _of_episodes(view: SearchView, keywords: Keywords) -> Vector:
    columns, similarity = view.columns, view.similarity
    previous, thread, length = columns["previous"], columns["thread"], columns["length"]
    own, before = np.zeros((2, view.size + 1), np.float32)  # the last cell answers for "no neighbour"
    np.maximum(0, 4 * keywords.bm25 + 9 * similarity - 1.8, out=own[:-1])
    own[:-1][columns["traits"] & traits.EPISODE == 0] = 0
    before[:-1] = own[previous]
    best = np.zeros(thread[thread.argmax()] + 1, np.float32)
    np.maximum.at(best, thread, own[:-1])
    question = before[:-1].copy()
    question[columns["traits"][previous] & traits.ASKS == 0] = 0
    return (  # type: ignore[no-any-return]
        _SLOPE_BY_LENGTH.take(length, mode="clip") * similarity
        + _BASE_BY_LENGTH.take(length, mode="clip")
        + _BM25 * keywords.bm25
        + _IN_CONTEXT * keywords.in_context
        + _QUESTION_BEFORE * question
        + _TWO_BACK * before[previous]
        + _REPLY * own[columns["next"]]
        + _THREAD * best[thread]
    )


def _over_floor(view: SearchView, query: Query, keywords: Keywords, visible: Mask, is_fact: Mask) -> Mask:
    similarity = view.similarity
    worded = (keywords.rare >= _RARE_SHARE) & ((similarity >= _NO_HOMONYM) | (keywords.rare >= _MOSTLY_RARE))
    worded |= keywords.bm25 >= _BM25_SHARE
    if keywords.exact is not None:
        worded |= keywords.exact > 0
    passes = worded | (is_fact & (similarity >= _FACT_FLOOR))
    if query.asks_advice:
        standing = view.columns["traits"] & (traits.PREFERENCE | traits.VITAL) > 0
        passes |= standing & (similarity >= _ADVICE_FLOOR)
    if query.asks_about_self:
        return passes | is_fact
    on_topic = _FACT_FLOOR if query.is_personal and not query.asks_advice else _ON_TOPIC
    if query.speakers or np.count_nonzero(visible & (worded | (similarity >= on_topic))):
        passes |= ~is_fact & ((similarity >= _EPISODE_FLOOR) | (keywords.in_context >= _CONTEXT_SHARE))
    return passes


def _in_period(view: SearchView, query: Query) -> Vector:
    """1 for what was said or happened in a period that the query names, fading after it."""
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
