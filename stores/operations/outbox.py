"""Extraction off the turn's path. An episode is stored as pending, and cleared with its facts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.episodes import Utterance, message_key
from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.verify import unsupported
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, check_choice, check_share, check_text
from langgraph_souvenir.core.records import Event, Owner, Record, in_order
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.table import batches
from langgraph_souvenir.stores.engine import Engine
from langgraph_souvenir.stores.operations import learning
from langgraph_souvenir.stores.operations.reconciling import fact_from
from langgraph_souvenir.stores.search import traits

logger = logging.getLogger("langgraph_souvenir")

# New episodes, the turns around them, and stored facts that they may change.
Extractor = Callable[[Sequence[Record], Sequence[Record], Sequence[Record]], list[Candidate]]
OwnExtractor = Callable[[Sequence[Record]], Iterable[str | Mapping[str, Any]]]
BATCH = 20
_KNOWN_PER_EPISODE = 3


def drain(engine: Engine, extractor: Extractor | None, *, wait: bool, stopping: Callable[[], bool]) -> None:
    """Extracts from every pending episode. Without `wait`, it skips owners that another worker is on."""
    waiting = defaultdict(list)
    for row in engine.library.table.scan(rows.PENDING):
        record = rows.record_of(row)
        waiting[rows.owner_of(record), record.user_id].append(record)
    for (owner, _), episodes in waiting.items():
        with engine.library.leases.hold(f"outbox:{owner.key}", wait=wait) as held:
            messages = [list(pieces) for _, pieces in groupby(in_order(episodes), key=message_key)]
            for batch in _batched(messages) if held else []:
                if stopping():
                    return
                _extract(engine, extractor, owner, batch)


def adapted(extractor: OwnExtractor) -> Extractor:
    """A user's function, which returns texts or mappings, as an extractor."""

    def extract(episodes: Sequence[Record], *_: Sequence[Record]) -> list[Candidate]:
        return [_candidate(item, episodes) for item in extractor(episodes)]

    return extract


def _candidate(item: str | Mapping[str, Any], episodes: Sequence[Record]) -> Candidate:
    given = {"text": item} if isinstance(item, str) else item
    text = check_text("text", given["text"], MAX_FACT_CHARACTERS)
    cited = [episode for episode in episodes if episode.id in given.get("sources", ())]
    cited = cited or [learning.stating(text, episodes)]
    described = describe(text, said_at=cited[-1].said_at)
    kind: Any = given.get("kind", "semantic")
    check_choice("kind", kind, ("semantic", "procedural"))
    return replace(
        learning.of_kind(described, kind),
        importance=check_share("importance", given.get("importance", described.importance)),
        sources=tuple(episode.id for episode in cited),
    )


def _batched(messages: list[list[Record]]) -> Iterable[list[list[Record]]]:
    batch: list[list[Record]] = []
    for pieces in messages:
        if batch and sum(map(len, batch)) + len(pieces) > BATCH:
            yield batch
            batch = []
        batch.append(pieces)
    if batch:
        yield batch


def _extract(engine: Engine, extractor: Extractor | None, owner: Owner, messages: list[list[Record]]) -> None:
    with engine.library.reading(owner) as shelf:
        episodes = [e for e in shelf.get(e.id for pieces in messages for e in pieces).values() if e.pending]
    if not episodes:
        return
    whole = {
        e.id: Utterance("\n".join(piece.text for piece in pieces), pieces)
        for pieces in messages
        for e in pieces
    }
    proposed = _proposed(engine, extractor, owner, episodes) if extractor else None
    trusted = proposed is None
    if proposed is None:
        proposed = [each for pieces in messages for each in learning.by_rules(whole[pieces[0].id])]
    proposed = [replace(each, text=engine.redactor.redact(each.text)) for each in proposed]
    vectors = engine.embedder.by_text([candidate.text for candidate in proposed])
    with engine.writing(owner) as draft:
        # Whatever was erased or edited meanwhile yields nothing.
        still = {e.id: e for e in draft.get(e.id for e in episodes).values() if e.pending}
        for episode in still.values():
            draft.update(replace(episode, pending=False))
        for candidate in proposed:
            if not still.keys() >= set(candidate.sources):
                continue
            evidence = [still[source] for source in candidate.sources]
            doubt = None if trusted else _doubt(candidate, evidence, whole)
            event = Event(
                engine.now(),
                "quarantined" if doubt else "extracted",
                "rules" if trusted else "model",
                doubt or "",
            )
            fact = replace(
                fact_from(candidate, evidence, "user", event), status="quarantined" if doubt else "active"
            )
            learning.keep(engine, draft, fact, vectors, candidate.replaces)


def _proposed(
    engine: Engine, extractor: Extractor, owner: Owner, episodes: list[Record]
) -> list[Candidate] | None:
    """None if the extractor failed, and the rules must do."""
    context, known = _context(engine, owner, episodes)
    try:
        return [each for part in batches(episodes, BATCH) for each in extractor(part, context, known)]
    except Exception as error:  # noqa: BLE001  A user's extractor may raise anything, and quote the text.
        logger.warning(
            "Extraction failed, so the rules read %d messages instead: %s", len(episodes), cause_of(error)
        )
        engine.usage.tally("extraction:fallbacks")
        return None
    finally:
        engine.tally_model_usage()


def _context(engine: Engine, owner: Owner, episodes: list[Record]) -> tuple[list[Record], list[Record]]:
    """The assistant's turn before each episode, and the stored facts nearest to each."""
    with engine.library.reading(owner) as shelf:
        index = shelf.index
        places = np.array([index.rows[episode.id] for episode in episodes if episode.id in index.rows], int)
        before = index.columns["previous"][places]
        facts = index.having(traits.FACT)
        facts = facts[index.columns["until"][facts] == np.inf]
        nearest = [
            facts[np.argsort(-index.cosines(v)[facts])[:_KNOWN_PER_EPISODE]] for v in index.vectors(places)
        ]
        context = shelf.get(index.ids_at(before[before >= 0])).values()
        known = shelf.get(i for found in nearest for i in index.ids_at(found)).values()
    user_id = episodes[0].user_id
    return (
        [turn for turn in context if turn.origin == "agent" and turn.user_id == user_id],
        [fact for fact in known if fact.user_id == user_id],
    )


def _doubt(candidate: Candidate, evidence: list[Record], whole: Mapping[str, Utterance]) -> str | None:
    """Why the candidate cannot be trusted, if it cannot. Pasted or quoted words support nothing."""
    if reason := unsupported(candidate.text, evidence):
        return reason
    own = [replace(episode, text=" ".join(own_sentences(whole[episode.id].text))) for episode in evidence]
    return unsupported(candidate.text, own) and "it rests on quoted or pasted text"
