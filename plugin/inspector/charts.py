"""Counts over time, and the dashboard."""

import math
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.engine.catalogue import KINDS, STATUSES, Catalogue, Mask
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.compaction.runs import recent_runs
from langgraph_souvenir.inspector.lists import filtered
from langgraph_souvenir.inspector.request import Json, Request

_MOST_BARS = 62
_RUNS = 10
_STEPS = (("day", "D", 1), ("week", "D", 7), ("month", "M", 1))


def timeline(request: Request) -> Json:
    with request.catalogue() as catalogue:
        return _histogram(catalogue, filtered(request, catalogue))


def dashboard(request: Request) -> Json:
    with request.catalogue() as catalogue:
        kinds = {kind: int(catalogue.having(kind=kind).sum()) for kind in KINDS}
        statuses = {status: int(catalogue.having(status=status).sum()) for status in STATUSES}
        growth = _histogram(catalogue, catalogue.having())
    affect_state = affect_state_of(request.engine, [request.owner])
    return {
        "kinds": kinds,
        "statuses": statuses,
        "growth": growth,
        "affect": asdict(affect_state.affect) | {"mode": affect_state.mode, "latest": affect_state.latest},
        "runs": recent_runs(request.engine)[:_RUNS],
        "usage": request.memory.usage(),
    }


def _histogram(catalogue: Catalogue, mask: Mask) -> Json:
    """How many records of each kind were said between each two edges, which are UTC times in seconds."""
    said, kinds = catalogue.columns["said"][mask], catalogue.columns["kind"][mask]
    if not len(said):
        return {"unit": "day", "edges": [], "counts": {}}
    unit, edges = _edges(math.floor(said.min()), math.floor(said.max()))
    bars = np.searchsorted(edges, said, side="right") - 1
    counts = {
        kind: np.bincount(bars[kinds == number], minlength=len(edges) - 1).tolist()
        for number, kind in enumerate(KINDS)
    }
    return {"unit": unit, "edges": edges.tolist(), "counts": counts}


def _edges(first: int, last: int) -> tuple[str, NDArray[np.int64]]:
    years = math.ceil((last - first + 1) / (365 * 86_400 * (_MOST_BARS - 2)))
    for unit, code, step in (*_STEPS, ("year", "Y", years)):
        start, end = np.array([first, last], "datetime64[s]").astype(f"datetime64[{code}]").astype(int)
        if unit == "week":
            start -= (start + 3) % 7  # back to Monday: day 0 was a Thursday
        if (end - start) // step < _MOST_BARS:
            break
    edges = np.arange(start, end + step + 1, step).astype(f"datetime64[{code}]")
    return unit, edges.astype("datetime64[s]").astype(np.int64)
