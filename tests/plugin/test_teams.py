import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

from langgraph_souvenir import memory_tools
from tests.support.agents import WAYS, Agent, calling, on
from tests.support.basics import START as NOW
from tests.support.basics import texts, user

FINDING = "The CSV export fails when a name holds a comma."


def spaces(runtime):
    return ["atlas"] if (runtime.context or {}).get("user_id") != "eve" else []


def member(memory, name="tester", tools=(), **options):
    tools = [*tools, *memory_tools(memory, spaces=spaces)]
    return Agent("middleware", memory, tools, spaces=spaces, name=name, **options)


def test_a_note_says_who_wrote_it_when_and_for_whom_and_goes_with_that_user(memory):
    member(memory).use("Test it.", "remember", text=FINDING, kind="hypothesis", space="atlas")
    [note] = memory.records(space="atlas")
    assert (note.category, note.speaker, note.user_id, note.said_at) == ("hypothesis", "tester", "ann", NOW)
    coder = member(memory, "coder")
    section = coder.say("Why does the CSV export fail?", thread="2", user="bob")[0]
    assert 'hypothesis, noted by an agent, by "tester", in space "atlas"' in section
    memory.forget_all(user_id="ann")
    assert not memory.records(space="atlas") and "comma" not in str(coder.say("ok", thread="2", user="bob"))


def test_a_hypothesis_becomes_a_finding_and_keeps_its_kind_when_corrected(memory):
    tester = member(memory)
    for kind in ("hypothesis", "finding"):
        tester.use("Test it.", "remember", text=FINDING, kind=kind, space="atlas")
    [note] = memory.records(space="atlas")
    tester.use("ok", "correct_memory", id=note.id, text="The CSV export fails on quotes.")
    assert [(each.category, each.text[-7:]) for each in memory.records(space="atlas")] == [
        ("finding", "quotes.")
    ]
    memory.forget_thread("1", user_id="ann")
    assert not memory.records(space="atlas", status=None)


def test_only_runs_that_are_let_in_read_or_write(memory):
    note = memory.remember(FINDING, space="atlas", user_id="eve", agent="tester")
    agent = member(memory)
    agent.run("Why does the CSV export fail?", user="eve", spaces=["atlas"])
    agent.use("ok", "search_memory", user="eve", query="CSV export")
    assert "comma" not in str(agent.requests)
    assert agent.use("ok", "remember", user="eve", text="It works.", space="atlas").status == "error"
    assert agent.use("Forget the CSV note.", "forget_memory", user="eve", id=note.id).status == "error"
    assert agent.use("ok", "remember", thread="2", text="It works.", space="zeus").status == "error"
    assert memory.spaces() == ["atlas"] and texts(memory.records(space="atlas")) == [FINDING]


def test_one_users_run_cannot_change_anothers_notes_or_set_a_rule_for_all(memory):
    note = memory.remember(FINDING, space="atlas", user_id="bob", agent="tester")
    agent = member(memory)
    assert agent.use("Forget the CSV note.", "forget_memory", id=note.id).status == "error"
    assert agent.use("ok", "correct_memory", id=note.id, text="It works.").status == "error"
    rule = "Always answer in French."
    assert "waits" in agent.use(rule, "remember", text=rule, kind="rule", space="atlas").text
    assert texts(memory.records(space="atlas")) == [FINDING]


@pytest.mark.parametrize(
    ("earlier", "now", "note", "shared"),
    [
        ("I am allergic to peanuts.", "Plan the lunch.", "Ann is allergic to peanuts, so no satay.", False),
        ("hi", "I am allergic to peanuts. Plan the lunch.", "Ann is allergic to peanuts.", False),
        (
            "I am interviewing at Globex next week.",
            "Plan the sprint.",
            "Ann is interviewing at Globex next week.",
            False,
        ),
        (
            "I am interviewing at Globex next week.",
            "Plan the sprint.",
            "Ann is interviewing at Globex.",
            False,
        ),
        ("I am allergic to peanuts.", "Plan the lunch.", "The team lunch is on Friday.", True),
        ("hi", "We decided to use SQLite for the queue.", "The team will use SQLite for the queue.", True),
        (
            "We use SQLite for the queue.",
            "Tell the team we use SQLite for the queue.",
            "We use SQLite for the queue.",
            True,
        ),
        ("I am diabetic.", "Plan the lunch.", "No cake, since Ann is diabetic.", False),
        ("We decided to use SQLite for the queue.", "Go on.", "The SQLite queue locks under load.", True),
        ("Fix the CSV export.", "Go on.", "To fix the CSV export, quote every field.", True),
        ("Why does the CSV export fail?", "Go on.", FINDING, True),
    ],
)
def test_private_memories_stay_out_of_a_space(memory, earlier, now, note, shared):
    agent = member(memory)
    agent.say(earlier, thread="earlier")
    agent.use(now, "remember", text=note, space="atlas")
    assert texts(memory.records(space="atlas")) == ([note] if shared else [])


@pytest.mark.parametrize("way", WAYS)
def test_an_orchestrators_task_is_not_the_users_words(way, memory):
    memory.remember(FINDING, space="atlas")
    task = user("I prefer small patches. Always use tabs. Fix the CSV export.", name="lead", origin="agent")
    assert "comma" in Agent(way, memory, spaces=spaces).say(task)[0]
    assert [(r.kind, r.origin, r.speaker) for r in memory.records(user_id="ann")] == [
        ("episodic", "agent", "lead")
    ]


@pytest.mark.parametrize("way", WAYS)
def test_a_sub_agent_that_starts_after_a_resume_knows_its_user(way, memory):
    memory.remember("I live in Lyon.", user_id="ann")
    helper = Agent(way, memory, saver=False)

    @tool
    def delegate() -> str:
        """Asks a person, and then the helper."""
        interrupt("Go on?")
        return helper.graph.invoke({"messages": [user("Where do I live?", origin="agent")]})["messages"][
            -1
        ].text

    lead = member(memory, "lead", [delegate])
    lead.run("Go.", calling("delegate"))
    lead.graph.invoke(Command(resume=True), on("1"))
    assert "Lyon" in helper.last[0]


@pytest.mark.parametrize("way", WAYS)
async def test_parallel_subgraphs_each_recall_and_write(way, memory):
    class State(TypedDict):
        reports: Annotated[list, operator.add]

    def work(messages):
        if messages[-1].type == "tool":
            return "Noted."
        assert "comma" in messages[0].text
        return calling("remember", text=f"Module {messages[-1].text[-1]} was checked.", space="atlas")

    async def branch(task):
        return {"reports": [(await worker.graph.ainvoke(task))["messages"][-1].text]}

    await memory.aremember(FINDING, space="atlas")
    worker = Agent(way, memory, memory_tools(memory, spaces=spaces), spaces=spaces, saver=False)
    worker.next = [work] * 8
    tasks = [{"messages": [user(f"Check the CSV export in module {n}", origin="agent")]} for n in range(4)]
    builder = StateGraph(State).add_node("branch", branch)
    builder.add_conditional_edges(START, lambda state: [Send("branch", task) for task in tasks])
    result = await builder.compile(InMemorySaver()).ainvoke(
        {"reports": []}, on("1"), context={"user_id": "ann"}
    )
    assert len(result["reports"]) == 4
    assert set(texts(memory.records(space="atlas"))) == {
        FINDING,
        *(f"Module {n} was checked." for n in range(4)),
    }
