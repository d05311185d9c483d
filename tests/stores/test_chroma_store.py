import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import chromadb
import pytest
from blockbuster import blockbuster_ctx
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp

from langgraph_souvenir import ChromaStore, Memory, Redactor
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma_store import layout, maintenance, searching
from tests.support.basics import fake_key, files_holding
from tests.support.servers import Server

DOCS = ("docs",)
FAKE = DeterministicFakeEmbedding(size=16)


class Listening:
    """An embedding function that keeps what it was sent."""

    def __init__(self):
        self.heard = []

    def __call__(self, texts):
        self.heard += texts
        return FAKE.embed_documents(texts)


@pytest.fixture
def store(folder):
    with ChromaStore(folder) as opened:
        yield opened


def keys(items):
    return [item.key for item in items]


def test_search_goes_by_meaning_and_survives_reopening(folder):
    with ChromaStore(folder) as store:
        store.put(DOCS, "food", {"text": "I cannot eat shellfish."})
        store.put(DOCS, "work", {"text": "The build runs on Jenkins."})
        store.put(DOCS, "unindexed", {"text": "Dinner is at the restaurant."}, index=False)
    with ChromaStore(folder) as store:
        found = store.search(DOCS, query="What should I order for dinner?")
    assert keys(found) == ["food", "work", "unindexed"]
    assert found[0].score > found[1].score and found[2].score is None


def test_a_prefix_matches_whole_labels_at_any_depth(store):
    deep = tuple("abcdefgh")
    for namespace in [("docs", "a"), ("docs", "ab"), (*deep, "a"), (*deep, "ab")]:
        store.put(namespace, namespace[-1], {"text": "a note"})
    for prefix in [("docs", "a"), (*deep, "a")]:
        assert keys(store.search(prefix)) == keys(store.search(prefix, query="note")) == ["a"]


def test_the_embedder_gets_characters_and_no_secret(folder):
    embed, key = Listening(), fake_key()
    with ChromaStore(folder, index={"embed": embed, "dims": 16}) as store:
        store.put(DOCS, "1", {"text": "déjà vu à 成都", "type": "note", "id": key, "more": [{"x": key}]})
        store.search(DOCS, query=f"who has {key}?")
        assert key not in json.dumps(store.get(DOCS, "1").value)
        assert not files_holding(folder, key)
    assert any("déjà vu à 成都" in text for text in embed.heard)
    assert key not in "".join(embed.heard)


def test_redaction_can_be_turned_off(folder):
    with ChromaStore(folder, redact=False) as store:
        store.put(DOCS, "1", {"token": fake_key()})
        assert keys(store.search(DOCS, filter={"token": fake_key()})) == ["1"]


def test_odd_values_and_keys_come_back(store):
    value = {"nul": "a\0b", "lone": "\ud800", "big": 2**70, "none": None, "empty": {}}
    store.put(("ann@example", "成都"), "a.b/\0" * 100, value)
    store.put(DOCS, "", {"on": date(2024, 3, 4), "pair": (1, 2)})
    store.put(DOCS, "empty", {})
    assert store.get(("ann@example", "成都"), "a.b/\0" * 100).value == value
    assert store.get(DOCS, "").value == {"on": "2024-03-04", "pair": [1, 2]}
    assert store.get(DOCS, "empty").value == {}


def test_a_large_value_is_kept_whole_and_found_by_its_end(store):
    store.put(DOCS, "huge", {"rows": ['é"\\' * 50] * 5_000}, index=False)
    store.put(
        DOCS,
        "long",
        {"text": "The meeting covered the budget. " * 100 + "Otters hold hands in rivers. " * 20},
    )
    store.put(DOCS, "short", {"text": "The dog sleeps."})
    assert store.get(DOCS, "huge").value == {"rows": ['é"\\' * 50] * 5_000}
    assert keys(store.search(DOCS, query="otter", limit=1)) == ["long"]


def test_deleted_overwritten_and_expired_values_leave_the_files(folder):
    words = ["quokkadeleted", "quokkashortened", "quokkaexpired"]
    with ChromaStore(folder, index={"embed": FAKE}) as store:
        store.put(("quokkauser",), "deleted", {"text": f"{words[0]} " * 5_000})
        store.put(DOCS, "shortened", {"text": f"{words[1]} " * 5_000})
        store.put(DOCS, "kept", {"text": "quokkakept"})
    assert files_holding(folder, words[0])
    with ChromaStore(folder, index={"embed": FAKE}) as store:
        store.put(DOCS, "shortened", {"text": "brief"})
    assert not files_holding(folder, words[1])
    with ChromaStore(folder, index={"embed": FAKE}) as store:
        store.delete(("quokkauser",), "deleted")
        store.put(DOCS, "expired", {"text": words[2]}, ttl=0)
    assert [word for word in [*words, "quokkauser", "quokkakept"] if files_holding(folder, word)] == [
        "quokkakept"
    ]


def test_filters_reach_into_values_and_skip_what_has_no_order(store):
    store.put(DOCS, "a", {"meta": {"stars": 5}, "on": "2024-05-01"})
    store.put(DOCS, "b", {"meta": {"stars": 2}, "on": "2023-05-01"})
    store.put(DOCS, "c", {"meta": "none"})
    for wanted in [{"meta": {"stars": {"$gt": 3}}}, {"meta.stars": 5}, {"on": {"$gte": "2024-01-01"}}]:
        assert keys(store.search(DOCS, filter=wanted)) == ["a"]


def test_reading_keeps_an_item_alive_and_the_sweep_erases_it(folder, monkeypatch):
    start, minutes = time.time(), 0
    monkeypatch.setattr(time, "time", lambda: start + 60 * minutes)
    with ChromaStore(folder, ttl={"default_ttl": 10}) as store:
        for key in ("read", "peeked"):
            store.put((key,), key, {"n": 1})
        store.put(("lasting",), "lasting", {"n": 1}, ttl=None)
        minutes = 8
        assert store.get(("read",), "read") and store.get(("peeked",), "peeked", refresh_ttl=False)
        minutes = 12
        assert store.get(("peeked",), "peeked") is None
        assert store.list_namespaces() == [("lasting",), ("read",)]
        assert store.sweep_ttl() == 1
        minutes = 19
        assert keys(store.search((), query="n")) == ["lasting"]


def test_an_update_keeps_the_date_of_creation_and_comes_first(store):
    for key in "aba":
        store.put(DOCS, key, {"n": 1})
    first, second = store.search(DOCS)
    assert first.key == "a" and first.created_at < second.created_at < first.updated_at


def test_beyond_the_exact_limit_the_index_answers_and_rare_filters_still_match(folder, monkeypatch):
    monkeypatch.setattr(searching, "EXACT_VECTORS", 10)
    monkeypatch.setattr(searching, "_POOLS", (20,))
    with ChromaStore(folder, index={"embed": FAKE, "fields": ["text"]}) as store:
        store.batch([PutOp(DOCS, str(n), {"text": f"note {n}", "n": n}) for n in range(200)])
        store.put(("other",), "twin", {"text": "note 7"})
        assert keys(store.search(DOCS, query="note 7", limit=1)) == ["7"]
        assert len(store.search(DOCS, query="note 7", filter={"n": {"$gte": 195}})) == 5


@pytest.mark.parametrize(
    ("op", "error", "cause"),
    [
        (PutOp(DOCS, "k", {"x": object()}), TypeError, "JSON"),
        (PutOp(DOCS, "k", ["x"]), TypeError, "dict"),
        (PutOp(DOCS, "k", {"x": "y" * 7_000_000}), ValueError, "limit"),
        (PutOp(DOCS, "k", {}, index="text"), TypeError, "list of paths"),
        (PutOp(DOCS, "k", {}, ttl=-1), ValueError, "minutes"),
        (GetOp("docs", "k"), InvalidNamespaceError, "tuple"),
        (GetOp(("a.b",), "k"), InvalidNamespaceError, "periods"),
    ],
)
def test_a_bad_operation_refuses_its_whole_batch(store, op, error, cause):
    with pytest.raises(error, match=cause):
        store.batch([PutOp(DOCS, "good", {"n": 1}), op])
    assert store.search(()) == []


def test_bad_settings_are_named(folder):
    with pytest.raises(ValueError, match="gives 16"):
        ChromaStore(folder, index={"embed": FAKE, "dims": 1536})
    with pytest.raises(ValueError, match="no option 'default'"):
        ChromaStore(folder, ttl={"default": 5})
    with ChromaStore(folder) as store, pytest.raises(ValueError, match=r"\$in"):
        store.search(DOCS, filter={"n": {"$in": [1]}})
    with pytest.raises(StoreError, match="closed"):
        store.get(DOCS, "k")
    with pytest.raises(StoreError, match="other vectors"):
        ChromaStore(folder, index={"embed": FAKE})


def test_it_shares_a_folder_with_a_memory_and_either_may_close_first(folder):
    memory, store = Memory(folder), ChromaStore(folder)
    memory.remember("I drive a Kona.", user_id="ann")
    store.put(("ann",), "car", {"text": "Parked on level two."})
    assert len(memory.records(user_id="ann")) == 1
    memory.close()
    assert keys(store.search((), query="Kona")) == ["car"]
    store.close()


def test_readers_never_see_half_of_a_large_value(tmp_path):
    with ChromaStore(chromadb.PersistentClient(tmp_path), index={"embed": FAKE}, redact=False) as store:

        def churn(letter):
            for size in range(1, 8):
                store.put(DOCS, "k", {"text": letter * 20_000 * size})
                assert len(set(store.get(DOCS, "k").value["text"])) == 1

        with ThreadPoolExecutor(3) as threads:
            list(threads.map(churn, "abc"))
        store.delete(DOCS, "k")
        assert store._open().table.ids() == []


def test_on_a_server_an_item_may_need_more_rows_than_one_request_holds(tmp_path):
    value = {"lines": [f"line {n}" for n in range(400)], "blob": "x" * 100_000}
    with Server(tmp_path) as server, ChromaStore(server.url, index={"embed": FAKE}, redact=False) as store:
        store.put(DOCS, "k", value, index=["lines[*]"], ttl=5)
        [found] = store.search(DOCS, query="line 399")
        assert found.value == value and found.score == pytest.approx(1, abs=1e-4)
        store.put(DOCS, "k", {"text": "short"})
        assert len(store._open().table.ids()) == 2
        store.delete(DOCS, "k")
        assert store.list_namespaces() == []


async def test_an_async_embedder_runs_on_the_callers_loop(folder):
    loops = set()

    async def embed(texts):
        loops.add(asyncio.get_running_loop())
        return await asyncio.to_thread(FAKE.embed_documents, texts)

    async with ChromaStore(folder, index={"embed": embed, "dims": 16, "fields": ["text"]}) as store:
        await asyncio.gather(*(store.aput(DOCS, str(n), {"text": f"note {n}"}) for n in range(20)))
        assert keys(await store.asearch(DOCS, query="note 3", limit=1)) == ["3"]
        assert loops == {asyncio.get_running_loop()}
        assert keys(store.search(DOCS, query="note 4", limit=1)) == ["4"]


async def test_a_graph_uses_it_without_blocking_the_loop(store):
    async def node(state, runtime):
        await runtime.store.aput(DOCS, "k", {"text": state["messages"][-1].content})
        return {"messages": [(await runtime.store.asearch(DOCS, query="tea"))[0].value["text"]]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile(store=store)
    with blockbuster_ctx():
        result = await graph.ainvoke({"messages": ["I like tea."]})
    assert [message.content for message in result["messages"]] == ["I like tea."] * 2


def test_langmems_tools_work_unchanged(store):
    langmem = pytest.importorskip("langmem")
    manage = langmem.create_manage_memory_tool(("memories",), store=store)
    search = langmem.create_search_memory_tool(("memories",), store=store)
    created = manage.invoke({"content": "Ann prefers dark mode."}).split()[-1]
    manage.invoke({"content": "Ann keeps bees."})
    manage.invoke({"action": "update", "id": created, "content": "Ann prefers light mode."})
    assert "light mode" in search.invoke({"query": "colour theme", "limit": 1})
    manage.invoke({"action": "delete", "id": created})
    assert "mode" not in search.invoke({"query": "colour theme"})


def test_items_can_be_redacted_again_and_their_vectors_explained(folder, memory):
    engine, redactor = engine_of(memory), Redactor(patterns=[r"ACME-\d+"])
    with ChromaStore(folder) as store:
        store.put(DOCS, "a", {"text": "Order ACME-77 is late.", "n": 1}, index=["text"])
        store.put(DOCS, "b", {"text": "Nothing here."}, index=False)
        before = store.get(DOCS, "a")
        assert keys(
            maintenance.redact_again(engine.repository.database, engine.embedder, redactor, dry_run=True)
        ) == ["a"]
        assert store.get(DOCS, "a") == before
        maintenance.redact_again(engine.repository.database, engine.embedder, redactor, dry_run=False)
        after = store.get(DOCS, "a")
        assert "ACME" not in after.value["text"] and after.updated_at == before.updated_at
        assert list(filter(None, map(layout.text_of, store._open().table.scan()))) == [after.value["text"]]
