"""A run's scope, memory mode and time zone, on the nodes and on the middleware."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from langgraph_souvenir import Memory, backfill
from tests.support.agents import WAYS, Agent, calling, on
from tests.support.basics import assistant, files_holding, texts, user

pytestmark = pytest.mark.parametrize("way", WAYS)


@tool
def confirm() -> str:
    """Asks a person."""
    return interrupt("Go on?")


def stored(memory, who="ann"):
    return str(texts(memory.records(user_id=who, status=None)))


def test_what_is_said_in_a_scope_is_recalled_only_there(way, memory):
    agent = Agent(way, memory)
    agent.say("We use Postgres for the orders database.", memory_scope="shop")
    question = "Which database do we use for orders?"
    assert "Postgres" in str(agent.say(question, thread="2", memory_scope="shop"))
    assert "Postgres" not in str(agent.say(question, thread="3", memory_scope="blog"))
    assert "Postgres" not in str(agent.say(question, thread="4"))


def test_a_thread_that_changes_scope_loses_the_other_scopes_sections(way, memory):
    memory.remember("We use Postgres for orders.", user_id="ann", scope="shop")
    agent = Agent(way, memory)
    assert "Postgres" in str(agent.say("What do we use for orders?", memory_scope="shop"))
    assert "Postgres" not in str(agent.say("thanks", memory_scope="blog"))


@pytest.mark.parametrize("again", [None, {"user_id": "ann"}])
def test_a_scope_function_holds_through_a_resume_on_another_worker(way, memory, again):
    options = {"scope": lambda runtime: runtime.context.get("repo"), "saver": InMemorySaver()}
    Agent(way, memory, [confirm], **options).run("Check the export.", calling("confirm"), repo="shop")
    agent = Agent(way, memory, [confirm], **options)
    agent.next = ["The export is checked."]
    agent.graph.invoke(Command(resume="Yes."), on("1"), context=again)
    assert "is checked" in stored(memory)
    assert {record.scope for record in memory.records(user_id="ann")} == {"shop"}


def test_read_recalls_and_off_does_not(way, memory):
    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent(way, memory)
    assert "Lyon" in str(agent.say("Where do I live?", memory_mode="read"))
    assert "Lyon" not in str(agent.say("Where do I live, again?", memory_mode="off"))
    assert texts(memory.records(user_id="ann")) == ["I live in Lyon."]


@pytest.mark.parametrize("options", [{}, {"user_id": lambda runtime: runtime.context["customer"]}])
def test_a_visitor_needs_no_id_even_to_resume(way, memory, options):
    agent = Agent(way, memory, [confirm], **options)
    agent.next = [calling("confirm")]
    agent.graph.invoke({"messages": [user("I live in Lyon.")]}, on("1"), context={"memory_mode": "off"})
    agent.graph.invoke(Command(resume="Yes."), on("1"))
    assert len(agent.requests) == 2 and not memory.users()


@pytest.mark.parametrize("mode", ["read", "off"])
@pytest.mark.parametrize("again", [None, {"user_id": "ann"}])
def test_a_private_turn_is_not_stored_by_a_resume_a_later_turn_or_backfill(way, memory, folder, mode, again):
    agent = Agent(way, memory, [confirm])
    agent.run("I am pregnant.", calling("confirm"), "A baby is on its way!", memory_mode=mode)
    agent.graph.invoke(Command(resume="Yes."), on("1"), context=again)
    other_worker = Agent(way, memory, saver=agent.saver)
    other_worker.run("I live in Lyon.", "Lyon has fine parks. They suit a pregnancy.")
    backfill(memory, agent.saver, user_id="ann")
    assert "Lyon has fine parks" in stored(memory)
    assert not files_holding(folder, "pregnan") and not files_holding(folder, "baby")


def test_a_private_turn_that_failed_is_not_stored_later(way, memory):
    def fail(messages):
        raise ConnectionError

    agent = Agent(way, memory)
    with pytest.raises(ConnectionError):
        agent.run("I am pregnant.", fail, memory_mode="off")
    agent.run("I live in Lyon.")
    assert "Lyon" in stored(memory) and "pregnant" not in stored(memory)


@pytest.mark.parametrize("first", [{"user_id": "ann"}, {}], ids=["user", "visitor"])
def test_a_private_turn_that_a_client_resends_is_not_stored(way, folder, first):
    history = [user("I am pregnant.")]
    with Memory(folder) as memory:
        Agent(way, memory, saver=False).graph.invoke(
            {"messages": history}, context={**first, "memory_mode": "off"}
        )
    history.append(assistant("A baby is on its way!"))
    with Memory(folder) as memory:
        agent = Agent(way, memory, saver=False)
        for text in ("I live in Lyon.", "The gym opens at six."):
            agent.next = ["Rest well during the pregnancy."]
            history.append(user(text))
            agent.graph.invoke({"messages": history}, context={"user_id": "ann"})
            history.append(assistant("Rest well during the pregnancy."))
        assert "gym" in stored(memory) and "pregnan" not in stored(memory) and "baby" not in stored(memory)


def test_backfill_gives_each_turn_the_scope_that_it_ran_in(way, memory, tmp_path):
    agent = Agent(way, memory)
    agent.say("We use Postgres.", memory_scope="shop")
    agent.say("We use Hugo.")
    with Memory(tmp_path / "other") as other:
        backfill(other, agent.saver, user_id="ann", scope="blog")
        episodes = other.records(user_id="ann", kind="episodic")
    assert {each.text: each.scope for each in episodes} == {
        "We use Postgres.": "shop",
        "We use Hugo.": "blog",
    }


@pytest.mark.parametrize(("zone", "day"), [("Pacific/Auckland", 6), (None, 5), ("Mars/Olympus", 5)])
def test_tomorrow_is_the_users_tomorrow(way, memory, clock, zone, day):
    clock.now = datetime(2024, 3, 4, 20, tzinfo=UTC)
    Agent(way, memory).say("I'm flying to Rome tomorrow.", timezone=zone)
    [plan] = memory.records(user_id="ann", kind="semantic")
    assert plan.occurred_at.astimezone(ZoneInfo(zone if day == 6 else "UTC")).date() == date(2024, 3, day)


@pytest.mark.parametrize(
    ("context", "error"),
    [
        ({"memory_mode": False}, "memory_mode"),
        ({"memory_mode": "of"}, "memory_mode"),
        ({"memory_scope": " "}, "scope"),
    ],
)
def test_a_bad_setting_stops_the_run_and_stores_nothing(way, memory, context, error):
    with pytest.raises(ValueError, match=error):
        Agent(way, memory).say("I live in Lyon.", **context)
    assert not memory.users()


def test_a_client_cannot_choose_a_scope(way, memory):
    memory.remember("We use Postgres for orders.", user_id="ann", scope="shop")
    marks = {"mode": "on", "scope": [*b"shop"], "timezone": None}
    assert "Postgres" not in str(
        Agent(way, memory).say(user("What do we use for orders?", souvenir_turn=marks))
    )
    assert {record.scope for record in memory.records(user_id="ann", kind="episodic")} == {None}
