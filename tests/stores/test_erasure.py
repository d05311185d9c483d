from datetime import timedelta

import pytest

from langgraph_souvenir import Memory, compaction_graph
from tests.support.basics import assistant, day, files_holding, texts, user

THREAD = [
    user("I live in Quokkaville. The fence needs paint.", id="1"),
    assistant("Quokkaville sounds lovely. Which colour for the fence?", id="2"),
    user("I am allergic to peanuts.", id="3"),
]
ERRANDS = [user(f"Errand {n}: collect the {thing} from the depot.") for n, thing in enumerate("abcdefghijk")]


def everything(memory, **owner):
    return memory.records(**(owner or {"user_id": "ann"}), status=None)


def find(memory, word, kind):
    return next(r for r in everything(memory) if word in r.text and r.kind == kind and not r.level)


def compact(memory, clock):
    clock.advance(days=60)
    compaction_graph(memory).invoke({})


def is_whole(memory):
    ids = {record.id for record in everything(memory)}
    targets = {link.target for record in everything(memory) for link in record.links}
    return ids >= targets | {record.parent for record in everything(memory) if record.parent}


@pytest.mark.parametrize("compacted", [False, True])
def test_a_fact_takes_its_words_with_it_and_nothing_else(folder, clock, compacted):
    with Memory(folder, clock=clock) as memory:
        memory.observe([*THREAD, *ERRANDS], user_id="ann", thread_id="1")
        memory.observe([assistant("Since you live in Quokkaville, take the ferry.")], user_id="ann")
        memory.remember("I live in Oslo.", user_id="bob")
        if compacted:
            compact(memory, clock)
        assert files_holding(folder, "Quokkaville")
        memory.forget([find(memory, "Quokkaville", "semantic").id], user_id="ann")
        memory.observe(THREAD, user_id="ann", thread_id="1")
        compact(memory, clock)
        assert "quokka" not in repr([(r, r.key_terms, r.claim) for r in everything(memory)]).lower()
        assert "The fence needs paint." in texts(memory.recall("Does the fence need paint?", user_id="ann"))
        assert find(memory, "peanuts", "semantic") and is_whole(memory)
        assert texts(everything(memory, user_id="bob")) == ["I live in Oslo."]
    assert not files_holding(folder, "uokkavill")


def test_a_fact_from_the_same_sentence_stays(memory):
    memory.observe("I live in Quokkaville and I am allergic to peanuts.", user_id="ann")
    memory.forget(find(memory, "Quokkaville", "semantic").id, user_id="ann")
    assert texts(everything(memory)) == ["I am allergic to peanuts."]


def test_an_episode_takes_its_facts_unless_other_evidence_remains(memory):
    for thread in "12":
        memory.observe([user("I prefer tabs.", id=thread)], user_id="ann", thread_id=thread)
    memory.forget_thread("1", user_id="ann")
    assert find(memory, "tabs", "semantic").message_ids == ("2",) and is_whole(memory)
    memory.forget([find(memory, "tabs", "episodic").id], user_id="ann")
    assert everything(memory) == []


def test_a_summary_is_rebuilt_from_its_other_sources(memory, clock):
    memory.observe([user("The vault of Quokkaville opens with a brass lever."), *ERRANDS[:6]], user_id="ann")
    compact(memory, clock)
    memory.forget([find(memory, "vault", "episodic").id], user_id="ann")
    [summary] = [record for record in everything(memory) if record.level]
    assert "Errand" in summary.text and "vault" not in summary.text + str(summary.key_terms)
    assert texts(memory.expand(summary.id, user_id="ann")) == [each["content"] for each in ERRANDS[:6]]


def test_a_summary_whose_sources_have_expired_loses_the_words(memory, clock):
    memory.observe([*THREAD, *ERRANDS[:4]], user_id="ann", thread_id="1")
    for _ in range(2):
        clock.advance(days=60)
        compaction_graph(memory, retention=timedelta(days=30)).invoke({})
    assert not memory.records(user_id="ann", kind="episodic", status=None)
    memory.forget([find(memory, "Quokkaville", "semantic").id], user_id="ann")
    assert "quokka" not in repr([(r, r.key_terms) for r in everything(memory)]).lower()


def test_what_was_forgotten_can_be_said_again(memory):
    first = memory.remember("I live in Lyon.", user_id="ann", at=day(0))
    memory.forget([first.id], user_id="ann")
    assert memory.remember("I live in Lyon.", user_id="ann", at=day(0)).id != first.id
    assert texts(memory.recall("Where do I live?", user_id="ann")) == ["I live in Lyon."]


def test_forget_all_reaches_spaces_and_the_users_name(folder):
    with Memory(folder) as memory:
        memory.observe(THREAD, user_id="ann@example.org", thread_id="1")
        for name, text in (
            ("ann@example.org", "Quokkaville hosts the cache."),
            ("bob", "Oslo hosts the queue."),
        ):
            memory.remember(text, space="atlas", user_id=name, agent="coder")
        memory.forget_all(user_id="ann@example.org")
        memory.observe(THREAD, user_id="ann@example.org", thread_id="1")
        assert memory.users() == [] and texts(everything(memory, space="atlas")) == ["Oslo hosts the queue."]
    assert not files_holding(folder, "Quokkaville") and not files_holding(folder, "ann@example.org")


@pytest.mark.parametrize("user_id", ["", " ", None])
def test_forget_all_needs_a_name(memory, user_id):
    memory.remember("I live in Lyon.", user_id="ann")
    with pytest.raises(ValueError, match="user_id"):
        memory.forget_all(user_id=user_id)
    assert everything(memory)


def test_a_thread_is_forgotten_after_its_episodes_have_expired(memory, clock):
    memory.observe([*THREAD, *ERRANDS[:4]], user_id="ann", thread_id="1")
    for _ in range(2):
        clock.advance(days=60)
        compaction_graph(memory, retention=timedelta(days=30)).invoke({})
    kept = memory.remember("I speak Dutch.", user_id="ann")
    assert memory.forget_thread("1", user_id="ann") > 0
    assert texts(everything(memory)) == [kept.text]
