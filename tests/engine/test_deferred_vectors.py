"""A turn stores its reply at once, and the reply's vector follows."""

import logging
import os
import threading
from datetime import timedelta

import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from langgraph_souvenir import Memory, compaction_graph
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores import deferred_vectors
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings
from langgraph_souvenir.stores.maintenance import backup, doctor, reembed, restore
from tests.support.agents import WAYS, Agent, calling
from tests.support.servers import Proxy, eventually, in_child

ASKED = "Give me an idea for Saturday."
REPLY = "Rent a kayak at Brightwater marina and paddle out to the lighthouse before the wind picks up."
BY_WORDS, BY_MEANING = "Brightwater marina kayak", "Which boat trip did you suggest to me?"


class Gated(Embeddings):
    """The default embedder. A text about kayaks waits for `open`, and fails while `is_broken`."""

    def __init__(self):
        self.open, self.reached = threading.Event(), threading.Event()
        self.is_broken, self.texts = False, []

    def embed_query(self, text):
        self.texts.append(text)
        return LocalEmbeddings().embed_query(text)

    def embed_documents(self, texts):
        if any("kayak" in text for text in texts):
            self.reached.set()
            if self.is_broken:
                raise ConnectionError("No answer.")
            assert self.open.wait(20)
        return [self.embed_query(text) for text in texts]


@pytest.fixture
def gated():
    embeddings = Gated()
    yield embeddings
    embeddings.open.set()


def turn(memory, *replies, way="nodes", user="ann", asked=ASKED, tools=()):
    Agent(way, memory, tools).run(asked, *replies or [REPLY], thread=f"{user}'s", user=user)


def finds(memory, query, user="ann"):
    return REPLY in [hit.record.text for hit in memory.recall(query, user_id=user)]


def unembedded(memory):
    return [record.text for record in engine_of(memory).repository.unembedded()]


def killed_before_embedding(location):
    turn(Memory(location, embeddings=Gated()))
    os._exit(9)


@pytest.fixture
def left_by_a_kill(folder):
    assert in_child(killed_before_embedding, folder) == 9
    return folder


@pytest.mark.parametrize("way", WAYS)
def test_a_reply_is_found_by_its_words_at_once_and_then_by_its_meaning(folder, gated, way):
    with Memory(folder, embeddings=gated) as memory:
        turn(memory, way=way)
        assert finds(memory, BY_WORDS)
        assert finds(memory, "What did you say about the lighthouse?")
        assert not finds(memory, BY_MEANING)
        gated.open.set()
        eventually(lambda: finds(memory, BY_MEANING))
        assert gated.texts.count(ASKED) == gated.texts.count(REPLY) == 1


def test_a_turn_does_not_wait_for_the_vector_of_tool_output(folder, gated):
    @tool
    def rentals():
        """List what can be rented."""
        return "One kayak is free at pier 4."

    with Memory(folder, embeddings=gated) as memory:
        turn(memory, calling("rentals"), "Done.", way="middleware", tools=[rentals])
        assert any("pier 4" in text for text in unembedded(memory))
        gated.open.set()
        memory.flush()
        assert unembedded(memory) == []


def test_observe_embeds_before_it_returns(memory):
    memory.observe([HumanMessage(ASKED), AIMessage(REPLY)], user_id="ann")
    assert unembedded(memory) == []
    assert finds(memory, BY_MEANING)


def test_closing_finishes_the_vectors(folder):
    with Memory(folder) as memory:
        turn(memory)
    with Memory(folder) as memory:
        assert unembedded(memory) == []
        assert finds(memory, BY_MEANING)


def test_a_kill_loses_nothing_in_the_store_its_backup_or_a_reembedding(left_by_a_kill, tmp_path):
    assert doctor(left_by_a_kill) == []
    backup(left_by_a_kill, tmp_path / "backup.gz")
    with Memory(left_by_a_kill) as memory:
        assert finds(memory, BY_WORDS)
        eventually(lambda: finds(memory, BY_MEANING))

    restore(tmp_path / "backup.gz", tmp_path / "restored")
    with Memory(tmp_path / "restored") as memory:
        memory.flush()
        assert finds(memory, BY_MEANING)

    class Reversed(Embeddings):
        def embed_query(self, text):
            return LocalEmbeddings().embed_query(text)[::-1]

        def embed_documents(self, texts):
            return [self.embed_query(text) for text in texts]

    restore(tmp_path / "backup.gz", tmp_path / "converted")
    reembed(tmp_path / "converted", Reversed())
    with Memory(tmp_path / "converted", embeddings=Reversed()) as memory:
        assert unembedded(memory) == []
        assert finds(memory, BY_MEANING)


def test_compaction_embeds_what_it_summarises(memory, clock, monkeypatch):
    monkeypatch.setattr(engine_of(memory).vectors, "add", lambda records: None)  # as if another worker's
    turn(memory)
    assert unembedded(memory) == [REPLY]
    clock.advance(days=30)
    report = compaction_graph(memory, older_than=timedelta(days=1)).invoke({})
    assert "error" not in str(report)
    assert unembedded(memory) == []


def test_other_workers_get_the_vector(server, gated):
    access = {"database": server.new_database("workers")}
    with (
        Proxy(server.url) as proxy,
        Memory(server.url, embeddings=gated, **access) as one,
        Memory(proxy.url, embeddings=gated, **access) as other,
    ):
        turn(one)
        assert finds(other, BY_WORDS)
        assert not finds(other, BY_MEANING)
        gated.open.set()
        one.flush()
        assert finds(other, BY_MEANING)


ERASURES = {
    "record": lambda memory: memory.forget([r.id for r in memory.records(user_id="ann")], user_id="ann"),
    "thread": lambda memory: memory.forget_thread("ann's", user_id="ann"),
    "user": lambda memory: memory.forget_all(user_id="ann"),
}


@pytest.mark.parametrize("what", ERASURES)
def test_an_erasure_during_the_embedding_stays(folder, gated, what):
    with Memory(folder, embeddings=gated) as memory:
        turn(memory)
        assert gated.reached.wait(60)
        ERASURES[what](memory)
        gated.open.set()
        memory.flush()
        assert memory.records(user_id="ann", status=None) == []
        assert what != "user" or memory.users() == []
    assert not any(b"Brightwater" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("what", ERASURES)
def test_a_vector_that_lands_after_an_erasure_brings_nothing_back(server, gated, what):
    access = {"database": server.new_database(f"late-{what}")}
    with Proxy(server.url) as proxy, Memory(proxy.url, embeddings=gated, **access) as memory:
        turn(memory)
        [reply] = [record.id for record in memory.records(user_id="ann") if record.text == REPLY]
        proxy.meddle = lambda r: "late" if r.operation == "update" and r.body.get("embeddings") else None
        gated.open.set()
        eventually(lambda: proxy.held)
        with Memory(server.url, **access) as other:
            ERASURES[what](other)
            proxy.meddle = lambda request: None
            proxy.deliver()
            assert engine_of(other).repository.database.table.existing([reply]) == set()
            for each in (other, memory):
                each.flush()
                assert each.records(user_id="ann", status=None) == []
                assert what != "user" or each.users() == []


def test_a_text_that_the_embedder_refuses_blocks_no_other(folder, gated, caplog):
    gated.is_broken = True
    with Memory(folder, embeddings=gated) as memory:
        with caplog.at_level(logging.WARNING):
            turn(memory)
            turn(
                memory, "Bake a rye loaf with caraway seeds, and invite the neighbours.", asked="And Sunday?"
            )
            eventually(lambda: unembedded(memory) == [REPLY])
            memory.flush()
        assert "found only by their words" in caplog.text
        gated.is_broken = False
        gated.open.set()
        memory.flush()
        assert finds(memory, BY_MEANING)


def test_turns_embed_their_own_text_once_too_much_waits(folder, gated, monkeypatch):
    monkeypatch.setattr(deferred_vectors, "MAX_WAITING", 1)
    with Memory(folder, embeddings=gated) as memory:
        turn(memory)
        turn(memory, "Bake a rye loaf with caraway seeds, and invite the neighbours.", user="bob")
        assert unembedded(memory) == [REPLY]
        gated.open.set()


def test_a_long_message_withdraws_a_rule_at_once(memory):
    turn(memory, "Will do.", asked="From now on, always answer in French.")
    filler = " ".join(f"Step {n} of the build copies the assets to the staging folder." for n in range(20))
    turn(memory, "Will do.", asked=f"You can stop answering in French. {filler}")
    assert "always answer in french" not in memory.export_rules(user_id="ann").lower()
