"""End a fact, and mark the sentences that stated it as outdated, so that recall cannot bring it back."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from itertools import chain

from langgraph_souvenir.core.compaction.lines import Line, role_in
from langgraph_souvenir.core.passages import Span, Statement, text_at
from langgraph_souvenir.core.records import Event, Link, Outdated, Record, revised
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import words
from langgraph_souvenir.stores.transaction import Transaction

LEAST_OCCASIONS = 3  # on which an inferred fact must rest
_INFERENCES_READ = 16


def supersede(transaction: Transaction, old: Record, new: Record, since: datetime, event: Event) -> Record:
    """End `old`, which must be stored. Return `new` with a link to it, for the caller to store."""
    transaction.update(revised(old, event, status="superseded", valid_until=since))
    statement = Statement(old)
    evidence = transaction.get(source for source in old.sources if source not in new.sources).values()
    for episode in evidence:
        _mark(transaction, episode.id, statement, statement.in_evidence, since, event)
    for reply in _replies(transaction, list(evidence)):
        _mark(transaction, reply.id, statement, statement.in_context, since, event)
    echoes = chain.from_iterable(transaction.containing(statement.words, "episode", "summary"))
    for echo in transaction.get(echoes).values():
        if echo.id not in new.sources and statement.concerns(echo):
            _mark(transaction, echo.id, statement, statement.in_any, since, event)
    _end_inferences(transaction, old, since, event, spared=new.id)
    return with_link(new, Link("supersedes", old.id))


def retire(transaction: Transaction, episode: Record, since: datetime, event: Event) -> None:
    """End a whole episode, because its message was edited."""
    transaction.update(_outdated(episode, [(0, len(episode.text))], since, event))
    for sentence in sentences(episode.text) if episode.parent else ():
        statement = Statement(replace(episode, text=sentence))
        _mark(transaction, episode.parent, statement, statement.in_any, since, event)
    _end_inferences(transaction, episode, since, event)


def with_link(record: Record, link: Link) -> Record:
    return record if link in record.links else replace(record, links=(*record.links, link))


def _mark(
    transaction: Transaction,
    record_id: str | None,
    statement: Statement,
    find: Callable[[str], list[Span]],
    since: datetime,
    event: Event,
) -> None:
    """Mark the sentences that make the statement, in a record and in each summary above it."""
    while record_id and (record := transaction.get([record_id]).get(record_id)):
        spans = [span for span in find(record.text) if not is_anothers_line(record, span, statement.fact)]
        if record.said_at <= since and spans:
            transaction.update(_outdated(record, spans, since, event))
        record_id = record.parent


def voice_at(summary: Record, span: Span) -> str:
    """Return the speaker of this stretch of a summary, or "" in a model's prose."""
    return Line.read(summary.text[summary.text.rfind("\n", 0, span[0]) + 1 : span[1]]).voice


def is_anothers_line(summary: Record, span: Span, fact: Record) -> bool:
    if not summary.level or fact.origin != "user" or not fact.speaker:
        return False
    voice = voice_at(summary, span)
    is_named = voice not in ("", "User") and role_in(voice) == "user"
    return is_named and words(voice)[:2] != words(fact.speaker)[:2]


def _end_inferences(
    transaction: Transaction, ended: Record, since: datetime, event: Event, spared: str = ""
) -> None:
    """End the inferred facts that no longer have enough evidence."""
    shared = transaction.derived_facts_like(ended.text)
    nearest = sorted(shared.keys() - {spared}, key=lambda i: (-shared[i], i))[:_INFERENCES_READ]
    for fact in transaction.get(nearest).values():
        if fact.origin != "inferred" or fact.status != "active":
            continue
        statement = Statement(fact)
        lapsed = sum(_has_lapsed(source, statement) for source in transaction.get(fact.sources).values())
        if lapsed and len(fact.sources) - lapsed < LEAST_OCCASIONS:
            why = Event(event.at, "superseded", event.actor, "its evidence is outdated")
            transaction.update(revised(fact, why, status="superseded", valid_until=max(since, fact.said_at)))


def _has_lapsed(episode: Record, statement: Statement) -> bool:
    if episode.valid_until is not None:
        return True
    return bool(statement.in_evidence(episode.text)) and not statement.in_evidence(text_at(episode))


def _outdated(record: Record, spans: list[Span], since: datetime, event: Event) -> Record:
    marked = {(old.start, old.end) for old in record.outdated}
    added = tuple(Outdated(start, end, since) for start, end in spans if (start, end) not in marked)
    if not added:
        return record
    event = Event(event.at, "outdated", event.actor, event.reason)
    record = revised(record, event, outdated=record.outdated + added)
    if record.level or not is_small_talk(text_at(record)):
        return record
    status = "superseded" if record.status == "active" else record.status
    return replace(record, status=status, valid_until=max(old.since for old in record.outdated))


def _replies(transaction: Transaction, episodes: list[Record]) -> list[Record]:
    """Return the assistant's answers to these episodes, which tend to repeat them."""
    replies = []
    for episode in episodes:
        if following := transaction.neighbour(episode.id, "next"):
            replies.append(following)
        elif episode.parent and (summary := transaction.get([episode.parent]).get(episode.parent)):
            replies += summary.sources[summary.sources.index(episode.id) + 1 :][:1]
    return [reply for reply in transaction.get(replies).values() if reply.origin == "agent"]
