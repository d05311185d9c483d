"""How relevant each row is to a query: a weighted sum of its features, if it passes the floor."""

import tomllib
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.engine.recall.features import Features, features, own_match
from langgraph_souvenir.engine.recall.floor import over_floor
from langgraph_souvenir.engine.recall.keywords import Keywords
from langgraph_souvenir.engine.recall.query import Query
from langgraph_souvenir.engine.recall.view import Mask, SearchView
from langgraph_souvenir.stores.embedding.embedder import Profile, Vector
from langgraph_souvenir.stores.index import traits

USER, ASSISTANT, TOOL = range(3)
TABLE = tomllib.loads(files("langgraph_souvenir.engine.recall").joinpath("weights.toml").read_text("utf-8"))
WEIGHTS: dict[str, list[float]] = TABLE["fitted"] | TABLE["chosen"]

# A lesson comes with the requests that led to it: those that match best, within a few steps of it.
_TASKS, _TASK_BEHIND, _TASK_STEPS, _LESSON_BEHIND = 20, 2.0, 20, 0.5
_BEHIND, _SURELY = 7.0, 0.35  # a row this far behind the best is noise, unless it is this similar
_BY_WORDS = 0.5


def relevance(view: SearchView, query: Query, visible: Mask, profile: Profile) -> Vector:
    """Return each row's relevance as log-odds: minus infinity if it is hidden or under the floor."""
    keywords = Keywords.match(view, query)
    # A row whose vector is still to come is taken to be as similar as its words suggest.
    np.copyto(view.similarity, _BY_WORDS * np.sqrt(keywords.rare), where=view.columns["scale"] == 0)
    found = features(view, query, keywords, visible)
    scores = _weighted(found, view.derived("speaker", lambda: speaker_of(view)))
    passes = over_floor(view, query, keywords, visible, profile)
    if "named_date" in found and len(query.terms) <= 4:  # "What did I say yesterday?"
        passes |= visible & (found["named_date"] == 1) & ~view.has(traits.SLIGHT | traits.KNEW_NOTHING)
    scores[~passes] = -np.inf
    _follow_tasks(view, scores, visible)
    is_noise = (scores < scores.max() - _BEHIND) & (view.similarity < _SURELY)
    if query.intent.asks_advice:
        is_noise &= ~view.has(traits.PREFERENCE)
    scores[is_noise] = -np.inf
    return _by_best_piece(view, scores, own_match(view, keywords), visible)


def _by_best_piece(view: SearchView, scores: Vector, match: Vector, visible: Mask) -> Vector:
    """Move each long message's score to the piece that matches best, since only that piece is shown."""
    first, pieces = view.columns["first"], visible & view.has(traits.EPISODE)
    if not (pieces & ~view.is_first).any():
        return scores
    match = np.where(pieces, match, -np.inf)
    is_best = pieces & (match == view.best_by_message(match, least=-np.inf)[first])
    of_message = view.best_by_message(np.where(pieces, scores, -np.inf), least=-np.inf)[first]
    return np.where(is_best, of_message, np.where(pieces, -np.inf, scores))


def speaker_of(view: SearchView) -> NDArray[np.intp]:
    """Return the column of weights that applies to each row."""
    speaker = np.full(view.size, TOOL)
    speaker[view.has(traits.BY_USER | traits.FACT | traits.SUMMARY)] = USER
    speaker[view.has(traits.BY_ASSISTANT)] = ASSISTANT
    return speaker


def _weighted(found: Features, speaker: NDArray[np.intp]) -> Vector:
    rows = [
        [*each, (each[USER] + each[ASSISTANT]) / 2] for each in map(WEIGHTS.__getitem__, ["prior", *found])
    ]
    weights = np.array(rows, np.float32)
    by_speaker = weights[1:].T @ np.array(list(found.values()), np.float32)
    return by_speaker[speaker, np.arange(len(speaker))] + weights[0, speaker]  # type: ignore[no-any-return]


def _follow_tasks(view: SearchView, scores: Vector, visible: Mask) -> None:
    """Raise each lesson to the request that led to it, since it shares no word with "run the tests"."""
    lessons = (view.has(traits.LESSON) & visible).nonzero()[0]
    if not len(lessons):
        return
    thread, position = view.columns["thread"], view.columns["position"]
    of_requests = np.where(view.has(traits.EPISODE) & view.has(traits.BY_USER), scores, -np.inf)
    for request in (of_requests > of_requests.max() - _TASK_BEHIND).nonzero()[0][:_TASKS]:
        steps = position[lessons] - position[request]
        learnt = lessons[(thread[lessons] == thread[request]) & (steps >= 0) & (steps <= _TASK_STEPS)]
        scores[learnt] = np.maximum(scores[learnt], scores[request] - _LESSON_BEHIND)
