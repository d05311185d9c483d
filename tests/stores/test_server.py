"""Several workers on Chroma's own server."""

import logging
import threading
import time
import traceback
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import chromadb
import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import PutOp

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import ChromaStore, ExtractNode, Memory, RecallNode, StoreError, compaction_graph
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma import leases
from langgraph_souvenir.stores.chroma.session import Session
from langgraph_souvenir.stores.chroma.table import Row, matching, packed
from langgraph_souvenir.stores.chroma_store import searching
from tests.support.agents import Agent
from tests.support.basics import assistant, day, fake_key, texts, user
from tests.support.servers import Proxy, eventually, self_signed

ANN = Owner.of("ann")


def parcels(count, start=0):
    return [user(f"The parcel P-{n} reached the depot.", id=str(n)) for n in range(start, start + count)]


def database_of(memory):
    return engine_of(memory).repository.database


def test_workers_see_each_others_writes_and_erasures(worker):
    one, two = worker(), worker()
    assert two.recall("parcel", user_id="ann") == []
    first, _ = one.observe(parcels(2), user_id="ann")
    assert texts(two.recall("P-0", user_id="ann"))[0] == first.text
    two.forget([first.id], user_id="ann")
    assert first.text not in texts(one.recall("parcel P-0", user_id="ann"))
    assert one.observe(parcels(2), user_id="ann") == []
    two.forget_all(user_id="ann")
    assert one.recall("parcel", user_id="ann") == one.users() == []


def test_a_worker_fetches_only_what_changed(worker, proxy):
    one, two = worker(), worker(name="reader")
    one.observe(parcels(60), user_id="ann")
    two.recall("parcel", user_id="ann", track=False)
    for message in parcels(10, start=60):
        one.observe([message], user_id="ann")
    fetched = []
    proxy.meddle = lambda r: (
        fetched.extend(r.body.get("ids") or []) if r.headers["X-Worker"] == "reader" else None
    )
    assert "P-69" in texts(two.recall("P-69", user_id="ann", track=False))[0]
    assert len([row_id for row_id in fetched if ":" not in row_id]) == 10


def test_a_warm_turn_makes_few_requests(worker, proxy):
    memory = worker()
    memory.observe(parcels(3), user_id="ann")
    eventually(lambda: "delete" in proxy.requests[-1:])  # the lease, which nobody waits for
    proxy.requests.clear()
    memory.recall("parcel", user_id="ann", track=False)
    assert proxy.requests == ["get"]
    proxy.requests.clear()
    memory.observe(parcels(1, start=3), user_id="ann")
    assert [each for each in proxy.requests if each != "delete"] == ["get", "add", "get", "get", "upsert"]


@pytest.mark.parametrize("way", ["nodes", "middleware"])
def test_an_agents_warm_turn_waits_for_five_requests(worker, monkeypatch, way):
    agent, waited, request = Agent(way, worker()), [], Session.request

    def counted(session, method, path, **options):
        if threading.current_thread().name not in ("souvenir", "souvenir-leases"):
            waited.append(path.rpartition("/")[2])
        return request(session, method, path, **options)

    agent.say("I live in Lyon.")
    monkeypatch.setattr(Session, "request", counted)
    agent.say("I am allergic to peanuts.")
    # A turn tells the server itself if the last one's lease is not released yet.
    assert [each for each in waited if each != "delete"] == ["get", "add", "get", "get", "upsert"]


def test_everything_stays_within_the_quotas_of_chroma_cloud(worker, proxy, server, database):
    one, two = worker(embeddings=WordEmbeddings(64)), worker(embeddings=WordEmbeddings(64))
    name = "é" * 512
    one.observe(parcels(1), user_id=name, thread_id="t" * 500, at=day(0))
    two.recall("parcel", user_id=name)
    one.observe(parcels(620), user_id=name, thread_id="t" * 500, at=day(0))
    one.remember("语" * 10_000, user_id=name)
    assert len(two.recall("parcel depot", user_id=name, k=1_000)) > 0
    assert len(two.records(user_id=name, kind="episodic")) == 620
    assert compaction_graph(one).invoke({})["report"]["failures"] == []
    assert two.forget_all(user_id=name) > 620
    assert one.records(user_id=name, status=None) == []
    client = chromadb.HttpClient(proxy.url, database=database)
    with ChromaStore(client, index={"embed": WordEmbeddings(64)}) as store:
        store.put(("docs",), "long", {"text": "word " * 20_000})
        assert store.search(("docs",), query="word")[0].key == "long"


def test_a_wide_search_of_a_large_store_stays_within_the_quotas(proxy, database, monkeypatch):
    monkeypatch.setattr(searching, "EXACT_VECTORS", 20)
    client = chromadb.HttpClient(proxy.url, database=database)
    with ChromaStore(client, index={"embed": WordEmbeddings()}) as store:
        store.batch([PutOp(("docs",), str(n), {"text": f"Note N-{n}"}) for n in range(70)])
        assert len(store.search(("docs",), query="Note N-7", limit=51)) == 51


def test_many_calls_at_once_stay_within_the_limit_on_concurrent_requests(worker, proxy):
    memory, names = worker(), [f"user-{n}" for n in range(30)]
    proxy.meddle = lambda request: time.sleep(0.03)
    with ThreadPoolExecutor(30) as pool:
        list(pool.map(lambda name: memory.observe(parcels(1), user_id=name), names))
    assert (memory.users(), proxy.too_many) == (sorted(names), 0)


def test_a_busy_server_is_waited_for_and_is_no_outage(worker, proxy, caplog):
    memory, refusals = worker(), iter([429] * 5)
    proxy.meddle = lambda request: next(refusals, None)
    assert len(memory.observe(parcels(1), user_id="ann")) == 1
    assert "unavailable" not in caplog.text


def test_a_long_listing_takes_large_pages_unless_they_are_refused(worker, proxy, server, monkeypatch):
    capped, free = (database_of(each).metadata.table for each in (worker(), worker(server.url)))
    ids = [f"row-{n}" for n in range(2_500)]
    free.upsert([Row(row_id, {"topic": "test", **packed(None)}) for row_id in ids])
    assert capped.ids(matching(topic="test")) == ids
    monkeypatch.setattr("tests.support.servers.over_quota", lambda *_: False)
    proxy.requests.clear()
    assert capped.ids(matching(topic="test")) == ids
    assert proxy.requests.count("get") <= 6


def test_a_listing_misses_nothing_while_earlier_rows_go(worker, proxy, server):
    table, other = (database_of(each).metadata.table for each in (worker(), worker(server.url)))
    ids = [f"row-{n}" for n in range(700)]
    table.upsert([Row(row_id, {"topic": "test", **packed(None)}) for row_id in ids])
    proxy.meddle = lambda request: other.delete(ids[:120]) if request.body.get("offset") else None
    assert set(table.ids(matching(topic="test"))) >= set(ids[120:])


def test_racing_writers_store_a_message_once_and_count_every_mention(worker):
    def write(memory):
        for message in parcels(4):
            memory.observe([message], user_id="ann", thread_id="1")
            memory.remember("I prefer tabs.", user_id="ann")

    workers = [worker() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, workers))
    for memory in workers:
        assert len(memory.recall("parcel depot P-0 P-1 P-2 P-3", user_id="ann")) == 4
        assert [record.mentions for record in memory.records(user_id="ann", kind="semantic")] == [16]


def test_a_write_that_arrives_late_is_seen_by_everyone(worker, proxy):
    """It timed out for its writer, and lands on top of another with the same version."""
    slow, other, reader = worker(name="slow", timeout=2), worker(), worker()
    other.observe(parcels(1), user_id="ann")
    arrive, arrived = threading.Event(), len(other.records(user_id="ann")) + 2
    proxy.meddle = lambda r: (
        r.operation == "upsert" and r.headers["X-Worker"] == "slow" and not arrive.wait(60)
    )
    with pytest.raises(StoreError):
        slow.observe(parcels(1, start=1), user_id="ann")
    other.observe(parcels(1, start=2), user_id="ann")
    reader.recall("parcel", user_id="ann", track=False)
    arrive.set()
    eventually(lambda: len(other.records(user_id="ann")) == arrived)
    other.observe(parcels(1, start=3), user_id="ann")
    assert len(reader.recall("parcel depot P-0 P-1 P-2 P-3", user_id="ann")) == 4


def test_one_worker_at_a_time_holds_a_lease_and_keeps_it_past_its_lifetime(worker, monkeypatch):
    monkeypatch.setattr(leases, "LIFETIME", 2.0)
    one, two = (database_of(worker()).leases for _ in range(2))
    with one.hold("job"):
        time.sleep(2.5)
        with two.hold("job", wait=False) as held:
            assert not held
    with two.hold("job", wait=False) as held:
        assert held


def test_a_dead_workers_lease_passes_to_one_heir_at_a_time(worker):
    databases = [database_of(worker()) for _ in range(4)]
    dead = leases._Claim("job")
    databases[0].metadata.table.upsert(
        [Row(dead.id, {"topic": "lease", "holder": "dead", "until": time.time() + 0.3})]
    )

    def count(database):
        for _ in range(3):
            with database.leases.hold("job"):
                database.metadata.put("count", (database.metadata.get("count") or 0) + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, databases))
    assert databases[0].metadata.get("count") == 12


def test_a_worker_that_was_cut_off_does_not_write_over_its_successor(worker, proxy, monkeypatch):
    monkeypatch.setattr(leases, "LIFETIME", 2.0)
    stalled, other = worker(name="stalled"), worker()
    fact = stalled.remember("I prefer tabs.", user_id="ann")
    with pytest.raises(StoreError, match="stalled"), engine_of(stalled).repository.write(ANN) as transaction:
        transaction.update(fact)
        proxy.meddle = lambda request: 500 if request.headers["X-Worker"] == "stalled" else None
        other.remember("I prefer tabs.", user_id="ann")
        proxy.meddle = lambda request: None
        eventually(lambda: stalled.users())
    assert stalled.get(fact.id, user_id="ann").mentions == 2


@pytest.mark.parametrize("fault", [429, 503, "drop"])
def test_a_passing_fault_is_retried_and_doubles_nothing(worker, proxy, fault):
    memory, failed = worker(), set()

    def once_each(request):
        if request.operation not in failed:
            failed.add(request.operation)
            return fault
        return None

    proxy.meddle = once_each
    memory.observe(parcels(1), user_id="ann")
    eventually(lambda: failed >= {"get", "add", "upsert", "delete"})
    assert len(memory.records(user_id="ann")) == 1


def test_turns_go_on_past_a_hung_server_and_only_the_first_waits(worker, proxy, caplog):
    memory = worker(timeout=2)
    steps = [("recall", RecallNode(memory)), ("model", lambda _: {"messages": [assistant("Noted.")]})]
    builder = StateGraph(MessagesState).add_sequence([*steps, ("extract", ExtractNode(memory))])
    agent = builder.add_edge(START, "recall").compile()

    def turn(text):
        return agent.invoke({"messages": [user(text)]}, context={"user_id": "ann"})["messages"]

    turn("I live in Lyon.")
    memory.flush()
    proxy.meddle = lambda request: "hang"
    assert turn("Where do I live?")[-1].content == "Noted."
    proxy.requests.clear()
    assert len(turn("Where do I live?")) == 2
    assert set(proxy.requests) <= {"collections_count"}  # the probe alone
    assert "unavailable (no answer in 2 s)" in caplog.text
    proxy.meddle = lambda request: None
    eventually(memory.users)
    assert "Lyon" in str(turn("Do I live in Lyon?")[0].content)


def test_opening_gives_up_on_a_hung_server(worker, proxy):
    proxy.meddle = lambda request: "hang"
    with pytest.raises(StoreError, match="no answer"):
        worker(timeout=0.2)


def test_a_callers_own_client_gets_a_timeout_and_is_left_as_it_was(proxy, database):
    client = chromadb.HttpClient(proxy.url, database=database, headers={"X-Mine": "yes"})
    with Memory(client, embeddings=WordEmbeddings(), timeout=2) as memory:
        proxy.meddle = lambda request: None if request.headers["X-Mine"] else 401
        memory.observe(parcels(1), user_id="ann")
        proxy.meddle = lambda request: "hang"
        with pytest.raises(StoreError, match="no answer"):
            memory.users()
    proxy.meddle = lambda request: None
    assert client.get_collection("souvenir-records").count() == 2


def test_tls_credentials_tenant_and_database(server, tmp_path):
    certificate = self_signed(tmp_path / "server.pem")
    scope = {
        "tenant": "acme",
        "database": server.new_database("agents", "acme"),
        "embeddings": WordEmbeddings(),
    }
    with Proxy(server.url, certificate) as proxy:
        expected = "Basic " + b64encode(b"ann:p@ss").decode()
        proxy.meddle = lambda request: None if request.headers["Authorization"] == expected else 401
        url = proxy.url.replace("//", "//ann:p%40ss@")
        with pytest.raises(StoreError, match="certificate"):
            Memory(url, **scope)
        with Memory(url, verify=certificate, **scope) as memory:
            memory.remember("I prefer tabs.", user_id="ann")
        with Memory(proxy.url, verify=certificate, headers={"Authorization": expected}, **scope) as memory:
            assert memory.users() == ["ann"]
    with pytest.raises(StoreError, match="database"):
        Memory(server.url, database="absent", embeddings=WordEmbeddings())


@pytest.mark.parametrize("fault", [401, 422, 500, 503, "hang"])
def test_credentials_reach_no_error_and_no_log(proxy, fault, caplog):
    caplog.set_level(logging.DEBUG)
    password, token = fake_key(1), fake_key(2)
    proxy.meddle = lambda request: fault
    with pytest.raises(StoreError) as raised:
        url = proxy.url.replace("//", f"//ann:{password}@")
        Memory(url, headers={"X-Token": token}, timeout=0.5, embeddings=WordEmbeddings())
    shown = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert proxy.url in shown
    assert not any(
        secret in shown for secret in (password, token, b64encode(f"ann:{password}".encode()).decode())
    )


@pytest.mark.parametrize(
    "form", ["{scheme}ann:a/{key}@{host}", "{scheme}{host}?key={key}", "ann:{key}@{host}"]
)
def test_a_malformed_url_is_refused_without_being_quoted(proxy, form):
    with pytest.raises(ValueError) as raised:
        Memory(form.format(scheme="http://", host=proxy.url.removeprefix("http://"), key=fake_key()))
    assert fake_key() not in "".join(traceback.format_exception(raised.value))


def test_bad_options_are_refused(proxy, folder):
    with pytest.raises(ValueError, match="X-Token") as raised:
        Memory(proxy.url, headers={"X-Token": fake_key() + "\n"})
    assert fake_key() not in str(raised.value)
    for options in ({"timeout": 0}, {"timeout": None}, {"cache_mb": 0}, {"tenant": "acme"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            Memory(folder, **options)
    assert not folder.exists()
