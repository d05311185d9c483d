"""When a fact ends, so do the words that stated it, or it would come back through them."""

from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.passages import Forms, Span, Statement, text_at
from langgraph_souvenir.core.records import Event, Link, Outdated, Record, revised
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.stores.draft import Draft
from langgraph_souvenir.stores.search import traits
from langgraph_souvenir.stores.search.index import Index, key_tag


def supersede(draft: Draft, old: Record, new: Record, since: datetime, event: Event) -> Record:
    """Ends `old`, which must be stored. Returns `new` with a link to it, for the caller to store."""
    draft.update(revised(old, event, status="superseded", valid_until=since))
    statement = Statement(old)
    evidence = draft.get(source for source in old.sources if source not in new.sources).values()
    for episode in [*evidence, *_replies(draft, list(evidence))]:
        mark(draft, episode.id, statement, since, event, is_evidence=True)
    for echo in _echoes(draft, statement):
        if echo not in new.sources:
            mark(draft, echo, statement, since, event, is_evidence=False)
    return with_link(new, Link("supersedes", old.id))


def mark(
    draft: Draft,
    record_id: str | None,
    statement: Statement,
    since: datetime,
    event: Event,
    *,
    is_evidence: bool,
) -> None:
    """Marks the sentences that make the statement, in a record and in each summary above it."""
    find = statement.in_evidence if is_evidence else statement.in_any
    while record_id and (record := draft.get([record_id]).get(record_id)):
        if record.said_at <= since and (spans := find(record.text)):
            draft.update(_outdated(record, spans, since, event))
        record_id = record.parent


def retire(draft: Draft, episode: Record, since: datetime, event: Event) -> None:
    """Ends a whole episode, because its message was edited."""
    draft.update(_outdated(episode, [(0, len(episode.text))], since, event))


def with_link(record: Record, link: Link) -> Record:
    return record if link in record.links else replace(record, links=(*record.links, link))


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


def _replies(draft: Draft, episodes: list[Record]) -> list[Record]:
    """The assistant's answers to these episodes, which tend to repeat them."""
    index, replies = draft.shelf.index, []
    for episode in episodes:
        if episode.id in index.rows and (row := index.columns["next"][index.rows[episode.id]]) >= 0:
            replies.append(index.ids[row])
        elif episode.parent and (summary := draft.get([episode.parent]).get(episode.parent)):
            replies += summary.sources[summary.sources.index(episode.id) + 1 :][:1]
    return [reply for reply in draft.get(replies).values() if reply.origin == "agent"]


def _echoes(draft: Draft, statement: Statement) -> list[str]:
    """Episodes and summaries that hold every word of the statement, archived ones included."""
    echoes: list[str] = []
    indexes = [draft.shelf.index] if len(statement.words) > 1 else []
    under = [tuple(map(key_tag, forms)) for forms in statement.words]
    while indexes:
        for index in indexes:
            echoes += _holding(index, statement.words, traits.EPISODE | traits.SUMMARY)
        indexes = draft.shelf.chains([i for index in indexes for i in _holding(index, under, traits.SUMMARY)])
    return echoes


def _holding(index: Index, words: Forms, trait: int) -> list[str]:
    holders = [{found for form in forms for found in index.tagged(form, trait)} for forms in words]
    return sorted(set.intersection(*holders))
