"""Correct an episode or a summary, so that the facts drawn from it follow."""

from dataclasses import replace

from langgraph_souvenir.core.compaction.lines import Line, role_in
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.rules.candidates import likeliest_source
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.passages import Statement
from langgraph_souvenir.core.records import Event, Link, Outdated, Record, revised
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.extraction_batch import message_of
from langgraph_souvenir.engine.write.outdate import retire, supersede, with_link
from langgraph_souvenir.engine.write.reconcile import fact_from
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.transaction import Transaction


def reword(engine: Engine, transaction: Transaction, old: Record, text: str, vector: Vector) -> Record:
    """Put a record with this text in the place of `old`: the same kind, date, thread and sources.

    A removed sentence ends its facts, and an added one may give new facts. One that stays changes nothing,
    so what had ended stays ended.
    """
    now = engine.now()
    moved = ((text.find(old.text[each.start : each.end]), each) for each in old.outdated)
    new = replace(
        old,
        id=transaction.free_id(old.id, text),
        text=text,
        status="active",
        parent=None,
        pending=False,
        entities=entities_in(text)[:12],
        outdated=tuple(Outdated(at, at + each.end - each.start, each.since) for at, each in moved if at >= 0),
        links=(*old.links, Link("supersedes", old.id)),
        trace=(Event(now, "remembered", "user"),),
        schedules=(),
    )
    event = Event(now, "corrected", "user", f"by {new.id}")
    _end_what_was_removed(transaction, old, new, event)
    retire(transaction, transaction.get([old.id])[old.id], now, event)
    ended = transaction.get([old.id])[old.id]
    transaction.update(revised(ended, event, status="superseded", valid_until=now, pending=False))
    new = transaction.add(new, vector)
    for child in transaction.get(old.sources).values():
        if child.parent == old.id:
            transaction.update(replace(child, parent=new.id))
    _learn_what_was_added(engine, transaction, old, new)
    return transaction.get([new.id])[new.id]


def episodes_behind(stored: OwnerRecords, record: Record) -> list[Record]:
    """Return the episodes behind a record, through summaries of any depth. An episode is behind itself."""
    layer, episodes = [record], dict[str, Record]()
    while layer:
        episodes |= {each.id: each for each in layer if each.kind == "episodic"}
        layer = list(stored.get(source for each in layer for source in each.sources).values())
    return list(episodes.values())


def _lines(record: Record) -> list[Line]:
    """Split a record into sentences, each with the speaker that a summary gives it."""
    lines = map(Line.read, record.text.split("\n")) if record.level else [Line("", "", record.text)]
    return [Line(line.voice, "", sentence) for line in lines for sentence in sentences(line.words)]


def _end_what_was_removed(transaction: Transaction, old: Record, new: Record, event: Event) -> None:
    """End the facts that rest on the removed sentences alone, and outdate those under a summary."""
    removed = [line.words for line in _lines(old) if line.words not in new.text]
    behind = {old.id, *(episode.id for episode in episodes_behind(transaction, old))}
    kept = [replace(new, text=line.words, origin="user") for line in _lines(new)]
    for fact in transaction.get(transaction.ids("fact")).values():
        if fact.status == "active" and fact.sources and behind.issuperset(fact.sources):
            was_removed = Statement(fact).in_evidence("\n".join(removed))
            if was_removed and all(check_grounding(fact.text, [line]) for line in kept):
                supersede(transaction, fact, replace(new, links=()), event.at, event)
            elif not old.level:
                transaction.update(with_link(fact, Link("derived_from", new.id)))
    for episode in transaction.get(behind - {old.id}).values():
        found = ((episode.text.find(words), len(words)) for words in removed)
        if spans := [Outdated(at, at + length, event.at) for at, length in found if at >= 0]:
            transaction.update(replace(episode, outdated=tuple(dict.fromkeys([*episode.outdated, *spans]))))


def _learn_what_was_added(engine: Engine, transaction: Transaction, old: Record, new: Record) -> None:
    """Store the facts in the user's new sentences, dated and erased with the episode that they correct."""
    episodes = [episode for episode in episodes_behind(transaction, new) if episode.origin == "user"]
    event = Event(engine.now(), "extracted", "rules", "a correction")
    for line in _lines(new):
        if line.words not in old.text and (role_in(line.voice) == "user" if new.level else episodes):
            said = replace(likeliest_source(str(line), episodes or [new]), text=line.words, origin="user")
            for candidate in learn.by_rules(message_of([said])):
                learn.keep(engine, transaction, fact_from(candidate, [said], "user", event))
