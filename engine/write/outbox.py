"""Extraction off the turn's path. An episode is stored as pending, and cleared with its facts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.episodes import Utterance, message_key
from langgraph_souvenir.core.records import Event, Owner, in_order
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.extraction_batch import Batch, Extractor
from langgraph_souvenir.engine.write.reconcile import fact_from

logger = logging.getLogger("langgraph_souvenir")
BATCH = 20  # episodes a request


def drain(engine: Engine, extractor: Extractor | None, *, wait: bool, stopping: Callable[[], bool]) -> None:
    """Extracts from every pending episode. Without `wait`, it skips owners that another worker is on."""
    waiting = defaultdict(list)
    for record in engine.repository.pending():
        waiting[record.owner, record.user_id].append(record)
    for (owner, _), episodes in waiting.items():
        grouped = (list(pieces) for _, pieces in groupby(in_order(episodes), key=message_key))
        messages = [Utterance("\n".join(piece.text for piece in pieces), pieces) for pieces in grouped]
        with engine.repository.leases.hold(f"outbox:{owner.key}", wait=wait) as held:
            for some in _batched(messages) if held else []:
                if stopping():
                    return
                _extract(engine, extractor, owner, some)


def _batched(messages: list[Utterance]) -> Iterator[list[Utterance]]:
    batch: list[Utterance] = []
    for message in messages:
        if batch and sum(len(each.episodes) for each in [*batch, message]) > BATCH:
            yield batch
            batch = []
        batch.append(message)
    yield batch


def _extract(engine: Engine, extractor: Extractor | None, owner: Owner, messages: list[Utterance]) -> None:
    with engine.repository.read(owner) as stored:
        batch = Batch.of(stored, messages)
    if not batch.episodes:
        return
    proposed = _proposed(engine, extractor, batch) if extractor else None
    actor = "rules" if proposed is None else "model"
    if proposed is None:
        proposed = [candidate for message in messages for candidate in learn.by_rules(message)]
    proposed = [replace(each, text=engine.redactor.redact(each.text)) for each in proposed]
    rejection_reasons = [batch.rejection_reason(each) if actor == "model" else None for each in proposed]
    vectors = engine.embedder.by_text([candidate.text for candidate in proposed])
    with engine.repository.write(owner) as transaction:
        # Whatever was erased or edited meanwhile yields nothing.
        still = {e.id: e for e in transaction.get(e.id for e in batch.episodes).values() if e.pending}
        for episode in still.values():
            transaction.update(replace(episode, pending=False))
        for candidate, rejection_reason in zip(proposed, rejection_reasons, strict=True):
            if still.keys() >= set(candidate.sources):
                event = Event(
                    engine.now(),
                    "quarantined" if rejection_reason else "extracted",
                    actor,
                    rejection_reason or "",
                )
                fact = fact_from(candidate, [still[source] for source in candidate.sources], "user", event)
                fact = replace(fact, status="quarantined" if rejection_reason else "active")
                learn.keep(engine, transaction, fact, vectors, candidate.replaces)


def _proposed(engine: Engine, extractor: Extractor, batch: Batch) -> list[Candidate] | None:
    """None if the extractor failed, and the rules must do."""
    try:
        parts = batches(batch.episodes, BATCH)
        return [candidate for part in parts for candidate in extractor(part, batch.context, batch.known)]
    except Exception as error:  # noqa: BLE001  A user's extractor may raise anything, and quote the text.
        count = len(batch.episodes)
        logger.warning("Extraction failed, so the rules read %d messages instead: %s", count, cause_of(error))
        engine.usage.tally("extraction:fallbacks")
        return None
    finally:
        engine.tally_model_usage()
