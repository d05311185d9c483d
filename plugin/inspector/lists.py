"""Owners, and pages of their records."""

import numpy as np

from langgraph_souvenir.engine.catalogue import KINDS, STATUSES, Catalogue, Mask, Rows
from langgraph_souvenir.inspector.request import Json, Request, brief

PAGE = 40
_OWNERS = 200
_THEMES = 40


def owners(request: Request) -> Json:
    wanted, everyone = request.text("query").casefold(), request.engine.repository.owners()
    found = [owner for owner in everyone if wanted in owner.name.casefold()]
    found.sort(key=lambda owner: len(owner.name) > len(wanted))  # an exact match is never left off
    return {
        "users": [owner.name for owner in found if owner.type == "user"][:_OWNERS],
        "spaces": [owner.name for owner in found if owner.type == "space"][:_OWNERS],
        "many": len(everyone) > _OWNERS,
        "read_only": request.read_only,
    }


def records(request: Request) -> Json:
    order = request.choice("order", ("newest", "oldest", "important"))
    with request.catalogue() as catalogue:
        found = newest_first(catalogue, filtered(request, catalogue))
        if order == "important":
            found = found[np.argsort(-catalogue.columns["importance"][found], kind="stable")]
        return page(request, catalogue, found[::-1] if order == "oldest" else found)


def themes(request: Request) -> Json:
    """The commonest. The catalogue has only their hashes, so each name is read from one of its records."""
    with request.catalogue() as catalogue:
        alive = np.flatnonzero(catalogue.having())
        hashes = catalogue.columns["themes"][alive]
        holders = alive[np.nonzero(hashes)[0]]
        values, first, counts = np.unique(hashes[hashes != 0], return_index=True, return_counts=True)
        best = np.argsort(-counts, kind="stable")[:_THEMES]
        ids = catalogue.ids_at(holders[first[best]])
    count_of = dict(zip(values[best].tolist(), counts[best].tolist(), strict=True))
    names = {name for record in request.read(ids) for name in record.themes if hash(name) in count_of}
    ranked = sorted(names, key=lambda name: (-count_of[hash(name)], name))
    return {"themes": [{"name": name, "count": count_of[hash(name)]} for name in ranked]}


def filtered(request: Request, catalogue: Catalogue) -> Mask:
    status, columns = request.choice("status", (*STATUSES, "pinned")), catalogue.columns
    mask = catalogue.having(kind=request.choice("kind", KINDS), status="" if status == "pinned" else status)
    if status == "pinned":
        mask &= columns["pinned"]
    if theme := request.text("theme"):
        mask &= (columns["themes"] == hash(theme)).any(axis=1)
    if query := request.text("query")[:1_000].strip():
        mask &= catalogue.containing(query)
    if "since" in request.arguments:
        since, until = (request.number(name, least=-(2**53)) for name in ("since", "until"))
        mask &= (since <= columns["said"]) & (columns["said"] < until)
    return mask


def newest_first(catalogue: Catalogue, mask: Mask) -> Rows:
    found, columns = np.flatnonzero(mask), catalogue.columns
    return found[np.lexsort([columns[name][found] for name in ("kind", "position", "said")])[::-1]]


def page(request: Request, catalogue: Catalogue, found: Rows) -> Json:
    """An offset past the end, as after an erasure, gives the last page."""
    offset = min(request.number("offset"), max(0, len(found) - 1) // PAGE * PAGE)
    shown = request.read(catalogue.ids_at(found[offset : offset + PAGE]))
    return {"total": len(found), "offset": offset, "size": PAGE, "records": [*map(brief, shown)]}
