"""Archives weak, unimportant facts, and gives one that is said again its history back."""

from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.compaction.forgetting import fades, retention
from langgraph_souvenir.core.records import Event, Owner, Record, citing, revised
from langgraph_souvenir.core.text.terms import words
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.compaction.walking import hot_records, revise

_TOPIC = "faded"  # the ids of the latest facts to fade, which spares reading the whole archive
_LISTED = 5_000


def fade(engine: Engine, owner: Owner, *, dry_run: bool) -> dict[str, int]:
    now, metadata = engine.now(), engine.repository.metadata
    listed: list[str] = metadata.get(_TOPIC, owner=owner) or []
    facts = {fact.id: fact for fact in hot_records(engine, owner, "fact")}
    past = {_statement(old): old for old in engine.repository.fetch(listed) if _is_faded(old)}
    duplicates = [(fact, old) for fact in facts.values() if (old := past.pop(_statement(fact), None))]
    for fact, old in duplicates:
        facts[fact.id] = _with_past(fact, old, now)
        if not dry_run:
            _reunite(engine, owner, fact.id, old.id, now)
    weak = sorted(fact.id for fact in facts.values() if fades(fact, now))
    if dry_run or not weak:
        return {"faded": len(weak), "revived": len(duplicates)}
    metadata.put(_TOPIC, list(dict.fromkeys([*listed, *weak]))[-_LISTED:], owner=owner)
    faded = revise(engine, owner, weak, lambda fact, _: _faded(fact, engine.usage.current(fact), now))
    return {"faded": faded, "revived": len(duplicates)}


def _faded(fact: Record, with_uses: Record, now: datetime) -> Record:
    if not fades(with_uses, now):
        return fact
    event = Event(now, "faded", "compaction", f"unused, and retention fell to {retention(fact, now):.0%}")
    return revised(fact, event, status="archived")


def _is_faded(record: Record) -> bool:
    actions = [event.action for event in record.trace if event.action in ("faded", "merged")]
    return record.status == "archived" and actions[-1:] == ["faded"]


def _statement(fact: Record) -> tuple[object, ...]:
    claim, sorted_metadata = fact.claim, tuple(sorted(fact.metadata.items()))
    said = replace(claim, value=" ".join(words(claim.value))) if claim else tuple(words(fact.text))
    return fact.user_id, fact.scope, fact.speaker, fact.origin, fact.kind, sorted_metadata, said


def _reunite(engine: Engine, owner: Owner, fact_id: str, old_id: str, now: datetime) -> None:
    """Merge a faded fact into the new record that was stored when it was said again."""
    with engine.repository.write(owner) as transaction:
        found = transaction.get([fact_id, old_id])
        if len(found) == 2 and _is_faded(old := found[old_id]):
            transaction.update(_with_past(found[fact_id], old, now))
            transaction.update(revised(old, Event(now, "merged", "compaction", f"into {fact_id}")))


def _with_past(fact: Record, old: Record, now: datetime) -> Record:
    return revised(
        fact,
        Event(now, "revived", "compaction", f"said again after {old.id} had faded"),
        mentions=fact.mentions + old.mentions,
        said_at=min(fact.said_at, old.said_at),
        importance=max(fact.importance, old.importance),
        links=fact.links + citing(source for source in old.sources if source not in fact.sources),
        message_ids=tuple(dict.fromkeys(fact.message_ids + old.message_ids)),
    )
