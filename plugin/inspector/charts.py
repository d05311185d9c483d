"""The timeline and the overview."""

import math
from contextlib import suppress
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.engine.catalogue import KINDS, STATUSES, Catalogue, Mask
from langgraph_souvenir.engine.common.affect_state import affect_state_of
from langgraph_souvenir.engine.compaction.runs import recent_runs
from langgraph_souvenir.inspector.lists import filtered, newest_first
from langgraph_souvenir.inspector.request import Json, Request
from langgraph_souvenir.stores.embedding.languages import in_unknown_language

_MOST_BARS = 62
_RUNS = 10
_LANGUAGE_SAMPLE = 50  # of the user's newest statements
_STEPS = (("day", "D", 1), ("week", "D", 7), ("month", "M", 1))


def timeline(request: Request) -> Json:
    with request.catalogue() as catalogue:
        said = catalogue.columns["said"][catalogue.having(scope=request.scope)]
        months = np.unique(said.astype("datetime64[s]").astype("datetime64[M]"))
        return _histogram(catalogue, filtered(request, catalogue)) | {"months": months.astype(str).tolist()}


def dashboard(request: Request) -> Json:
    with request.catalogue() as catalogue:
        inside = catalogue.having(scope=request.scope)
        counts = {
            kind: {s: int((inside & catalogue.having(kind=kind, status=s)).sum()) for s in STATUSES}
            for kind in KINDS
        }
        growth = _histogram(catalogue, inside)
        statements = newest_first(catalogue, inside & catalogue.having(origin="user"))
        sample = catalogue.ids_at(statements[:_LANGUAGE_SAMPLE])
    affect_state = affect_state_of(request.engine, [request.owner])
    return {
        "counts": counts,
        "unknown_language": _is_in_unknown_language(request, sample),
        "growth": growth,
        "affect": asdict(affect_state.affect) | {"mode": affect_state.mode, "latest": affect_state.latest},
        "runs": recent_runs(request.engine)[:_RUNS],
        "usage": request.memory.usage(),
    }


def _is_in_unknown_language(request: Request, ids: list[str]) -> bool:
    with suppress(SouvenirError):  # offline, the tokenizer may be missing; this is only advice
        texts = (record.text for record in request.read(ids))
        return in_unknown_language(texts, request.engine.repository.embedder_profile)
    return False


def _histogram(catalogue: Catalogue, mask: Mask) -> Json:
    """Count the records of each kind between each two edges, which are UTC times in seconds."""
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
