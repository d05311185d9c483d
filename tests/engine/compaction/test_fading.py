import math
from dataclasses import replace

import pytest

from langgraph_souvenir.core.compaction.forgetting import consolidation, fades, retention
from langgraph_souvenir.core.records import Owner, Schedule
from langgraph_souvenir.engine.compaction.fade import fade
from langgraph_souvenir.engine.memory import engine_of
from tests.support.basics import START, day, texts, user

PASSING = "I bought a kayak in Ghent."


def faded(memory, dry_run=False):
    return fade(engine_of(memory), Owner.of("ann"), dry_run=dry_run)


def facts(memory):
    return [record for record in memory.records(user_id="ann") if record.kind != "episodic"]


@pytest.fixture
def fact(memory):
    memory.observe([user(PASSING)], user_id="ann", thread_id="1")
    [fact] = facts(memory)
    return fact


def test_the_consolidation_score(fact):
    used = replace(fact, uses=9, last_used_at=day(10))
    assert consolidation(used, day(25)) == pytest.approx(0.6 * math.log(10) / 5 + 0.4 * math.exp(-0.5))


def test_use_mentions_and_reviews_flatten_the_curve(fact):
    assert retention(fact, START) == 1 > retention(fact, day(30)) > retention(fact, day(60)) > 0
    reviewed = (Schedule("card", day(6), interval_days=6, repetitions=2),)
    for change in [{"uses": 3}, {"mentions": 2}, {"schedules": reviewed}]:
        assert retention(replace(fact, **change), day(60)) > retention(fact, day(60))


@pytest.mark.parametrize(
    "change", [{"pinned": True}, {"vital": True}, {"category": "rule"}, {"level": 1}, {"importance": 0.8}]
)
def test_some_never_fade(fact, change):
    assert fades(fact, day(9_000)) and not fades(replace(fact, **change), day(9_000))


def test_a_quiet_year_takes_only_the_passing_fact(memory, clock, fact):
    said = ["I'm allergic to peanuts.", "I love running.", "I drive a Kona.", "Always answer in French."]
    memory.observe([user(text) for text in said], user_id="ann", thread_id="2")
    memory.remember("The spare key is under the blue pot.", user_id="ann")
    before = facts(memory)
    clock.advance(days=365)
    assert faded(memory, dry_run=True)["faded"] == 1 and facts(memory) == before
    assert faded(memory)["faded"] == 1 and faded(memory) == {"faded": 0, "revived": 0}
    assert facts(memory) == [each for each in before if each != fact]
    assert memory.get(fact.id, user_id="ann").trace[-1].action == "faded"
    assert PASSING in texts(memory.recall("kayak", user_id="ann"))  # its episode is still there


def test_a_use_that_is_not_written_yet_keeps_a_fact(memory, clock, fact):
    clock.advance(days=365)
    engine_of(memory).usage.note([fact], clock.now)
    assert faded(memory)["faded"] == 0


def test_pinning_brings_a_fact_back(memory, clock, fact):
    clock.advance(days=365)
    faded(memory)
    memory.pin(fact.id, user_id="ann")
    faded(memory)
    assert [each.id for each in facts(memory)] == [fact.id]


def test_a_fact_that_is_said_again_comes_back_with_its_past(memory, clock, fact):
    clock.advance(days=365)
    faded(memory)
    memory.observe([user(PASSING)], user_id="ann", thread_id="2")
    assert texts(facts(memory)) == [fact.text]
    assert faded(memory)["revived"] == 1 and faded(memory)["revived"] == 0
    [back] = facts(memory)
    assert (back.mentions, back.said_at, len(back.sources)) == (2, START, 2)
    memory.forget([back.id], user_id="ann")
    assert memory.get(fact.id, user_id="ann") is None
