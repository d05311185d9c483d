"""Ages links, names themes, then links what is new.

Each step follows from the records alone and changes nothing when it is done twice, and records are marked
as linked last. So a run that is killed and run again ends where an unbroken one does.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction import network
from langgraph_souvenir.core.compaction.clusters import Points, points_of
from langgraph_souvenir.core.compaction.network import Node
from langgraph_souvenir.core.compaction.themes import MOST_THEMES, bridges, find_themes
from langgraph_souvenir.core.pacing import paced
from langgraph_souvenir.core.records import Event, Link, Owner, Record, revised
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.compaction.walking import hot_records, revise
from langgraph_souvenir.stores.transaction import Transaction

_Pairs = dict[tuple[str, str], float]  # the weight of a link, by the ids of its ends


@dataclass(slots=True)
class _Survey:
    """One reading of an owner's active records."""

    nodes: list[Node] = field(default_factory=list)
    themes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    new: set[str] = field(default_factory=set)
    ageing: list[str] = field(default_factory=list)
    pruned: int = 0
    strengthened: int = 0


def link(engine: Engine, owner: Owner, *, dry_run: bool) -> dict[str, int]:
    now = engine.now()
    period = network.period_of(now)
    if not dry_run:
        engine.usage.flush()
    engine.vectors.finish_for(owner)
    survey = _survey(engine, owner, period)
    counts = {"links": 0, "strengthened": survey.strengthened, "pruned": survey.pruned}
    if not dry_run:
        revise(engine, owner, survey.ageing, lambda record, transaction: _aged(record, transaction, period))
    names, named = dict[str, list[str]](), set[str]()
    grown, suggested = _Pairs(), _Pairs()
    similarity = engine.repository.embedder_profile.similarity
    # Each scope has its own themes and links.
    for scope in {node.scope for node in survey.nodes if node.id in survey.new}:
        if not (found := _points(engine, owner, [node for node in survey.nodes if node.scope == scope])):
            continue
        nodes, points = found
        themes = find_themes(nodes, points, similarity)
        names |= {nodes[n].id: theme.names_for(nodes[n]) for theme in themes for n in theme.members}
        named |= {name for theme in themes if (name := theme.name or theme.subject)}
        new = [number for number, node in enumerate(nodes) if node.id in survey.new]
        grown |= _pairs(nodes, paced(network.associations(nodes, points, new, similarity)))
        suggested |= _pairs(nodes, bridges(themes, nodes, points, similarity))
    names = {i: more for i, more in names.items() if _with(survey.themes[i], more) != survey.themes[i]}
    offers = _offers(grown, period, suggested=False), _offers(suggested, period, suggested=True)
    mark = Event(now, "associated", "compaction", "with the memories that it resembles")

    def organised(record: Record, transaction: Transaction) -> Record:
        links = [
            link for each in offers for link in each.get(record.id, ()) if _exists(link.target, transaction)
        ]
        themes = _with(record.themes, map(engine.redactor.redact, names.get(record.id, ())))
        return replace(network.joined(record, links), themes=themes)

    if not dry_run:
        revise(engine, owner, sorted({*names, *offers[0], *offers[1]}), organised)
        revise(engine, owner, sorted(survey.new), lambda r, _: r if _is_linked(r) else revised(r, mark))
    return counts | {"links": len(grown), "themes": len(named), "suggested": len(suggested)}


def _survey(engine: Engine, owner: Owner, period: int) -> _Survey:
    survey = _Survey()
    for record in paced(hot_records(engine, owner)):
        survey.nodes.append(Node.of(record))
        survey.themes[record.id] = record.themes
        if not _is_linked(record):
            survey.new.add(record.id)
        if record.used_with or any(0 < link.grown < period for link in record.links):
            survey.ageing.append(record.id)
            kept = {link.target for link in network.aged(record, period).links}
            survey.pruned += sum(link.target not in kept for link in record.links)
            survey.strengthened += len(kept.intersection(record.used_with))
    survey.nodes.sort(key=lambda node: node.id)
    return survey


def _points(engine: Engine, owner: Owner, nodes: Sequence[Node]) -> tuple[list[Node], Points] | None:
    """Return the nodes that are still there, with their vectors."""
    present, points = [], []
    for batch in batches(nodes, 2_000):
        with engine.repository.read(owner) as stored:
            here = [node for node in batch if stored.is_hot(node.id)]
            vectors = stored.hot_vectors([node.id for node in here])
        present += here
        points.append(points_of(vectors))
    return (present, np.concatenate(points)) if present else None


def _pairs(nodes: Sequence[Node], found: Iterable[tuple[int, int, float]]) -> _Pairs:
    return {(nodes[min(one, other)].id, nodes[max(one, other)].id): weight for one, other, weight in found}


def _offers(pairs: _Pairs, period: int, *, suggested: bool) -> dict[str, list[Link]]:
    offers = defaultdict(list)
    for (one, other), weight in pairs.items():
        offers[one].append(Link("related", other, weight, suggested, period))
        offers[other].append(Link("related", one, weight, suggested, period))
    return offers


def _aged(record: Record, transaction: Transaction, period: int) -> Record:
    # Recall shows what has no scope beside what has one, and that must not link them.
    peers = {
        other.id for other in transaction.get(set(record.used_with)).values() if other.scope == record.scope
    }
    companions = tuple(other for other in record.used_with if other in peers)
    return network.aged(replace(record, used_with=companions), period)


def _with(themes: tuple[str, ...], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*themes, *more]))[: max(MOST_THEMES, len(themes))]


def _exists(record_id: str, transaction: Transaction) -> bool:
    return record_id not in transaction.erased


def _is_linked(record: Record) -> bool:
    """Tell whether a record has been linked since an erasure last changed its words."""
    marks = [event.action for event in record.trace if event.action in ("associated", "rebuilt")]
    return marks[-1:] == ["associated"]
