"""What is the nodes' own. What they share with the middleware is in tests/plugin/test_both_ways.py."""

import operator
from dataclasses import dataclass
from functools import reduce
from types import SimpleNamespace
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.channels import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from langgraph_souvenir import (
    ExtractNode,
    Memory,
    RecallNode,
    RedactNode,
    without_memories,
)
from tests.support.basics import fake_key, texts


class Agent:
    """The three nodes around a model that only notes what it is sent."""

    def __init__(self, memory, saver=None, state=MessagesState, pause=False, context_schema=None, **recall):
        self.requests, self.states = [], []

        def model(state):
            self.states.append(state)
            self.requests.append([message.content for message in state["messages"]])
            if pause:
                interrupt("Go on?")
            return {"messages": [AIMessage("Noted.")]}

        steps = [
            ("redact", RedactNode(memory)),
            ("recall", RecallNode(memory, **recall)),
            ("model", model),
            ("extract", ExtractNode(memory, user_id=recall.get("user_id"))),
        ]
        builder = StateGraph(state, context_schema).add_sequence(steps).add_edge(START, "redact")
        self.graph = builder.compile(checkpointer=saver or InMemorySaver())

    def say(self, text, thread="1", user="ann"):
        self.graph.invoke({"messages": [HumanMessage(text)]}, on(thread), context={"user_id": user})
        return self.requests[-1]


def on(thread, **more):
    return {"configurable": {"thread_id": thread, **more}}


def test_remembers_across_threads_and_restarts_for_that_user_alone(folder):
    with Memory(folder) as memory:
        Agent(memory).say("I am allergic to peanuts.")
    with Memory(folder) as memory:
        agent = Agent(memory)
        section, question = agent.say("Which snacks are safe for me?", thread="2")
        assert "allergic to peanuts" in section and question == "Which snacks are safe for me?"
        assert agent.say("Which snacks are safe for me?", thread="3", user="bob") == [question]


async def test_runs_async(memory):
    agent = Agent(memory)
    for thread, text in enumerate(["I live in Lyon.", "Where do I live?"]):
        await agent.graph.ainvoke({"messages": [("user", text)]}, on(thread, user_id="ann"))
    assert "I live in Lyon" in agent.requests[-1][0]


def test_the_section_is_not_streamed_and_can_be_filtered(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    agent, inputs = Agent(memory), {"messages": [("user", f"Where do I live? {fake_key()}")]}
    streamed = agent.graph.stream(inputs, on("1", user_id="ann"), stream_mode="messages")
    assert [message.content for message, _ in streamed] == ["Noted."]
    messages = agent.graph.get_state(on("1")).values["messages"]
    assert len(messages) == 3 and without_memories(messages) == messages[1:]


def test_a_follow_up_finds_its_subject(memory):
    memory.remember("My cat Miso is a tabby.", user_id="ann")
    agent = Agent(memory)
    agent.say("What are my cats like?")
    memory.remember("My cat Udon is black.", user_id="ann")
    assert "Udon" in agent.say("and the other one?")[-2]


@pytest.mark.parametrize("text", ["merci !", "lol", "", "how are you today?"])
def test_small_talk_injects_nothing(memory, text):
    memory.remember("I love running.", user_id="ann")
    assert Agent(memory).say(text) == [text]


def test_standing_rules_come_whatever_the_query(memory):
    agent = Agent(memory)
    agent.say("Always answer in French.")
    assert 'standing rule] "Always answer in French' in agent.say("hi", thread="2")[0]


def test_a_passed_plan_is_not_upcoming(memory, clock):
    agent = Agent(memory)
    agent.say("I'm flying to Rome next Friday.")
    assert "upcoming" in agent.say("When do I fly to Rome?", thread="2")[0]
    clock.advance(days=30)
    section = agent.say("When do I fly to Rome?", thread="3")[0]
    assert "now past" in section and "upcoming" not in section


def test_forget_all_deletes_the_users_threads(memory):
    saver = InMemorySaver()
    agent = Agent(memory, saver)
    for thread, text, user in [("1", "I live in Lyon.", "ann"), ("2", "hi", "ann"), ("3", "hi", "bob")]:
        agent.say(text, thread, user)
    memory.forget_all(user_id="ann", checkpointer=saver)
    assert {saved.config["configurable"]["thread_id"] for saved in saver.list(None)} == {"3"}


@pytest.mark.parametrize("options", [{}, {"user_id": lambda runtime: runtime.context["user_id"]}])
def test_a_resumed_run_still_knows_its_user(memory, options):
    agent = Agent(memory, pause=True, **options)
    agent.say("I live in Lyon.")
    agent.graph.invoke(Command(resume=True), on("1"))
    assert "I live in Lyon." in texts(memory.records(user_id="ann"))


def test_the_user_can_come_from_a_context_schema(memory):
    @dataclass
    class Context:
        user_id: str

    Agent(memory, context_schema=Context).say("I live in Lyon.")
    assert memory.users() == ["ann"]


class Appending(TypedDict):
    messages: Annotated[list, operator.add]
    memories: str


def test_another_reducer_needs_an_output_key(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    with pytest.raises(ValueError, match="output_key"):
        Agent(memory, state=Appending).say("Where do I live?")
    agent = Agent(memory, state=Appending, output_key="memories")
    assert agent.say(f"Where do I live? {fake_key()}") == ["Where do I live? [REDACTED:GITHUB_TOKEN]"]
    assert "Lyon" in agent.states[-1]["memories"]


def folded(messages, writes):
    return reduce(add_messages, writes, messages)


class Delta(TypedDict):
    messages: Annotated[list, DeltaChannel(folded)]


class Transcript(TypedDict):
    messages: Annotated[list, TranscriptChannel]


@pytest.mark.parametrize("state", [Delta, Transcript])
def test_other_channels_that_act_like_add_messages(memory, state):
    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent(memory, state=state)
    first = agent.say(f"Where do I live? {fake_key()}")
    assert "Lyon" in first[0] and first[1:] == ["Where do I live? [REDACTED:GITHUB_TOKEN]"]
    assert agent.say("thanks") == [*first, "Noted.", "thanks"]


def test_a_pydantic_state_with_a_key_of_its_own(memory):
    class State(BaseModel):
        chat: Annotated[list, add_messages]

    memory.remember("I live in Lyon.", user_id="ann")
    steps = [
        (node.__name__, node(memory, messages_key="chat")) for node in (RedactNode, RecallNode, ExtractNode)
    ]
    graph = StateGraph(State).add_sequence(steps).add_edge(START, "RedactNode").compile()
    section, _ = graph.invoke({"chat": [("user", "Where do I live?")]}, context={"user_id": "ann"})["chat"]
    assert "Lyon" in section.text and "Where do I live?" in texts(memory.records(user_id="ann"))


def test_what_the_model_node_trims_is_recalled(memory):
    whole, trimming = Agent(memory), Agent(memory, window=lambda messages: messages[-2:])
    for agent, who in ((whole, "ann"), (trimming, "bob")):
        agent.say("My locker is number 41.", who, who)
    for _ in range(2):
        assert "number 41" in trimming.say("Which locker is mine?", "bob", "bob")[-2]
    assert str(whole.say("Which locker is mine?", "ann")).count("number 41") == 1


def test_redaction_keeps_what_a_parallel_branch_adds(memory):
    builder = StateGraph(MessagesState).add_node("redact", RedactNode(memory))
    builder.add_node("greet", lambda state: {"messages": [AIMessage("One moment.")]})
    graph = builder.add_edge(START, "greet").add_edge(START, "redact").compile()
    messages = graph.invoke({"messages": [("user", fake_key())]})["messages"]
    assert [message.text for message in messages] == ["[REDACTED:GITHUB_TOKEN]", "One moment."]


def test_in_a_subgraph_the_request_still_only_grows(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    agent = Agent(memory)
    parent = StateGraph(MessagesState).add_node("agent", agent.graph.builder.compile())
    agent.graph = parent.add_edge(START, "agent").compile(checkpointer=InMemorySaver())
    first = agent.say("Where do I live?")
    assert len(first) == 2 and agent.say("thanks") == [*first, "Noted.", "thanks"]


def test_the_servers_identity_wins_unless_a_function_settles_it(memory):
    def run(agent, **passed):
        config = on("1", langgraph_auth_user=SimpleNamespace(identity="backend"))
        agent.graph.invoke({"messages": [("user", "I live in Lyon.")]}, config, context=passed)

    with pytest.raises(PermissionError, match="user_id=lambda"):
        run(Agent(memory), user_id="ann")
    assert not memory.users()
    run(Agent(memory))
    run(Agent(memory, user_id=lambda runtime: runtime.context["customer"]), customer=17)
    assert memory.users() == ["17", "backend"]
