"""Store a new fact: it repeats a stored one, replaces one, or stands beside them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from langgraph_souvenir.core.extraction.compare import compare, related_attributes
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.records import Event, Link, Origin, Record, citing, in_order, revised
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.engine.write.outdate import supersede, with_link
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.transaction import Transaction

_NEAREST = 8
_MOST_EVIDENCE = 200
_TRUST = {"inferred": 0, "agent": 1, "tool": 1, "user": 2}


def fact_from(candidate: Candidate, evidence: Sequence[Record], origin: Origin, event: Event) -> Record:
    """Return a fact with the owner, place and time of its evidence. `reconcile` gives it an id."""
    where = _where_said(in_order(evidence))
    fact = stated(candidate, origin, where["said_at"], event)
    return replace(fact, links=citing(episode.id for episode in evidence), **where)


def _where_said(evidence: Sequence[Record]) -> dict[str, Any]:
    last = evidence[-1]
    return {
        **{
            name: getattr(last, name)
            for name in ("user_id", "space", "scope", "speaker", "thread_id", "position")
        },
        "said_at": evidence[0].said_at,
        "last_said_at": last.said_at,
        "message_ids": tuple(dict.fromkeys(i for episode in evidence for i in episode.message_ids)),
    }


def stated(candidate: Candidate, origin: Origin, at: datetime, event: Event) -> Record:
    """Return a fact that has no evidence or owner yet."""
    return Record(
        id="",
        text=candidate.text,
        kind=candidate.kind,
        origin=origin,
        category=candidate.category,
        importance=candidate.importance,
        themes=candidate.themes,
        entities=candidate.entities,
        vital=candidate.vital,
        claim=candidate.claim,
        expires_at=candidate.expires_at,
        occurred_at=candidate.occurred_at or at,
        said_at=at,
        last_said_at=at,
        trace=(event,),
    )


def reconcile(transaction: Transaction, fact: Record, vector: Vector, replaces: Sequence[str] = ()) -> Record:
    """Store the fact, or reinforce the one that it repeats. Return whichever now stands for it.

    Order goes by when things were said, so the result does not depend on when they were stored.
    """
    now, actor = fact.trace[-1].at, fact.trace[-1].actor
    if fact.status == "quarantined":
        return transaction.add(replace(fact, id=_new_id(transaction, fact)), vector)
    candidates = _candidates(transaction, fact, vector, replaces)
    verdicts = {candidate.id: _verdict(candidate, fact, replaces) for candidate in candidates}
    interrupted = [
        r for r in candidates if verdicts[r.id] == "replaces" and r.said_at < fact.said_at < r.last_said_at
    ]
    if [candidate for candidate in interrupted if _split(transaction, candidate, fact.said_at)]:
        return reconcile(transaction, fact, vector, replaces)
    for duplicate in candidates:
        if verdicts[duplicate.id] == "same" and _still_held(duplicate, fact, candidates, verdicts):
            fact = _reinforced(duplicate, fact, Event(now, "reinforced", actor))
            transaction.update(fact)
            break
    else:
        fact = transaction.add(replace(fact, id=fact.id or _new_id(transaction, fact)), vector)
    for candidate in candidates:
        if verdicts[candidate.id] == "replaces":
            fact = _ordered(transaction, transaction.get([candidate.id])[candidate.id], fact, now, actor)
        elif verdicts[candidate.id] == "contradicts" and candidate.status == fact.status == "active":
            transaction.update(with_link(candidate, Link("contradicts", fact.id)))
            fact = with_link(fact, Link("contradicts", candidate.id))
        else:
            continue
        transaction.update(fact)
    return fact


def _new_id(transaction: Transaction, fact: Record) -> str:
    # A retry has a later "now", so the time counts only where there is no evidence.
    return transaction.free_id(
        fact.user_id, fact.speaker, fact.text, fact.sources or fact.said_at.timestamp()
    )


def _candidates(transaction: Transaction, fact: Record, vector: Vector, named: Sequence[str]) -> list[Record]:
    """Return the stored facts of the same speaker that may bear on this one, newest first."""
    claim = fact.claim
    attributes = related_attributes(claim) if claim else ()
    words = terms(claim.value if claim else fact.text)[:12]
    nearest = transaction.nearest_facts(vector, _NEAREST, peers_of=fact, attributes=attributes, words=words)
    found = {record.id: record for record in nearest} | transaction.get(filter(transaction.is_hot, named))
    excluded = {fact.id, *(link.target for link in fact.links if link.type == "supersedes")}
    own = (
        r
        for r in found.values()
        if r.id not in excluded and (r.user_id, r.scope) == (fact.user_id, fact.scope) and same_voice(r, fact)
    )
    return in_order(own)[::-1]


def same_voice(one: Record, other: Record) -> bool:
    """Tell whether one person may have said both. A record without a speaker counts as anyone's."""
    return one.speaker == other.speaker or None in (one.speaker, other.speaker) or one.origin != other.origin


def _verdict(candidate: Record, fact: Record, replaces: Sequence[str]) -> str:
    earlier, later = sorted([candidate, fact], key=lambda record: record.last_said_at)
    verdict: str = compare(earlier, later)
    has_other_metadata = candidate.metadata and fact.metadata and candidate.metadata != fact.metadata
    if verdict == "same" and (has_other_metadata or candidate.is_expired(fact.said_at)):
        return "unrelated"
    if verdict in ("unrelated", "contradicts") and candidate.id in replaces:
        verdict = "replaces" if _could_replace(candidate, fact) else "contradicts"
    # Neither an agent's note nor a guess can retire what the user said.
    return (
        "contradicts" if verdict == "replaces" and _TRUST[later.origin] < _TRUST[earlier.origin] else verdict
    )


def _could_replace(old: Record, new: Record) -> bool:
    """Tell whether to believe a model that says `new` changes `old`: yes, unless their claims disagree."""
    if old.claim is None or new.claim is None:
        return not old.vital
    if old.claim.subject != new.claim.subject:
        return False
    if old.claim.negated != new.claim.negated:
        return True
    two_things = old.claim.single and new.claim.single and old.claim.attribute != new.claim.attribute
    return not two_things and not (old.vital and not old.claim.single)


def _still_held(duplicate: Record, fact: Record, candidates: list[Record], verdicts: dict[str, str]) -> bool:
    """Tell whether nothing replaced a statement between the two times that it was said."""
    start, end = min(duplicate.said_at, fact.said_at), max(duplicate.said_at, fact.said_at)
    if duplicate.valid_until is not None and fact.said_at >= duplicate.valid_until:
        return False
    return not any(verdicts[r.id] == "replaces" and start < r.said_at < end for r in candidates)


def _split(transaction: Transaction, fact: Record, at: datetime) -> bool:
    """Split a fact that was said before and after another value in two, if its evidence allows."""
    evidence = in_order(transaction.get(fact.sources).values())
    halves = [e for e in evidence if e.said_at <= at], [e for e in evidence if e.said_at > at]
    if not all(halves):
        return False
    others = tuple(link for link in fact.links if link.type != "derived_from")
    before, after = (
        replace(fact, links=citing(e.id for e in half) + others, mentions=len(half), **_where_said(half))
        for half in halves
    )
    transaction.update(before)
    transaction.add(
        replace(after, id=_new_id(transaction, after), occurred_at=after.said_at),
        transaction.vectors([fact.id])[fact.id],
    )
    return True


def _reinforced(duplicate: Record, fact: Record, event: Event) -> Record:
    new = [source for source in fact.sources if source not in duplicate.sources]
    if fact.sources and not new:
        return duplicate
    room = max(0, _MOST_EVIDENCE - len(duplicate.sources))
    message_ids = duplicate.message_ids + (fact.message_ids if room else ())
    ended = tuple(link for link in fact.links if link.type == "supersedes" and link not in duplicate.links)
    return revised(
        duplicate,
        event,
        mentions=duplicate.mentions + 1,
        said_at=min(duplicate.said_at, fact.said_at),
        last_said_at=max(duplicate.last_said_at, fact.last_said_at),
        importance=max(duplicate.importance, fact.importance),
        origin=max(duplicate.origin, fact.origin, key=_TRUST.__getitem__),
        pinned=duplicate.pinned or fact.pinned,
        vital=duplicate.vital or fact.vital,
        metadata=duplicate.metadata or fact.metadata,
        expires_at=max(duplicate, fact, key=lambda each: (each.last_said_at, each is fact)).expires_at,
        links=duplicate.links + citing(new[:room]) + ended,
        message_ids=tuple(dict.fromkeys(message_ids)),
    )


def _ordered(transaction: Transaction, candidate: Record, fact: Record, now: datetime, actor: str) -> Record:
    """End whichever of the two was said first. Return `fact` as it then stands."""
    if candidate.last_said_at <= fact.last_said_at:
        since = fact.said_at if fact.said_at >= candidate.last_said_at else fact.last_said_at
        if candidate.valid_until is None or since < candidate.valid_until:
            return supersede(
                transaction, candidate, fact, since, Event(now, "superseded", actor, f"by {fact.id}")
            )
        return fact
    since = candidate.said_at if candidate.said_at >= fact.last_said_at else candidate.last_said_at
    if fact.valid_until is None or since < fact.valid_until:
        transaction.update(
            supersede(
                transaction, fact, candidate, since, Event(now, "superseded", actor, f"by {candidate.id}")
            )
        )
    return transaction.get([fact.id])[fact.id]
