"""Forgetting curves, and the reviews that are due."""

from dataclasses import asdict
from datetime import datetime

import numpy as np

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction import forgetting
from langgraph_souvenir.core.compaction.cards import cards_of
from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.inspector.request import Json, Request, brief

_DAY = 86_400
_CURVES = 8
_CANDIDATES = 100
_CARDS = 20
_MOST_READ = 1_000  # records, in search of those cards


def strength(record: Record, now: datetime) -> Json:
    return {
        "retention": forgetting.retention(record, now),
        "stability_days": forgetting.stability_days(record),
        "idle_days": max(0.0, (now - forgetting.last_rehearsed(record)).total_seconds() / _DAY),
        "can_fade": forgetting.can_fade(record),
        "fades": forgetting.fades(record, now),
    }


def curves(request: Request) -> Json:
    now, which = request.engine.now(), request.choice("which", ("weakest", "strongest"))
    with request.catalogue() as catalogue:
        columns, facts = (
            catalogue.columns,
            catalogue.having(scope=request.scope, kind="fact", status="active"),
        )
        found = np.flatnonzero(facts & columns["can_fade"])
        idle_days = np.maximum(0, now.timestamp() - columns["rehearsed"][found]) / _DAY
        retention = np.exp(-idle_days / columns["stability"][found])
        ranked = found[np.argsort(-retention if which == "strongest" else retention, kind="stable")]
        ids = catalogue.ids_at(ranked[:_CANDIDATES])
        # A recall is not a write, so the catalogue may have missed it.
        catalogue.replace(ids, records := request.read(ids))
        faded = int(catalogue.having(scope=request.scope, kind="fact", status="archived").sum())
    records.sort(key=lambda record: forgetting.retention(record, now), reverse=which == "strongest")
    return {
        "can_fade": len(found),
        "kept": int(facts.sum()) - len(found),
        "faded": faded,
        "records": [brief(record) | strength(record, now) for record in records[:_CURVES]],
    }


def reviews(request: Request) -> Json:
    """List the due cards but those `skipped`, as `Memory.due_reviews` does, without reading every fact."""
    now, skipped = request.engine.now(), set(check_names("skipped", request.arguments.get("skipped", ())))
    with request.catalogue() as catalogue:
        is_due = catalogue.columns["due"] <= now.timestamp()
        found = np.flatnonzero(catalogue.having(scope=request.scope) & is_due)
        due = catalogue.columns[found]
        order = np.lexsort(
            [due["said"], -due["importance"], due["level"] > 0, np.where(due["reviewed"], due["due"], np.inf)]
        )
        ids = catalogue.ids_at(found[order[: _MOST_READ + len(skipped)]])
    cards: list[Json] = []
    for batch in batches(ids, _CARDS):
        for record in request.read(batch):
            waiting = (card for card in cards_of(record) if card.due_at <= now and card.id not in skipped)
            cards += [asdict(card) | {"record": brief(record)} for card in waiting]
        if len(cards) > _CARDS:
            break
    return {"cards": cards[:_CARDS], "more": len(cards) > _CARDS}
