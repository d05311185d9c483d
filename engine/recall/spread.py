"""Spreading activation: the best rows pass some of their score along their links."""

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.records import Link
from langgraph_souvenir.engine.recall.view import SearchView
from langgraph_souvenir.stores.embedding.embedder import Vector

_SEEDS, _LINKS_FOLLOWED = 3, 16
_GAIN = 0.5  # what a row gains at most from a link of weight 1, in the log-odds of relevance
_FARTHEST, _NEAREST = 7.0, 2.0  # how far behind its seed a link of weight 0, and of 1, can put a row
_BEHIND_SEED = 0.01


def spread(view: SearchView, scores: Vector, reach: float, visible: NDArray[np.bool_] | None = None) -> None:
    """Raise linked rows in place, never above the row that they hang on.

    A reach of 1 is one step. What it has beyond 1 weighs a second step, and the suggested links.
    A row at minus infinity stays there, unless `visible` shows that it only missed the floor.
    """
    allowed = scores > -np.inf
    seeds = [row for row in _best(scores) if allowed[row]]
    if visible is not None:
        allowed = allowed | visible
    start, beyond = scores.copy(), min(1.0, max(0.0, reach - 1))
    for strength in (min(1.0, reach), beyond):
        if strength <= 0:
            return
        reached: dict[int, float] = {}
        for seed, level in [(seed, float(scores[seed])) for seed in seeds]:
            for row, weight in _linked(view, seed, beyond):
                if allowed[row] and row != seed:
                    pull = strength * weight
                    carried = level - _FARTHEST + (_FARTHEST - _NEAREST) * pull
                    raised = min(max(start[row] + _GAIN * pull, carried), level - _BEHIND_SEED)
                    reached[row] = max(reached.get(row, -np.inf), raised, scores[row])
        scores[list(reached)] = list(reached.values())
        seeds = sorted(reached.keys() - set(seeds), key=lambda row: (-scores[row], row))[:_SEEDS]


def _best(scores: Vector) -> list[int]:
    rows = np.argpartition(-scores, _SEEDS)[:_SEEDS] if len(scores) > _SEEDS else np.arange(len(scores))
    return [int(row) for row in rows]


def _linked(view: SearchView, row: int, of_suggestions: float) -> list[tuple[int, float]]:
    """List a row's related and contradicting rows with their weights. Other links are not followed."""

    def weight(link: Link) -> float:
        return link.weight * (of_suggestions if link.suggested else 1.0)

    cache, record_id = view.place(row)
    links = [
        link
        for record in cache.get([record_id]).values()
        for link in record.links
        if link.type in ("related", "contradicts") and weight(link) > 0
    ]
    strongest = sorted(links, key=weight, reverse=True)[:_LINKS_FOLLOWED]
    return [(found, weight(link)) for link in strongest if (found := view.row_of(link.target)) is not None]
