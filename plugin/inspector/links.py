"""A record among the others: its evidence and history, the link graph, and the tree of summaries."""

from dataclasses import asdict

import numpy as np

from langgraph_souvenir.core.records import Record, in_order
from langgraph_souvenir.engine.catalogue import Catalogue
from langgraph_souvenir.engine.recall.search import Search, later_words
from langgraph_souvenir.inspector.lists import newest_first, page
from langgraph_souvenir.inspector.request import Json, Request, brief
from langgraph_souvenir.inspector.retention import strength

_LISTED = 30
_NODES, _NODES_AROUND_ONE = 36, 18
_SEEDS = 10


def detail(request: Request) -> Json:
    record = request.record()
    with request.catalogue() as catalogue:
        citing = request.read(catalogue.ids_at(catalogue.linking_to(record.id)[-_LISTED:]))
        history = _history(request, catalogue, record)
    # While a large index loads, the page asks again, so do not wait for it.
    search = Search(scope=record.scope or request.scope or None)
    later = later_words(request.engine, [record], search) if request.progress is None else {}
    links = [link for link in record.links if link.type in ("related", "contradicts")][:_LISTED]
    linked = {other.id: brief(other) for other in request.read(link.target for link in links)}
    names = ("text", "importance", "mentions", "thread_id", "occurred_at", "valid_until", "user_id")
    return {
        **brief(record),
        "metadata": dict(record.metadata),
        **{name: getattr(record, name) for name in names},
        "strength": strength(record, request.engine.now()),
        "evidence": [*map(brief, in_order(request.read(record.sources[:_LISTED])))],
        "derived": [brief(other) for other in citing if record.id in other.sources],
        "later": [*map(brief, later.get(record.id, ()))],
        "history": [*map(brief, history)] if len(history) > 1 else [],
        "links": [asdict(link) | {"record": linked[link.target]} for link in links if link.target in linked],
        "trace": [*map(asdict, record.trace)],
    }


def graph(request: Request) -> Json:
    """Return the graph around one record, or else around those with the most links."""
    with request.catalogue() as catalogue:
        if request.text("id"):
            layer, most = [request.record()], _NODES_AROUND_ONE
        else:
            links = catalogue.columns["links"] * catalogue.having(scope=request.scope)
            best = np.argsort(-links, kind="stable")[:_SEEDS]
            layer, most = request.read(catalogue.ids_at(best[links[best] > 0])), _NODES
        nodes: dict[str, Record] = {}
        while layer:
            nodes |= {record.id: record for record in layer}
            near = [i for i in _neighbours(catalogue, layer) if i not in nodes]
            layer = request.read(near[: most - len(nodes)])
    edges = {
        (link.type, *sorted([record.id, link.target])): {"source": record.id, **asdict(link)}
        for record in nodes.values()
        for link in record.links
        if link.target in nodes
    }
    return {"nodes": [*map(brief, nodes.values())], "edges": list(edges.values())}


def tree(request: Request) -> Json:
    """List the sources of one summary, or else a page of the top-level summaries."""
    if request.text("id"):
        return {"records": [*map(brief, in_order(request.read(request.record().sources)))]}
    with request.catalogue() as catalogue:
        found = newest_first(catalogue, catalogue.having(scope=request.scope) & catalogue.columns["top"])
        return page(request, catalogue, found[np.argsort(-catalogue.columns["level"][found], kind="stable")])


def _neighbours(catalogue: Catalogue, layer: list[Record]) -> list[str]:
    """List the ids linked to these records. Links to evidence come last, since they are many."""
    links = [link for record in layer for link in record.links]
    links.sort(key=lambda link: (link.type == "derived_from", link.type == "related", -link.weight))
    citing = [i for record in layer for i in catalogue.ids_at(catalogue.linking_to(record.id)[-_NODES:])]
    return [i for i in dict.fromkeys([*(link.target for link in links), *citing]) if i in catalogue.rows]


def _history(request: Request, catalogue: Catalogue, record: Record) -> list[Record]:
    """List all versions of a record, oldest first."""
    versions, waiting = {record.id: record}, [record]
    while waiting and len(versions) < _LISTED:
        version = waiting.pop()
        citing = request.read(catalogue.ids_at(catalogue.linking_to(version.id)[-_LISTED:]))
        later = [other for other in citing if version.id in _replaced_by(other)]
        for other in [*request.read(_replaced_by(version)), *later]:
            if other.id not in versions:
                versions[other.id] = other
                waiting.append(other)
    return sorted(versions.values(), key=lambda each: (each.said_at, each.valid_until is None, each.position))


def _replaced_by(record: Record) -> list[str]:
    return [link.target for link in record.links if link.type == "supersedes"]
