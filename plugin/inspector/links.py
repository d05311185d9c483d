"""A record among the others: its evidence and history, the link graph, and the tree of summaries."""

from dataclasses import asdict

import numpy as np

from langgraph_souvenir.core.records import Record, in_order
from langgraph_souvenir.engine.catalogue import Catalogue
from langgraph_souvenir.inspector.lists import newest_first, page
from langgraph_souvenir.inspector.request import Json, Request, brief
from langgraph_souvenir.inspector.retention import strength

_LISTED = 30
_NODES = 36
_SEEDS = 10


def detail(request: Request) -> Json:
    record = request.record()
    with request.catalogue() as catalogue:
        citing = request.read(catalogue.ids_at(catalogue.linking_to(record.id)[-_LISTED:]))
        history = _history(request, catalogue, record)
    links = [link for link in record.links if link.type in ("related", "contradicts")][:_LISTED]
    linked = {other.id: brief(other) for other in request.read(link.target for link in links)}
    names = ("text", "importance", "uses", "mentions", "thread_id", "occurred_at", "valid_until", "user_id")
    return {
        **brief(record),
        **{name: getattr(record, name) for name in names},
        "outdated": [[old.start, old.end] for old in record.outdated],
        "strength": strength(record, request.engine.now()),
        "evidence": [*map(brief, in_order(request.read(record.sources[:_LISTED])))],
        "derived": [brief(other) for other in citing if record.id in other.sources],
        "history": [*map(brief, history)] if len(history) > 1 else [],
        "links": [asdict(link) | {"record": linked[link.target]} for link in links if link.target in linked],
        "trace": [*map(asdict, record.trace)],
    }


def graph(request: Request) -> Json:
    """The surroundings of one record, or else of those with the most links."""
    with request.catalogue() as catalogue:
        if request.text("id"):
            layer = [request.record()]
        else:
            links = catalogue.columns["links"] * catalogue.having()
            best = np.argsort(-links, kind="stable")[:_SEEDS]
            layer = request.read(catalogue.ids_at(best[links[best] > 0]))
        nodes: dict[str, Record] = {}
        while layer:
            nodes |= {record.id: record for record in layer}
            near = [i for i in _neighbours(catalogue, layer) if i not in nodes]
            layer = request.read(near[: _NODES - len(nodes)])
    edges = {
        (link.type, *sorted([record.id, link.target])): {"source": record.id, **asdict(link)}
        for record in nodes.values()
        for link in record.links
        if link.target in nodes
    }
    return {"nodes": [*map(brief, nodes.values())], "edges": list(edges.values())}


def tree(request: Request) -> Json:
    """What one summary stands for, or else a page of the summaries that no other stands for."""
    if request.text("id"):
        return {"records": [*map(brief, in_order(request.read(request.record().sources)))]}
    with request.catalogue() as catalogue:
        found = newest_first(catalogue, catalogue.having() & catalogue.columns["top"])
        return page(request, catalogue, found[np.argsort(-catalogue.columns["level"][found], kind="stable")])


def _neighbours(catalogue: Catalogue, layer: list[Record]) -> list[str]:
    """Links of meaning come before those of evidence, which are many."""
    links = [link for record in layer for link in record.links]
    links.sort(key=lambda link: (link.type == "derived_from", link.type == "related", -link.weight))
    citing = [i for record in layer for i in catalogue.ids_at(catalogue.linking_to(record.id)[-_NODES:])]
    return [i for i in dict.fromkeys([*(link.target for link in links), *citing]) if i in catalogue.rows]


def _history(request: Request, catalogue: Catalogue, record: Record) -> list[Record]:
    """The versions that it replaced and that replaced it, oldest first."""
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
