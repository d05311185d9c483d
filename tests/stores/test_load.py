"""One user's size or work costs the others nothing, and what is kept has a bound."""

import asyncio
import gc
import threading
import tracemalloc
from datetime import timedelta
from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage, ToolMessage

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory, RecallNode
from langgraph_souvenir.core import pacing
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores import database
from langgraph_souvenir.stores.chroma import rows, tombstones
from langgraph_souvenir.stores.chroma.fair_lock import FairLock
from langgraph_souvenir.stores.replica import Replica
from tests.support.basics import texts, user
from tests.support.servers import eventually

ANN = Owner.of("ann")


def open_(location, **options):
    return Memory(location, embeddings=WordEmbeddings(), **options)


def crates(count):
    return [user(f"Crate C-{n} left the harbour.", id=str(n)) for n in range(count)]


async def test_calls_that_wait_for_one_user_hold_up_nobody_else(folder):
    with open_(folder) as memory:
        with engine_of(memory).repository.write_lease(ANN):
            waiting = [asyncio.create_task(memory.aobserve([each], user_id="ann")) for each in crates(300)]
            await asyncio.sleep(0)
            await asyncio.wait_for(memory.aremember("I keep bees.", user_id="bob"), 60)
            assert await asyncio.wait_for(memory.arecall("crate", user_id="ann"), 60) == []
            assert await asyncio.wait_for(asyncio.to_thread(lambda: "free"), 60) == "free"
            for task in waiting[10:]:
                task.cancel()
        await asyncio.gather(*waiting[:10])
        assert len(memory.records(user_id="ann")) == 10


def test_a_thread_that_asks_again_goes_behind_one_that_waits():
    lock, order = FairLock(), []

    def neighbour():
        with lock:
            order.append("neighbour")

    with lock, lock:
        threading.Thread(target=neighbour).start()
        eventually(lambda: len(lock._queue) == 2)
    with lock:
        assert order == ["neighbour"]


def test_a_long_job_pauses_while_a_turn_runs_but_no_longer_than_it_has_worked(monkeypatch):
    clock = SimpleNamespace(now=100.0)

    def sleep(seconds):
        clock.now += seconds

    def pause_after(work):
        with pacing.long_job():
            pacing._job.get().resumed_at = clock.now
            sleep(work)
            before = clock.now
            with pacing.step():
                return clock.now - before

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(pacing, "_turns", pacing._Turns())
    assert pause_after(0.1) == 0
    with pacing.step():
        assert [pause_after(0.1), pause_after(60)] == pytest.approx([0.1, 0.3], abs=0.01)


def test_a_large_users_first_turn_has_the_rules_and_the_profile_before_the_index(folder, monkeypatch):
    with open_(folder) as memory:
        memory.observe(
            [user("I am allergic to peanuts."), user("I live in Lyon."), *crates(30)], user_id="ann"
        )
        memory.remember("Always answer in French.", user_id="ann", kind="procedural")
        memory.forget(
            [memory.remember("Never use emoji.", user_id="ann", kind="procedural").id], user_id="ann"
        )
    loading, load = threading.Event(), Replica._load
    monkeypatch.setattr(database, "_LARGE", 10)
    monkeypatch.setattr(Replica, "_load", lambda *args: loading.wait(120) and load(*args))
    with open_(folder) as memory:
        state, config = {"messages": [user("Where is crate C-7?")]}, {"configurable": {"user_id": "ann"}}
        first = str(RecallNode(memory).invoke(state, config))
        assert engine_of(memory).repository.is_warming(ANN)
        loading.set()
    assert all(words in first for words in ("in French", "peanuts", "Lyon", "C-7 left"))
    assert "emoji" not in first


def test_all_that_is_cached_counts_towards_the_budget(folder):
    def work(memory, name):
        messages = []
        for n in range(20):
            call = {"name": "read_log", "args": {"page": n}, "id": f"call-{n}"}
            output = f"{name} {n} " + "the pump ran and the valve held. " * 1_150
            messages += [AIMessage("", tool_calls=[call]), ToolMessage(output, tool_call_id=call["id"])]
        memory.observe(messages, user_id=name, thread_id="t")

    with open_(folder, cache_mb=1) as memory:
        work(memory, "first")
        tracemalloc.start()
        for number in range(5):
            work(memory, f"user-{number}")
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert held < 1.5 * 2**20


def test_tombstones_are_merged_and_only_the_oldest_past_the_limit_go(folder, monkeypatch):
    monkeypatch.setattr(tombstones, "_SPARE_ROWS", 3)
    with open_(folder) as memory:
        table = engine_of(memory).repository.database.table
        stored = memory.observe(crates(16), user_id="ann", thread_id="t")
        for record in stored[:15]:
            memory.forget([record.id], user_id="ann")
        assert len(table.ids(rows.in_tiers(ANN, "erased"))) <= 4
    with open_(folder) as memory:
        assert memory.observe(crates(16), user_id="ann", thread_id="t") == []
        monkeypatch.setattr(tombstones, "KEPT_IDS", 1)
        monkeypatch.setattr(tombstones, "_KEPT_SECONDS", 0)
        memory.forget([stored[15].id], user_id="ann")
        assert texts(memory.observe(crates(16), user_id="ann", thread_id="t")) == texts(stored[:15])


def test_a_note_goes_when_its_time_is_up(folder):
    with open_(folder) as memory:
        repository = engine_of(memory).repository
        for key, ttl in {"old": timedelta(0), "new": timedelta(days=1), "lasting": None}.items():
            repository.metadata.put("test", key, key, ttl=ttl)
        repository.sweep()
        assert sorted(repository.metadata.find("test")) == ["lasting", "new"]
