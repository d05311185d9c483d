"""A request that fails or lands late loses nothing, doubles nothing and brings nothing back."""

import gzip
import random
from contextlib import suppress
from itertools import count

import pytest

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory, StoreError, import_file
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma import leases, rows
from langgraph_souvenir.stores.maintenance import backup, doctor
from langgraph_souvenir.stores.repository import Access
from tests.support.basics import assistant, day, files_holding, texts, user
from tests.support.servers import Proxy, Server, eventually

TURN = [user("I live in Lyon. I am allergic to peanuts.", id="1"), assistant("Noted, no peanuts.", id="2")]
SECRET = [user("I breed quokkas.", id="3")]


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    """A request for a lease that lands late holds it for its lifetime."""
    monkeypatch.setattr(leases, "LIFETIME", 3.0)


def contents(memory, name):
    found = memory.records(user_id=name, status=None)
    return sorted((r.text, r.kind, r.status, r.mentions, len(r.sources)) for r in found)


def in_chroma(memory, name):
    """The texts in an owner's rows, whether or not they should be gone."""
    table = engine_of(memory).repository.database.table
    return sorted(row.body["text"] for row in table.scan(rows.in_tiers(Owner.of(name), "hot", "cold")))


def with_fault(memory, proxy, operation, fault, applies):
    """Runs an operation, and spoils the first request that `applies`. Says whether there was one."""
    spoilt, repository = [], engine_of(memory).repository

    def meddle(request):
        if not spoilt and applies(request):
            spoilt.append(request)
            return fault
        return None

    repository.leases.release_pending()
    proxy.meddle = meddle
    with suppress(StoreError):
        operation()
    repository.leases.release_pending()
    proxy.meddle = lambda request: None
    eventually(lambda: repository.metadata.get("manifest"))
    return bool(spoilt)


def nth(number, *, writes_only):
    seen = count()
    return lambda request: (request.writes or not writes_only) and next(seen) == number


def writes_records(request):
    return request.operation in ("upsert", "update") and any(map(rows.is_record, request.body["ids"]))


def unlists(request):
    return any("erased_through" in keys for keys in request.body.get("metadatas") or ())


def a_turn(memory, name, _):
    return lambda: memory.observe(TURN, user_id=name, thread_id="t", at=day(1))


def an_import(memory, name, tmp_path):
    log = tmp_path / "chat.txt"
    log.write_text("User: I live in Lyon.\nAssistant: A fine city.\nUser: I am allergic to peanuts.\n")
    return lambda: import_file(memory, log, user_id=name)


def an_erasure(memory, name, _):
    a_turn(memory, name, _)()
    secret = memory.observe(SECRET, user_id=name, thread_id="u", at=day(2))[0]
    return lambda: memory.forget([secret.id], user_id=name)


def an_erasure_of_the_user(memory, name, _):
    a_turn(memory, name, _)()
    return lambda: memory.forget_all(user_id=name)


@pytest.mark.parametrize("fault", [400, "late"])
@pytest.mark.parametrize("prepare", [a_turn, an_import, an_erasure, an_erasure_of_the_user])
def test_a_retry_after_a_fault_at_any_request_gives_the_unbroken_result(
    worker, proxy, tmp_path, prepare, fault
):
    memory, other, chance = worker(), worker(), random.Random(0)
    prepare(memory, "unbroken", tmp_path)()
    expected, stored = contents(memory, "unbroken"), in_chroma(memory, "unbroken")
    for number in count():
        operation = prepare(memory, name := f"user-{number}", tmp_path)
        if not with_fault(memory, proxy, operation, fault, nth(number, writes_only=fault == "late")):
            break
        if chance.random() < 0.5:  # it lands before the retry, or after it
            proxy.deliver()
        operation()
        proxy.deliver()
        assert contents(memory, name) == contents(other, name) == expected, number
        assert in_chroma(memory, name) == stored, number
        assert (name in other.users()) == bool(expected), number
    assert number >= 2


@pytest.mark.parametrize(("messages", "words"), [(40, 900), (1, 40_000)])
def test_a_retry_completes_a_write_of_several_requests_with_its_facts(worker, proxy, messages, words):
    memory, chance = worker(), random.Random(1)

    def prose():
        return " ".join(
            f"Crate {chance.randrange(10**6)} left the old harbour at dawn." for _ in range(words // 8)
        )

    history = []
    for n in range(messages):
        history += [
            user(f"I am allergic to {['nuts', 'eggs', 'soy'][n % 3]}.", id=f"u{n}"),
            assistant(prose(), id=f"a{n}"),
        ]
    memory.observe(history, user_id="unbroken", thread_id="t", at=day(1))
    expected, writes = contents(memory, "unbroken"), count()
    assert len(expected) > 300 and any(kind == "semantic" for _, kind, *_ in expected)

    def observe():
        memory.observe(history, user_id="ann", thread_id="t", at=day(1))

    assert with_fault(memory, proxy, observe, 400, lambda r: writes_records(r) and next(writes) == 1)
    observe()
    assert contents(memory, "ann") == expected


def say_late(memory, proxy, **where):
    """Says something new, and again something old, in a write that the proxy holds back."""
    late = [user("I breed quokkas.", id="again"), user("I keep a wombat.", id="new")]
    assert with_fault(memory, proxy, lambda: memory.observe(late, **where), "late", writes_records)


@pytest.mark.parametrize("written_before", [True, False])
def test_a_late_write_does_not_bring_an_erased_user_back(worker, proxy, database, tmp_path, written_before):
    slow, eraser, reader = worker(), worker(), worker()
    if written_before:
        slow.observe(SECRET, user_id="annabel", thread_id="t")
    say_late(slow, proxy, user_id="annabel", thread_id="t")
    eraser.forget_all(user_id="annabel")
    proxy.deliver()
    backup(proxy.url, tmp_path / "backup.gz", access=Access(database=database))
    saved = gzip.decompress((tmp_path / "backup.gz").read_bytes())
    assert not any(word in saved for word in (b"quokka", b"wombat", b"annabel"))
    assert "I keep a wombat." in in_chroma(reader, "annabel")
    assert reader.recall("wombat quokkas", user_id="annabel") == contents(reader, "annabel") == []
    assert reader.users() == []
    eventually(lambda: in_chroma(reader, "annabel") == [])
    eraser.remember("I play the oboe.", user_id="annabel")
    assert texts(reader.recall("oboe", user_id="annabel")) == ["I play the oboe."]


def test_a_late_write_does_not_hide_a_user_who_came_back(worker, proxy):
    slow, other = worker(), worker()
    say_late(slow, proxy, user_id="ann")
    other.forget_all(user_id="ann")
    other.remember("I play the oboe.", user_id="ann")
    proxy.deliver()
    eventually(lambda: other.users() == ["ann"])
    assert texts(slow.records(user_id="ann")) == in_chroma(other, "ann") == ["I play the oboe."]


def test_an_erasure_that_lands_late_spares_a_user_who_came_back(worker, proxy):
    slow, other = worker(), worker()
    slow.observe(SECRET, user_id="ann")
    assert with_fault(slow, proxy, lambda: slow.forget_all(user_id="ann"), "late", unlists)
    other.forget_all(user_id="ann")
    other.remember("I play the oboe.", user_id="ann")
    proxy.deliver()
    assert texts(slow.records(user_id="ann")) == ["I play the oboe."]
    eventually(lambda: other.users() == ["ann"])


def test_a_late_write_does_not_bring_an_erased_thread_back(worker, proxy):
    slow, other = worker(), worker()
    slow.observe([user("I live in Lyon."), *SECRET], user_id="ann", thread_id="t")
    slow.observe([user("I live in Lyon.")], user_id="ann", thread_id="kept")
    say_late(slow, proxy, user_id="ann", thread_id="t")
    other.remember("I play the oboe.", user_id="ann")
    other.forget_thread("t", user_id="ann")
    expected = contents(other, "ann")
    proxy.deliver()
    assert contents(worker(), "ann") == contents(other, "ann") == expected
    assert {text for text, *_ in expected} == {"I live in Lyon.", "I play the oboe."}
    other.observe([user("The ferry was late.")], user_id="ann", thread_id="t")
    assert "The ferry was late." in texts(worker().records(user_id="ann"))


@pytest.mark.parametrize("cure", ["erase again", "doctor"])
def test_the_rows_of_a_late_write_can_be_removed_on_demand(worker, proxy, database, cure):
    memory, access = worker(), Access(database=database)
    memory.observe(SECRET, user_id="ann")
    say_late(memory, proxy, user_id="ann")
    memory.forget_all(user_id="ann")
    proxy.deliver()
    assert "after their erasure" in doctor(proxy.url, access=access)[0].problem
    if cure == "doctor":
        assert all(problem.repaired for problem in doctor(proxy.url, access=access, repair=True))
    else:
        memory.forget_all(user_id="ann")
    assert in_chroma(memory, "ann") == doctor(proxy.url, access=access) == []


def test_a_late_write_that_nobody_has_read_leaves_the_files_with_the_server(folder):
    with Server(folder) as server, Proxy(server.url) as proxy:
        with Memory(proxy.url, embeddings=WordEmbeddings(), timeout=30) as memory:
            memory.observe(SECRET, user_id="annabel")
            say_late(memory, proxy, user_id="annabel")
            memory.forget_all(user_id="annabel")
        proxy.deliver()
        assert files_holding(folder, "wombat")
    assert [files_holding(folder, word) for word in ("wombat", "quokka", "annabel")] == [[], [], []]


def test_a_user_who_was_erased_on_a_server_can_come_back_in_the_folder(folder):
    with Server(folder), Memory(folder, embeddings=WordEmbeddings(), timeout=30) as memory:
        memory.observe(SECRET, user_id="ann")
        memory.forget_all(user_id="ann")
    with Memory(folder, embeddings=WordEmbeddings()) as memory:
        memory.remember("I play the oboe.", user_id="ann")
    with Server(folder), Memory(folder, embeddings=WordEmbeddings(), timeout=30) as memory:
        assert texts(memory.records(user_id="ann")) == ["I play the oboe."]
