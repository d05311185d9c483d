"""Scopes, expiry, metadata and `where`."""

import pickle

import pytest

from langgraph_souvenir import compaction_graph
from tests.support.basics import day, fake_key, texts


def found(memory, query, **options):
    return texts(memory.recall(query, user_id="ann", **options))


def test_a_scope_sees_its_own_records_and_those_without_one(memory):
    memory.observe("We use MySQL for orders.", user_id="ann", scope="shop")
    memory.observe("We use Postgres for orders.", user_id="ann", scope="blog")
    memory.observe("Orders need a second approval.", user_id="ann")
    assert set(found(memory, "orders", scope="shop")) == {
        "We use MySQL for orders.",
        "Orders need a second approval.",
    }
    assert found(memory, "orders") == ["Orders need a second approval."]
    assert {record.scope for record in memory.records(user_id="ann")} == {"shop", "blog", None}
    assert {record.scope for record in memory.records(user_id="ann", scope="blog")} == {"blog"}


def test_a_scope_retires_nothing_outside_itself(memory):
    memory.observe("I live in Paris.", user_id="ann")
    memory.observe("I moved to Lyon.", user_id="ann", scope="game")
    assert texts(memory.profile(user_id="ann")) == ["I live in Paris."]


def test_an_expired_record_is_not_recalled(memory, clock):
    memory.remember("The door code at the office is painted blue.", user_id="ann", expires_at=day(2))
    assert found(memory, "office door")
    clock.now = day(2)
    assert not found(memory, "office door") and found(memory, "office door", as_of=day(1))


def test_where_filters_before_the_top_k(memory, clock):
    for number in range(30):
        memory.remember(
            f"Invoice F-{number} is overdue.", user_id="ann", metadata={"n": number, "paid": False}
        )
    memory.remember("A bill is waiting to be settled.", user_id="ann", metadata={"paid": True})
    memory.observe("The invoice printer is overdue for service.", user_id="ann", thread_id="t")
    assert found(memory, "overdue invoice", k=1, where={"paid": True}) == ["A bill is waiting to be settled."]
    assert found(memory, "overdue invoice", where={"n": 7.0, "kind": "semantic"}) == [
        "Invoice F-7 is overdue."
    ]
    assert texts(memory.records(user_id="ann", where={"n": 7})) == ["Invoice F-7 is overdue."]
    clock.now = day(30)
    compaction_graph(memory).invoke({})
    assert "printer" in found(memory, "overdue invoice", k=1, where={"thread_id": "t"})[0]


def test_metadata_is_redacted_and_cannot_be_changed(memory):
    record = memory.remember("Billing is live.", user_id="ann", metadata={"note": fake_key(), "tries": 2})
    assert record.metadata == {"note": "[REDACTED:GITHUB_TOKEN]", "tries": 2}
    assert pickle.loads(pickle.dumps(record)) == record
    with pytest.raises(TypeError, match="cannot be changed"):
        record.metadata["tries"] = 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metadata": {"tags": ["a"]}}, "must be strings, finite numbers or booleans, not list"),
        ({"metadata": {"long": "x" * 9_000}}, "the limits are"),
        ({"scope": " "}, "must not be blank"),
        ({"expires_at": "tomorrow"}, "must be a datetime"),
    ],
)
def test_a_bad_argument_names_its_cause(memory, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        memory.remember("Billing is live.", user_id="ann", **options)
    assert not memory.records(user_id="ann")
