"""Turns that are spoken while a real Chroma server is out of reach."""

import logging
from functools import partial
from uuid import uuid4

import pytest
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from langgraph_souvenir import ExtractNode, Memory, StoreError
from langgraph_souvenir.engine import backlog
from tests.support.agents import WAYS, Agent, calling, on
from tests.support.basics import assistant, day, fake_key, files_holding, texts, user
from tests.support.servers import eventually

both_ways = pytest.mark.parametrize("way", WAYS)
KEY = fake_key()


@pytest.fixture
def opened(server, proxy, clock):
    """Opens one new store through the proxy, or with `direct=True` as a worker that can still reach it."""
    database = server.new_database(f"db{uuid4().hex}")

    def open_memory(direct=False, **options):
        return Memory(
            server.url if direct else proxy.url, database=database, clock=clock, timeout=1, **options
        )

    return open_memory


def down(proxy):
    proxy.meddle = lambda request: 500


def up(proxy):
    proxy.meddle = lambda request: None


def drained(memory):
    """One `flush` gives up after the memory's short timeout, which a busy machine can spend on one turn."""
    return any(memory.flush() == 0 for _ in range(30))


def episodes(memory, who="ann"):
    return memory.records(user_id=who, kind="episodic", status=None)


@both_ways
def test_turns_are_stored_in_order_and_with_their_own_times_when_the_store_is_back(way, opened, proxy, clock):
    with opened() as memory:
        agent = Agent(way, memory)
        down(proxy)
        agent.say("I live in Paris.", memory_scope="home")
        clock.advance(days=1)
        agent.say("I moved to Lyon.", thread="2", memory_scope="home")
        assert memory.usage() == {"turns:waiting": 2}
        clock.advance(days=1)
        up(proxy)
        eventually(lambda: "turns:waiting" not in memory.usage())
        found = [(each.text, each.said_at, each.scope) for each in episodes(memory)]
        assert found == [("I live in Paris.", day(0), "home"), ("I moved to Lyon.", day(1), "home")]
        assert "Paris" not in str(texts(memory.records(user_id="ann", kind="semantic")))
        Agent(way, memory, saver=agent.saver).say("thanks")
        assert len(episodes(memory)) == 2


def test_a_folder_keeps_turns_redacted_for_the_next_process(opened, proxy, tmp_path, caplog):
    @tool
    def read_settings() -> str:
        """Reads the settings."""
        return f"region=eu token={KEY}"

    with opened(backlog=tmp_path) as memory:
        agent = Agent("middleware", memory, [read_settings], exempt_tools=["read_settings"])
        down(proxy)
        agent.run("Read the settings.", calling("read_settings"), "The region is Europe.")
        agent.run("off the record: I am pregnant")
        assert memory.flush() == 2
    assert "2 turns are not stored yet" in caplog.text and files_holding(tmp_path, "region=eu")
    assert not files_holding(tmp_path, KEY) and not files_holding(tmp_path, "pregnant")
    (tmp_path / "damaged.turn.json").write_text("{")
    up(proxy)
    with opened(backlog=tmp_path) as memory:
        assert drained(memory) and [each.origin for each in episodes(memory)] == ["user", "tool", "agent"]
    assert [path.name for path in tmp_path.iterdir()] == ["damaged.turn.json"]


@pytest.mark.parametrize("by_another_worker", [False, True])
def test_erasure_reaches_waiting_turns(opened, proxy, tmp_path, by_another_worker):
    with opened(backlog=tmp_path) as memory, opened(direct=True) as other:
        agent = Agent("middleware", memory)
        down(proxy)
        for who, thread, text in [
            ("ann", "1", "I live in Lyon."),
            ("bob", "2", "I live in Oslo."),
            ("bob", "3", "I ski."),
        ]:
            agent.say(text, user=who, thread=thread)
        if not by_another_worker:
            for erase in (
                partial(memory.forget_all, user_id="ann"),
                partial(memory.forget_thread, "2", user_id="bob"),
            ):
                with pytest.raises(StoreError):
                    erase()
            assert not files_holding(tmp_path, "Lyon") and not files_holding(tmp_path, "Oslo")
        else:
            other.forget_all(user_id="ann")
            other.forget_thread("2", user_id="bob")
        up(proxy)
        assert drained(memory) and not episodes(memory) and texts(episodes(memory, "bob")) == ["I ski."]
        assert not list(tmp_path.iterdir())


@both_ways
def test_a_run_that_resumes_during_an_outage_is_stored_for_its_user(way, opened, proxy):
    @tool
    def confirm() -> str:
        """Asks a person."""
        return interrupt("Go on?")

    with opened() as memory:
        agent = Agent(way, memory, [confirm])
        agent.run("Check the export.", calling("confirm"), "The export is checked.")
        down(proxy)
        agent.graph.invoke(Command(resume="Yes."), on("1"))
        up(proxy)
        assert drained(memory) and "The export is checked." in texts(episodes(memory))


def test_a_full_backlog_drops_the_busiest_users_oldest_turns_and_says_so(opened, proxy, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MAX_BYTES", 7_000)
    with opened() as memory:
        agent = Agent("middleware", memory)
        down(proxy)
        agent.say("I live in Oslo.", user="bob")
        for number in range(4):
            agent.say(f"Report {number} is {'very ' * 400}long.", thread=f"report-{number}")
        assert memory.usage() == {"turns:waiting": 3, "turns:dropped": 2}
        up(proxy)
        assert drained(memory)
        assert episodes(memory, "bob") and {each.thread_id for each in episodes(memory)} == {
            "report-2",
            "report-3",
        }
    assert [record.levelno for record in caplog.records if "was dropped" in record.message] == [
        logging.ERROR
    ] * 2


@both_ways
def test_a_resent_history_costs_no_more_requests_as_it_grows(way, opened, proxy):
    with opened() as memory:
        agent, history, costs = Agent(way, memory, saver=False), [], []
        for number in range(12):
            history.append(user(f"Locker {number} holds box {number * 7}."))
            agent.next = [reply := f"Box {number * 7} is noted down for locker {number}."]
            memory.flush()
            proxy.requests.clear()
            agent.graph.invoke({"messages": history}, context={"user_id": "ann"})
            costs.append(len(proxy.requests))
            history.append(assistant(reply))
        # The least of several, since use counts are written in the background.
        assert min(costs[-3:]) <= min(costs[1:4]) and len(episodes(memory)) == 24


def test_a_password_that_answers_a_question_does_not_reach_the_folder(opened, proxy, tmp_path):
    with opened(backlog=tmp_path) as memory:
        graph = StateGraph(MessagesState).add_node("extract", ExtractNode(memory)).add_edge(START, "extract")
        down(proxy)
        history = [user("I cannot log in."), assistant("What's your password?"), user("sunflower77")]
        graph.compile().invoke({"messages": history}, context={"user_id": "ann"})
        assert files_holding(tmp_path, "REDACTED") and not files_holding(tmp_path, "sunflower77")
        up(proxy)


@both_ways
def test_an_erasure_by_another_worker_reaches_the_next_request(way, opened):
    with opened() as memory, opened(direct=True) as other:
        city, agent = memory.remember("I live in Lyon.", user_id="ann"), Agent(way, memory)
        assert "Lyon" in str(agent.say("Where do I live?"))
        other.forget([city.id], user_id="ann")
        assert "Lyon" not in str(agent.say("thanks"))
