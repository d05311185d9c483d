"""What the page is told agrees with the memory, while the memory changes."""

import pickle
from datetime import UTC, datetime, timedelta

import pytest
from langchain_core.messages import HumanMessage

from langgraph_souvenir import compaction_graph
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.inspector import loader
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.recaller import Recaller
from langgraph_souvenir.stores.chroma.table import Table
from tests.support.basics import START, user
from tests.support.compaction import chat


def test_the_list_follows_every_kind_of_change(ask, memory, clock):
    def first(status):
        return memory.records(user_id="ann", status=status)[0].id

    for change in [
        lambda: chat(memory),
        lambda: memory.remember("I live in Lyon.", user_id="ann"),
        lambda: memory.remember("I live in Nantes.", user_id="ann", at=START + timedelta(days=1)),
        lambda: memory.remember("Always answer in verse.", user_id="ann", kind="procedural", agent="poet"),
        lambda: clock.advance(days=30) or compaction_graph(memory).invoke({}),
        lambda: memory.pin(first("archived"), user_id="ann"),
        lambda: memory.forget(first("archived"), user_id="ann"),
        lambda: memory.approve(first("quarantined"), user_id="ann"),
        lambda: memory.forget_all(user_id="ann"),
        lambda: chat(memory, 1),
    ]:
        change()
        for status in ("active", "archived", "superseded", "quarantined"):
            page, stored = ask("records", status=status), memory.records(user_id="ann", status=status)
            assert {record["id"] for record in page["records"]} == {record.id for record in stored}
            assert page["total"] == len(stored)


def test_a_request_reads_what_changed_and_what_it_shows(ask, memory, monkeypatch):
    chat(memory, turns=100)
    ask("records")
    memory.remember("I live in Lyon.", user_id="ann")
    read, get = [], Table.get
    monkeypatch.setattr(Table, "get", lambda self, ids: read.extend(ids := list(ids)) or get(self, ids))
    assert ask("records")["total"] == 201
    assert len(read) <= 41


def test_a_large_memory_shows_its_newest_records_before_its_index_has_loaded(http, ask, memory, large):
    replica = engine_of(memory).repository.database.replica(Owner.of("ann"))
    with replica.lock:  # which holds up the loading
        replica.unload()
        first = http.post("api/records", json={"user_id": "ann"}).json()
        assert [record["id"] for record in first["records"]] == [record.id for record in large[:-3:-1]]
        assert 0 < first["progress"] < 1
    memory.forget(large[-1].id, user_id="ann")
    new = memory.remember("I live in Lyon.", user_id="ann")
    assert {record["id"] for record in ask("records")["records"]} == {r.id for r in [*large[:-1], new]}


def test_no_word_of_a_memory_is_kept(ask, memory, clock):
    memory.observe([user("I am allergic to quinces.")], user_id="ann")
    clock.advance(days=30)
    compaction_graph(memory).invoke({})
    assert {"name": "health", "count": 1} in ask("themes")["names"]
    with loader.open_catalogue(engine_of(memory), Owner.of("ann")) as kept:
        held = pickle.dumps({name: value for name, value in vars(kept).items() if name != "lock"})
    assert b"quince" not in held and b"health" not in held


def test_search_finds_any_script_and_an_id(ask, memory):
    stored = [
        memory.remember(text, user_id="ann")
        for text in ("我最喜欢的城市是成都。", "See PAY-2217.", "PAY-2218")
    ]
    for query, record in (("成都", stored[0]), ("pay-2217", stored[1]), (stored[2].id[:8], stored[2])):
        assert [found["id"] for found in ask("records", query=query)["records"]] == [record.id]


def test_explain_gives_the_section_of_a_real_turn(ask, memory):
    memory.remember("I am allergic to peanuts.", user_id="ann")
    memory.remember("Always answer briefly.", user_id="ann", kind="procedural")
    memory.remember("The canteen serves peanut soup on Mondays.", space="team")
    message = "Can I have the peanut soup?"
    shown = ask("explain", message=message, spaces=["team"])["section"]
    assert (
        shown
        == Recaller(memory, 8, None)
        .section(RunIdentity("ann", ("team",), "1"), [HumanMessage(message)], ())
        .text
    )
    assert shown.count("\n- [") == 3
    assert [hit["space"] for hit in ask("explain", user_id=None, space="team", message=message)["hits"]] == [
        "team"
    ]


def test_reviews_come_in_the_order_of_due_reviews(ask, memory, clock):
    for text, importance in (("I live in Lyon.", 0.3), ("I speak Dutch.", 0.9), ("I play chess.", 0.6)):
        memory.remember(text, user_id="ann", importance=importance)
    ask("grade", card=ask("reviews")["cards"][-1]["id"], grade=4)
    for due in (2, 3):
        cards = [card.id for card in memory.due_reviews(user_id="ann")]
        assert [card["id"] for card in ask("reviews")["cards"]] == cards and len(cards) == due
        clock.advance(days=2)


@pytest.mark.parametrize(("days", "unit"), [(0, "day"), (200, "week"), (900, "month"), (40_000, "year")])
def test_the_timeline_holds_every_record_in_few_bars(ask, memory, days, unit):
    last = datetime(2024, 3, 3, 23, 59, 59, 900_000, tzinfo=UTC)
    memory.remember("I speak Dutch.", user_id="ann", at=last)
    memory.remember("I play chess.", user_id="ann", at=last - timedelta(days=days))
    chart = ask("timeline")
    edges, bars = chart["edges"], chart["counts"]["fact"]
    assert (chart["unit"], sum(bars)) == (unit, 2) and len(bars) == len(edges) - 1 <= 62
    assert ask("records", since=edges[-2], until=edges[-1])["total"] == bars[-1]
