from dataclasses import replace

import pytest

from langgraph_souvenir.core.compaction.cards import cards_of
from langgraph_souvenir.core.records import Outdated, Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.engine.review import due_cards, grade
from tests.support.basics import START, day, fake_key

ANN = Owner.of("ann")


def due(memory, limit=20):
    return due_cards(engine_of(memory), ANN, limit)


def prompts(cards):
    return [(card.question, card.answer) for card in cards]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I live in Lyon.", [("Where do you live?", "Lyon")]),
        ("J'habite à Lyon.", [("Où habitez-vous ?", "Lyon")]),
        ("I'm allergic to peanuts.", [("I'm allergic to p____.", "peanuts")]),
        ("We sailed on 6 October 2023.", [("We sailed on ____.", "6 October 2023")]),
        ("My sister lives in Oslo.", [("My sister lives in ____.", "Oslo")]),
        (
            "Backups are kept for 35 days. Why so long? The auditors asked for it in Geneva.",
            [("Backups are kept for ____ days.", "35"), ("The auditors asked for it in ____.", "Geneva")],
        ),
    ],
)
def test_each_card_asks_one_thing(memory, text, expected):
    memory.remember(text, user_id="ann")
    assert prompts(due(memory)) == expected


def test_a_placeholder_is_never_the_answer(memory):
    memory.remember(f"The deploy token is {fake_key()}.", user_id="ann")
    assert all("REDACTED" not in card.answer for card in due(memory))
    memory.remember("The deploy window opens at 14:30.", user_id="ann")
    assert "14:30" in [card.answer for card in due(memory)]


def test_a_summary_gives_its_key_statements_that_still_hold(memory):
    text = "Ann: Thanks, Bob!\nAnn (2024-03-04): We rented the flat in Porto.\nBob: I drive a Corolla."
    summary = replace(memory.remember("A note.", user_id="ann"), text=text, level=1, claim=None)
    ended = Outdated(text.index("Bob: I"), len(text), START)
    assert len(cards_of(summary)) == 2
    assert prompts(cards_of(replace(summary, outdated=(ended,)))) == [
        ("Ann (2024-03-04): We rented the flat in ____.", "Porto")
    ]


def test_a_grade_sets_the_next_date_and_overdue_cards_come_first(memory, clock):
    engine = engine_of(memory)
    memory.remember("I have a red bike.", user_id="ann")
    [card] = due(memory)
    assert grade(engine, ANN, card.id, 5).due_at == day(1) and due(memory) == []
    clock.advance(days=1)
    memory.remember("I'm allergic to peanuts.", user_id="ann")
    assert [each.id for each in due(memory, limit=1)] == [card.id]
    assert grade(engine, ANN, card.id, 4).due_at == day(7)
    record = memory.get(card.record_id, user_id="ann")
    assert [event.action for event in record.trace] == ["remembered", "reviewed"]
    assert "bike" not in repr(record.schedules)


def test_correcting_replaces_a_card_and_forgetting_drops_it(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    [old] = due(memory)
    memory.correct(old.record_id, "I live in Nantes.", user_id="ann")
    [new] = due(memory)
    assert new.answer == "Nantes"
    for owner, card_id in [(ANN, old.id), (ANN, ""), (Owner.of("bob"), new.id)]:
        with pytest.raises(LookupError, match="no card"):
            grade(engine_of(memory), owner, card_id, 5)
    memory.forget([new.record_id], user_id="ann")
    assert due(memory) == []


def test_a_second_grade_of_one_review_is_refused(memory, clock):
    memory.remember("I have a red bike.", user_id="ann")
    [card] = due(memory)
    for days in (1, 6):
        next_due = memory.review(card.id, 5, user_id="ann").due_at
        clock.advance(hours=3)
        with pytest.raises(ValueError, match="already been graded"):
            memory.review(card.id, 0, user_id="ann")
        clock.advance(days=days, hours=-3)
        assert [each.due_at for each in due(memory)] == [next_due]
