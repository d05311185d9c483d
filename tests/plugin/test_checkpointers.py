"""Backfill and erasure, over each real saver."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import reduce
from typing import Annotated, TypedDict

import psycopg
import pytest
from blockbuster import blockbuster_ctx
from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.channels import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages

from langgraph_souvenir import RedactingSaver, backfill
from langgraph_souvenir.backfilling import abackfill, history
from tests.support.agents import WAYS, Agent, on
from tests.support.basics import fake_key, texts, user
from tests.support.postgres import postgres


@pytest.fixture(scope="module")
def database():
    with postgres() as address:
        yield address


@pytest.fixture(params=["memory", "sqlite", "async sqlite", "postgres", "async postgres"])
def place(request, tmp_path):
    if "postgres" not in request.param:
        return request.param, str(tmp_path / "threads.db")
    address = request.getfixturevalue("database")
    with psycopg.connect(address) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return request.param, address


@pytest.fixture
async def saver(place):
    """Async savers serve other threads too, so each test does its sync work in one."""
    kind, address = place
    async with AsyncExitStack() as stack:
        if kind == "memory":
            opened = InMemorySaver()
        elif kind.startswith("async"):
            cls = AsyncSqliteSaver if "sqlite" in kind else AsyncPostgresSaver
            opened = await stack.enter_async_context(cls.from_conn_string(address))
            await opened.setup()
        else:
            cls = SqliteSaver if "sqlite" in kind else PostgresSaver
            opened = stack.enter_context(cls.from_conn_string(address))
            opened.setup()
        yield opened


def without_memory(saver, state=MessagesState):
    """An application from before Souvenir."""
    builder = StateGraph(state).add_node("model", lambda state: {"messages": [AIMessage("Noted.")]})
    return builder.add_edge(START, "model").compile(checkpointer=saver)


def talk(saver, thread, *said, who="ann", state=MessagesState):
    graph = without_memory(saver, state)
    for text in said:
        graph.invoke({"messages": [user(text) if isinstance(text, str) else text]}, on(thread, user_id=who))
    return graph


def by_metadata(thread_id, metadata):
    return metadata.get("user_id")


def said(memory, who="ann"):
    return texts(memory.records(user_id=who, kind="episodic", status=None))


def threads_in(saver):
    return {saved.config["configurable"]["thread_id"] for saved in saver.list(None)}


async def test_backfill_learns_each_users_threads_with_their_dates(saver, memory, monkeypatch):
    monkeypatch.setattr(history, "_PAGE", 4)
    times = [datetime.now(UTC)]
    for thread, text, who in [
        ("b", "I drive a Corolla.", "ann"),
        ("a", f"I live in Oslo. My token is {fake_key()}", "bob"),
        ("b", "Sold the Corolla, I drive a Kona now.", "ann"),
        ("c", "I am nobody's thread.", None),
    ]:
        await asyncio.to_thread(talk, saver, thread, text, who=who)
        times.append(datetime.now(UTC))
    steps = []
    with blockbuster_ctx():
        written = await abackfill(
            memory, saver, user_id=by_metadata, progress=lambda *step: steps.append(step)
        )
    assert steps == [(1, 3), (2, 3), (3, 3)] and memory.users() == ["ann", "bob"]
    assert written == sum(len(memory.records(user_id=who, status=None)) for who in ("ann", "bob"))
    first, second = memory.records(user_id="ann", kind="episodic", status=None)
    assert times[0] < first.said_at < times[1] < times[2] < second.said_at < times[3]
    assert first.thread_id == "b" and first.message_ids
    facts = str(texts(memory.records(user_id="ann", kind="semantic")))
    assert "Kona" in facts and "drive a Corolla" not in facts
    assert said(memory, "bob") == ["I live in Oslo. My token is [REDACTED:GITHUB_TOKEN]"]
    assert await abackfill(memory, saver, user_id=by_metadata) == 0


async def test_backfill_takes_the_last_branch_with_what_was_trimmed_from_it(saver, memory):
    def history_with_a_fork():
        graph = talk(saver, "1", user("My locker is number 41.", id="m1"), user("I like jazz.", id="m2"))
        fork = graph.get_state(on("1")).config
        talk(saver, "1", "I live in Lyon.")
        graph.invoke({"messages": [user("I live in Nantes.")]}, fork)
        graph.update_state(on("1"), {"messages": [RemoveMessage("m1"), user("I like blues.", id="m2")]})
        return backfill(memory, RedactingSaver(saver), user_id=by_metadata)

    await asyncio.to_thread(history_with_a_fork)
    assert said(memory) == ["My locker is number 41.", "I like blues.", "I live in Nantes."]


@pytest.mark.parametrize("way", WAYS)
async def test_a_thread_and_a_user_are_forgotten_in_the_memory_and_the_saver(way, saver, memory):
    agent = Agent(way, memory, saver=RedactingSaver(saver))
    for thread, text, who in [
        ("1", "I live in Lyon.", "ann"),
        ("2", "I drive a Kona.", "ann"),
        ("3", "hi", "ann"),
        ("4", "I live in Oslo.", "bob"),
        ("5", "Where do I live?", "ann"),
    ]:
        await asyncio.to_thread(agent.say, text, thread=thread, user=who)
    assert "Lyon" in agent.last[0]
    assert await abackfill(memory, saver, user_id=lambda thread, _: "bob" if thread == "4" else "ann") == 0
    await memory.aforget_thread("1", user_id="ann", checkpointer=agent.saver)
    assert set(texts(memory.records(user_id="ann", status=None))) == {"I drive a Kona.", "Where do I live?"}
    assert await asyncio.to_thread(threads_in, saver) == {"2", "3", "4", "5"}
    assert "Lyon" not in str(await asyncio.to_thread(agent.say, "thanks", thread="5"))
    await memory.aforget_all(user_id="ann", checkpointer=agent.saver)
    assert await asyncio.to_thread(threads_in, saver) == {"4"} and memory.users() == ["bob"]


def test_forgetting_deletes_no_thread_of_another_user(memory):
    agent = Agent("nodes", memory)
    agent.say("I live in Oslo.", thread="1", user="bob")
    assert memory.forget_thread("1", user_id="ann", checkpointer=agent.saver) == 0
    memory.observe("I live in Lyon.", user_id="ann", thread_id="1")  # as an import may name it
    with pytest.raises(TypeError, match="not CompiledStateGraph"):
        memory.forget_all(user_id="ann", checkpointer=agent.graph)
    assert memory.forget_all(user_id="ann", checkpointer=agent.saver) == 2
    assert threads_in(agent.saver) == {"1"}


def test_backfill_goes_on_where_it_stopped_and_takes_later_turns(memory):
    saver, read = InMemorySaver(), []
    for number in range(4):
        talk(saver, f"t{number}", f"Ticket PAY-{number} is open.")

    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    class Watched(InMemorySaver):
        def list(self, config, **options):
            read.append(config and config["configurable"]["thread_id"])
            return saver.list(config, **options)

    with pytest.raises(KeyboardInterrupt):
        backfill(memory, saver, user_id="ann", progress=stop)
    talk(saver, "t0", "Ticket PAY-9 is new.")
    backfill(memory, Watched(), user_id="ann")
    assert read == [None, "t2", "t3", "t0"] and len(said(memory)) == len(set(said(memory))) == 5


def test_backfill_gives_nobody_a_shared_thread(memory, caplog):
    saver = InMemorySaver()
    graph = StateGraph(MessagesState).add_node("model", lambda _: {}).add_edge(START, "model").compile(saver)
    for thread, who, text in [
        ("shared", "ann", "I am allergic to peanuts."),
        ("shared", "bob", "I speak Polish."),
        ("own", "bob", "I live in Oslo."),
    ]:
        graph.invoke({"messages": [("user", text)]}, on(thread, user_id=who))
    backfill(memory, saver, user_id=lambda _, metadata: metadata["user_id"])
    assert set(texts(memory.records(user_id="bob"))) == {"I live in Oslo."}
    assert memory.users() == ["bob"] and "'shared' was skipped" in caplog.text
    assert backfill(memory, saver, user_id=lambda thread, _: "cy" if thread == "own" else None) == 0
    assert backfill(memory, saver, user_id="bob", messages_key="chat") == 0 and "'chat'" in caplog.text


def test_backfill_does_not_bring_back_what_was_erased(memory):
    saver = InMemorySaver()
    talk(saver, "1", "I live in Lyon.")
    assert backfill(memory, saver, user_id="ann")
    memory.forget_all(user_id="ann")
    assert backfill(memory, saver, user_id="ann") == 0 and not memory.records(user_id="ann", status=None)


class AsyncOnly(BaseCheckpointSaver):
    def __init__(self, saver):
        self.inner = saver

    async def alist(self, config, **options):
        async for saved in self.inner.alist(config, **options):
            yield saved


async def test_backfill_reads_an_async_only_saver(memory):
    saver = InMemorySaver()
    talk(saver, "1", "I live in Lyon.")
    await abackfill(memory, AsyncOnly(saver), user_id="ann")
    talk(bobs := InMemorySaver(), "1", "I live in Lyon.")
    await asyncio.to_thread(backfill, memory, AsyncOnly(bobs), user_id="bob")
    assert said(memory) == said(memory, "bob") == ["I live in Lyon."]
    async with AsyncSqliteSaver.from_conn_string(":memory:") as on_this_loop:
        for each in (AsyncOnly(saver), on_this_loop):
            with pytest.raises(TypeError, match="await abackfill"):
                backfill(memory, each, user_id="ann")


class Delta(TypedDict):
    messages: Annotated[list, DeltaChannel(lambda held, writes: reduce(add_messages, writes, held))]


class Transcript(TypedDict):
    messages: Annotated[list, TranscriptChannel]


class Appended(TypedDict):
    messages: Annotated[list, lambda held, more: held + more]


@pytest.mark.parametrize("state", [Delta, Transcript, Appended])
def test_backfill_reads_other_channels(memory, state):
    saver = InMemorySaver()
    talk(saver, "1", "I live in Lyon.", "I drive a Kona.", state=state)
    backfill(memory, saver, user_id="ann")
    assert said(memory) == ["I live in Lyon.", "I drive a Kona."]


def test_a_thread_that_cannot_be_read_is_named_and_the_rest_is_learnt(memory, caplog):
    saver = InMemorySaver()
    talk(saver, "odd", {"private": "words"}, state=Appended)
    talk(saver, "fine", "I live in Lyon.")
    backfill(memory, saver, user_id="ann")
    assert said(memory) == ["I live in Lyon."] and "'odd'" in caplog.text and "private" not in caplog.text


@pytest.mark.parametrize(
    ("checkpointer", "who", "error"),
    [
        ("threads.db", "ann", "reads a checkpointer"),
        (InMemorySaver(), None, "user_id"),
        (InMemorySaver(), " ", "blank"),
    ],
)
def test_bad_arguments_are_named(memory, checkpointer, who, error):
    with pytest.raises((TypeError, ValueError), match=error):
        backfill(memory, checkpointer, user_id=who)
