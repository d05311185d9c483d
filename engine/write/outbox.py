"""Extraction in the background. An episode is stored as pending, and cleared together with its facts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.extraction.episodes import message_key
from langgraph_souvenir.core.extraction.model import ModelExtractor
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.records import Event, Owner, Record, in_order
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.extraction_batch import Batch, Extractor
from langgraph_souvenir.engine.write.reconcile import fact_from

logger = logging.getLogger("langgraph_souvenir")
BATCH = 20  # episodes a request
_NEAREST = 8


def drain(engine: Engine, extractor: Extractor | None, *, wait: bool, stopping: Callable[[], bool]) -> None:
    """Extract from every pending episode. Without `wait`, skip the owners that another worker is on."""
    waiting = defaultdict(list)
    for record in engine.repository.pending():
        waiting[record.owner, record.user_id, record.scope].append(record)
    for (owner, *_), episodes in waiting.items():
        with engine.repository.leases.hold(f"outbox:{owner.key}", wait=wait) as held:
            for some in _in_batches(in_order(episodes)) if held else []:
                if stopping():
                    return
                _extract(engine, extractor, owner, some)


def _in_batches(episodes: list[Record]) -> Iterator[list[Record]]:
    """Cut between messages only, since a message's start may say that its rest is pasted."""
    batch: list[Record] = []
    for pieces in (list(group) for _, group in groupby(episodes, key=message_key)):
        if batch and len(batch) + len(pieces) > BATCH:
            yield batch
            batch = []
        batch += pieces
    yield batch


def _extract(engine: Engine, extractor: Extractor | None, owner: Owner, episodes: list[Record]) -> None:
    engine.vectors.finish_for(owner, [episode.id for episode in episodes])
    with engine.repository.read(owner) as stored:
        batch = Batch.of(stored, episodes)
    if not batch.episodes:
        return
    results = _verified(engine, extractor, batch)
    vectors = engine.embedder.by_text([candidate.text for candidate, _ in results])
    with engine.repository.write(owner) as transaction:
        # Whatever was erased or edited meanwhile yields nothing.
        still = {e.id: e for e in transaction.get(e.id for e in batch.episodes).values() if e.pending}
        for episode in still.values():
            transaction.update(replace(episode, pending=False))
        for candidate, event in results:
            if still.keys() >= set(candidate.sources):
                fact = fact_from(candidate, [still[source] for source in candidate.sources], "user", event)
                fact = replace(fact, status="quarantined" if event.action == "quarantined" else "active")
                nearest = transaction.nearest_facts(vectors[fact.text], _NEAREST, peers_of=fact)
                if not any(_has_ended_as(other, fact) for other in nearest):
                    learn.keep(engine, transaction, fact, vectors, candidate.replaces)


def _has_ended_as(stored: Record, fact: Record) -> bool:
    """Tell whether `observe` stored this very fact, and it was withdrawn while the extractor worked."""
    return stored.status != "active" and stored.text == fact.text and set(fact.sources) <= set(stored.sources)


def _verified(engine: Engine, extractor: Extractor | None, batch: Batch) -> list[tuple[Candidate, Event]]:
    """Return each fact to store, with its first event. One that `observe` has stored will add nothing."""
    by_rules = [candidate for message in batch.messages for candidate in learn.by_rules(message)]
    proposed = _proposed(engine, extractor, batch) if extractor else None
    now, embed = engine.now(), engine.embedder.by_text
    if proposed is None:
        return [(candidate, Event(now, "extracted", "rules")) for candidate in by_rules]
    # Beside an application's own extractor, `observe` stores only rules and vital facts.
    stored = [
        c for c in by_rules if isinstance(extractor, ModelExtractor) or c.kind == "procedural" or c.vital
    ]
    results = []
    for candidate in (replace(each, text=engine.redactor.redact(each.text)) for each in proposed):
        if reason := batch.rejection_reason(candidate, embed):
            results.append((candidate, Event(now, "quarantined", "model", reason)))
        else:
            results.append((batch.without_repeat(candidate, stored, embed), Event(now, "extracted", "model")))
    return results


def _proposed(engine: Engine, extractor: Extractor, batch: Batch) -> list[Candidate] | None:
    """Run the extractor. Return None if it failed."""
    try:
        parts = batches(batch.episodes, BATCH)
        return [candidate for part in parts for candidate in extractor(part, batch.context, batch.known)]
    except Exception as error:  # noqa: BLE001  A user's extractor may raise anything, and quote the text.
        count = len(batch.episodes)
        logger.warning("Extraction failed, so only the rules read %d messages: %s", count, cause_of(error))
        engine.usage.tally("extraction:fallbacks")
        return None
    finally:
        engine.tally_model_usage()
