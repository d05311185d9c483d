"""Which rows may be recalled at all, so that a query that needs no memory gets none."""

import math

from langgraph_souvenir.engine.recall.keywords import Keywords
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Profile
from langgraph_souvenir.stores.embedding.languages import in_unknown_language
from langgraph_souvenir.stores.index import traits

# Similarities, on the default embedder's scale. Some row must be on topic before any is recalled.
_ON_OWN_TOPIC, _ON_TASK_TOPIC, _ON_ANY_TOPIC = 0.27, 0.4, 0.53
_RARE_WORDS, _USUAL_ROWS, _PER_DOUBLING = 0.4, 500, 0.035
_EPISODE_FLOOR, _FACT_FLOOR, _ADVICE_FLOOR = 0.2, 0.25, 0.1
_STATEMENT_FLOOR, _SAME_QUESTION = 0.15, 0.6
# Shares of the query's terms that stand in for a similarity
_RARE_SHARE, _BM25_SHARE, _CONTEXT_SHARE = 0.32, 0.7, 0.1
_MOSTLY_RARE, _NO_HOMONYM = 0.6, 0.22  # a smaller share needs some similarity: "black hole" is no black cat
_FEW_ROWS = 30  # in a small memory, a weak match is seldom chance


def over_floor(view: SearchView, query: Query, keywords: Keywords, visible: Mask, profile: Profile) -> Mask:
    similarity, intent = view.similarity, query.intent
    worth_a_place = visible & ~_says_nothing(view, query, keywords)
    if not profile.informative:
        return worth_a_place & ((keywords.bm25 > 0) | (similarity > 0))
    worded = (keywords.rare >= _RARE_SHARE) & ((similarity >= _NO_HOMONYM) | (keywords.rare >= _MOSTLY_RARE))
    worded |= keywords.bm25 >= _BM25_SHARE
    if keywords.exact is not None:
        worded |= keywords.exact > 0
    is_fact = view.has(traits.FACT)
    passes = worded.copy()
    nearness = similarity + _RARE_WORDS * keywords.rare
    on_topic = (visible & worded) | (worth_a_place | visible & view.has(traits.OF_SELF)) & (
        nearness >= _topic_floor(view, query)
    )
    # "The honeymoon" is the user's own if they have told of one.
    stated = worth_a_place & view.has(traits.BY_USER) & ~view.has(traits.ASKS | traits.MERE_QUESTION)
    if intent.refers_back:
        on_topic |= stated & (keywords.rare > 0) & (similarity >= _ON_OWN_TOPIC)
    if query.speakers or on_topic.any():
        passes |= is_fact & (similarity >= _FACT_FLOOR)
        least = _ADVICE_FLOOR if query.speakers else _EPISODE_FLOOR
        passes |= ~is_fact & ((similarity >= least) | (keywords.in_context >= _CONTEXT_SHARE))
    if intent.asks_advice:
        least = (
            _FACT_FLOOR
            if intent.is_task and not intent.is_personal and view.size >= _FEW_ROWS
            else _ADVICE_FLOOR
        )
        passes |= view.has(traits.PREFERENCE | traits.VITAL) & (similarity >= least)
    if intent.is_personal:
        passes |= stated & view.has(traits.OF_SELF | traits.NAMES) & (similarity >= _STATEMENT_FLOOR)
    foreign = view.has(traits.NOT_ENGLISH) & view.has(traits.BY_USER) & worth_a_place
    if 3 * foreign.sum() > (view.has(traits.BY_USER) & worth_a_place).sum() and in_unknown_language(
        [query.text], profile
    ):
        passes |= foreign  # the embedder cannot tell which of these matter, so the model gets the likeliest
    return worth_a_place & (passes | view.of_message(passes & is_fact & visible))


def _topic_floor(view: SearchView, query: Query) -> float:
    """Return how near some row must be. It is higher for what could be general knowledge.

    It grows with the memory, since the best of many chance matches is better than the best of few.
    """
    intent = query.intent
    if intent.is_personal or intent.asks_assistant or intent.is_foreign:
        return _ON_OWN_TOPIC
    usual = _ON_TASK_TOPIC if intent.asks_advice else _ON_ANY_TOPIC
    return max(_ON_OWN_TOPIC, usual + _PER_DOUBLING * min(0.0, math.log2(view.size / _USUAL_ROWS)))


def _says_nothing(view: SearchView, query: Query, keywords: Keywords) -> Mask:
    """Find the replies that knew nothing, old questions, and slight remarks that share no word."""
    nothing = view.has(traits.KNEW_NOTHING).copy()
    if not query.intent.asks_assistant:
        nothing |= view.has(traits.SLIGHT) & (keywords.bm25 == 0)
    if not query.intent.asks_questions:
        # "How do I train my beagle?" does say something of the user, unless it is being asked again.
        tells = view.has(traits.OF_SELF | traits.NAMES) & view.has(traits.BY_USER)
        tells &= (view.similarity < _SAME_QUESTION) & ~view.beside("after", traits.KNEW_NOTHING)
        nothing |= view.has(traits.MERE_QUESTION) & ~tells
    return nothing
