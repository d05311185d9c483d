"""Spaced review: what is due, and what a grade changes."""

from dataclasses import replace
from datetime import timedelta
from itertools import islice

from langgraph_souvenir.core.compaction.cards import Card, cards_of, graded, record_id_of, schedule_of
from langgraph_souvenir.core.limits import check_count, check_text
from langgraph_souvenir.core.records import Event, Owner, in_order, revised
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.compaction.walking import hot_records

_MOST_CARDS = 100_000


def due_cards(engine: Engine, owner: Owner, limit: int) -> list[Card]:
    """List the longest overdue cards first, then cards never seen: facts before summaries, by importance."""
    check_count("limit", limit, _MOST_CARDS)
    now = engine.now()
    records = in_order(hot_records(engine, owner, "fact", "summary"))
    seen = {schedule.card for record in records for schedule in record.schedules}
    waiting = (record for record in records if any(each.due_at <= now for each in record.schedules))
    overdue = [
        card for record in waiting for card in cards_of(record) if card.id in seen and card.due_at <= now
    ]
    overdue.sort(key=lambda card: card.due_at)
    records.sort(key=lambda record: (record.level > 0, -record.importance))
    unseen = (card for record in records for card in cards_of(record) if card.id not in seen)
    new = islice((card for card in unseen if card.due_at <= now), limit)
    return [*overdue, *new][:limit]


def grade(engine: Engine, owner: Owner, card_id: str, grade: int) -> Card:
    """Grade a card, and return it with its next date. A second grade within a day raises ValueError."""
    record_id, now = record_id_of(check_text("card_id", card_id, 200)), engine.now()
    with engine.repository.write(owner) as transaction:
        record = transaction.get([record_id]).get(record_id) if transaction.is_hot(record_id) else None
        cards = {card.id: card for card in cards_of(record)} if record else {}
        if record is None or card_id not in cards:
            raise LookupError(f"This memory has no card {card_id[:64]!r}. Its fact may have changed or gone.")
        last = schedule_of(record, card_id)
        schedule = graded(last, grade, now)
        if last.interval_days and now < last.due_at - timedelta(days=last.interval_days - 1):
            raise ValueError(f"This card has already been graded. It is next due on {last.due_at:%Y-%m-%d}.")
        others = [each for each in record.schedules if each.card != card_id and each.card in cards]
        # Only the latest review is traced, so that reviews do not push the rest out of the trace.
        earlier = replace(record, trace=tuple(event for event in record.trace if event.action != "reviewed"))
        event = Event(now, "reviewed", "user", f"graded {grade}")
        transaction.update(revised(earlier, event, schedules=(*others, schedule)))
    return replace(cards[card_id], due_at=schedule.due_at)
