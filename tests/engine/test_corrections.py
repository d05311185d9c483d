import pytest

from langgraph_souvenir import compaction_graph
from tests.support.basics import day, texts, user
from tests.support.compaction import chat, summaries


def facts(memory, status="active"):
    return [record for record in memory.records(user_id="ann", status=status) if record.is_fact]


def recalled(memory, query):
    return str(texts(memory.recall(query, user_id="ann")))


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("The user prefers short answers.", "The user likes brief replies.", 1),
        ("The user enjoys old films.", "The user likes old movies.", 1),
        ("The user likes short answers.", "The user likes short stories.", 2),
        ("The user is allergic to peanuts.", "The user is allergic to walnuts.", 2),
        ("Ask the boss before deploys.", "Ask the manager after deploys.", 2),
    ],
)
def test_a_paraphrased_note_reinforces_the_first(memory, first, second, count):
    for text in (first, second):
        memory.remember(text, user_id="ann")
    assert [fact.mentions for fact in facts(memory)] == {1: [2], 2: [1, 1]}[count]


def test_a_correction_keeps_scope_metadata_and_expiry(memory):
    old = memory.remember(
        "The sale is 10%.", user_id="ann", scope="shop", metadata={"n": 1}, expires_at=day(9)
    )
    new = memory.correct(old.id, "The sale is 20%.", user_id="ann")
    assert (new.scope, new.metadata, new.expires_at) == ("shop", {"n": 1}, day(9))


def test_a_second_correction_of_one_fact_is_refused(memory):
    old = memory.remember("I keep three hives.", user_id="ann")
    memory.correct(old.id, "I keep four hives.", user_id="ann")
    with pytest.raises(ValueError, match="already been replaced"):
        memory.correct(old.id, "I keep five hives.", user_id="ann")
    assert texts(facts(memory)) == ["I keep four hives."]


def test_a_corrected_rule_still_awaits_approval(memory):
    old = memory.remember("Always cc the auditor.", user_id="ann", kind="procedural", agent="helper")
    new = memory.correct(old.id, "Always cc the accountant.", user_id="ann")
    assert facts(memory) == [] and facts(memory, "quarantined") == [new]
    memory.approve(new.id, user_id="ann")
    assert texts(facts(memory)) == ["Always cc the accountant."]


def test_the_facts_of_a_corrected_episode_follow(memory, clock):
    episode = memory.observe("I am allergic to peanuts. I drive a Kona.", user_id="ann", thread_id="t")[0]
    clock.advance(days=1)
    new = memory.correct(episode.id, "I am allergic to walnuts. I drive a Kona.", user_id="ann")
    assert set(texts(facts(memory))) == {"I am allergic to walnuts.", "I drive a Kona."}
    assert (new.kind, new.thread_id, new.said_at) == ("episodic", "t", episode.said_at)
    assert "peanuts" not in recalled(memory, "What am I allergic to?")
    memory.forget([new.id], user_id="ann")
    assert "walnuts" not in str(memory.records(user_id="ann", status=None))


def test_correcting_an_episode_brings_no_ended_fact_back(memory, clock):
    episode = memory.observe("I live in Paris. I drive a Kona.", user_id="ann")[0]
    clock.advance(days=1)
    memory.observe("I moved to Lyon.", user_id="ann")
    clock.advance(days=1)
    memory.correct(episode.id, "I live in Paris. I drive a Corolla.", user_id="ann")
    assert set(texts(facts(memory))) == {"I moved to Lyon.", "I drive a Corolla."}
    assert "Paris" not in recalled(memory, "Where do I live?")


def test_the_facts_of_a_corrected_summary_follow(memory, clock):
    chat(memory)
    memory.observe([user("I drive a Corolla.", id="m")], user_id="ann", thread_id="t0", at=day(0))
    clock.advance(days=30)
    compaction_graph(memory).invoke({})
    [old] = summaries(memory)
    assert "Corolla" in old.text
    new = memory.correct(old.id, old.text.replace("Corolla", "Kona"), user_id="ann")
    assert summaries(memory) == [new] and texts(facts(memory)) == ["I drive a Kona."]
    assert "Corolla" not in recalled(memory, "Do I drive a Corolla?")
    assert "OPS-1001" in recalled(memory, "OPS-1001")
    memory.forget_thread("t0", user_id="ann")
    assert memory.records(user_id="ann", status=None) == []
