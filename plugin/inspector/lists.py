"""List owners, pages of their records, and the values that the filters offer."""

from collections.abc import Callable, Iterable

import numpy as np

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.engine.catalogue import KINDS, ORIGINS, STATUSES, Catalogue, Mask, Rows
from langgraph_souvenir.inspector.request import Json, Request, brief

PAGE = 40
_OWNERS = 200
_THEMES, _NAMES = 40, 500


def owners(request: Request) -> Json:
    wanted, everyone = request.text("query").casefold(), request.engine.repository.owners()
    found = [owner for owner in everyone if wanted in owner.name.casefold()]
    found.sort(key=lambda owner: len(owner.name) > len(wanted))  # an exact match is never left off
    return {
        "users": [owner.name for owner in found if owner.type == "user"][:_OWNERS],
        "spaces": [owner.name for owner in found if owner.type == "space"][:_OWNERS],
        "many": len(everyone) > _OWNERS,
        "read_only": request.read_only,
        "now": request.engine.now(),
    }


def records(request: Request) -> Json:
    order = request.choice("order", ("newest", "oldest", "important"))
    with request.catalogue() as catalogue:
        found = newest_first(catalogue, filtered(request, catalogue))
        if order == "important":
            found = found[np.argsort(-catalogue.columns["importance"][found], kind="stable")]
        return page(request, catalogue, found[::-1] if order == "oldest" else found)


def themes(request: Request) -> Json:
    return _commonest(request, "themes", _THEMES, request.scope, lambda record: record.themes)


def speakers(request: Request) -> Json:
    return _commonest(request, "speaker", _NAMES, request.scope, lambda record: [record.speaker or ""])


def scopes(request: Request) -> Json:
    return _commonest(request, "scope", _NAMES, "", lambda record: [record.scope or ""])


def filtered(request: Request, catalogue: Catalogue) -> Mask:
    """Select the rows that pass the request's filters."""
    status, columns = request.choice("status", (*STATUSES, "pinned")), catalogue.columns
    mask = catalogue.having(
        kind=request.choice("kind", KINDS),
        status="" if status == "pinned" else status,
        origin=request.choice("origin", ORIGINS),
        scope=request.scope,
        speaker=request.text("speaker"),
        themes=request.text("theme"),
    )
    if status == "pinned":
        mask &= columns["pinned"]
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
    """Read one page of these rows. An offset past the end, as after an erasure, gives the last page."""
    offset = min(request.number("offset"), max(0, len(found) - 1) // PAGE * PAGE)
    shown = request.read(catalogue.ids_at(found[offset : offset + PAGE]))
    return {"total": len(found), "offset": offset, "size": PAGE, "records": [*map(brief, shown)]}


def _commonest(
    request: Request, column: str, most: int, scope: str, names_of: Callable[[Record], Iterable[str]]
) -> Json:
    """Count the commonest names in a column. It holds hashes, so each name is read from a record."""
    with request.catalogue() as catalogue:
        alive = np.flatnonzero(catalogue.having(scope=scope))
        hashes = catalogue.columns[column][alive]
        holders = alive[np.nonzero(hashes)[0]]
        values, first, counts = np.unique(hashes[hashes != 0], return_index=True, return_counts=True)
        best = np.argsort(-counts, kind="stable")[:most]
        ids = catalogue.ids_at(holders[first[best]])
    count_of = dict(zip(values[best].tolist(), counts[best].tolist(), strict=True))
    names = {name for record in request.read(ids) for name in names_of(record) if hash(name) in count_of}
    ranked = sorted(names, key=lambda name: (-count_of[hash(name)], name))
    return {"names": [{"name": name, "count": count_of[hash(name)]} for name in ranked]}
