"""The saver may be handed one message at a time, and still redacts it as a part of its thread."""

import sqlite3

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from langgraph_souvenir import RedactingSaver
from tests.support.agents import Agent
from tests.support.basics import fake_key
from tests.support.providers import Provider, Reply
from tests.support.states import DeltaState, TranscriptState

KEY = fake_key()
THREAD = {"configurable": {"thread_id": "1"}}


any_state = pytest.mark.parametrize("state", [MessagesState, DeltaState, TranscriptState])


def chat(inner, state, reply):
    """A new saver each time, as in another process."""
    builder = StateGraph(state).add_node("model", lambda state: {"messages": [reply(state["messages"])]})
    return builder.add_edge(START, "model").compile(checkpointer=RedactingSaver(inner))


def held_by(inner):
    return repr(vars(inner))


@any_state
@pytest.mark.parametrize("secret", ["sunflower77", "marmalade"])
@pytest.mark.parametrize(
    "form",
    [str, lambda text: [("user", text)], lambda text: [{"role": "user", "content": text}], HumanMessage],
    ids=["text", "pair", "dict", "message"],
)
@pytest.mark.parametrize("durability", ["async", "exit"])
def test_a_password_given_as_an_answer_is_not_saved(state, secret, form, durability):
    inner = InMemorySaver()
    chat(inner, state, lambda _: AIMessage("What's your password?")).invoke(
        {"messages": ["login42x"]}, THREAD
    )
    graph = chat(inner, state, lambda _: AIMessage("Thanks."))
    graph.invoke({"messages": form(secret)}, THREAD, durability=durability)

    assert secret not in held_by(inner)
    texts = [message.text for message in graph.get_state(THREAD).values["messages"]]
    assert texts == ["login42x", "What's your password?", "[REDACTED:PASSWORD]", "Thanks."]


@pytest.mark.parametrize("way", ["middleware", "nodes"])
def test_the_model_never_reads_a_password_given_as_an_answer(memory, way):
    agent = Agent(way, memory)
    agent.say("Log me in.", "What's your password?")
    agent.say("sunflower77")

    assert "sunflower77" not in str(agent.requests)
    assert "sunflower77" not in str(memory.records(user_id="ann"))
    assert "[REDACTED:PASSWORD]" in agent.last[-1]


def test_a_password_given_to_an_interrupt_is_not_saved(tmp_path):
    connection = sqlite3.connect(tmp_path / "threads.db", check_same_thread=False)
    inner = SqliteSaver(connection)

    def ask(_):
        return AIMessage(f"Trying {interrupt({'question': 'What is your password?'})} now.")

    chat(inner, MessagesState, ask).invoke({"messages": ["Log me in."]}, THREAD)
    result = chat(inner, MessagesState, ask).invoke(Command(resume="sunflower77"), THREAD)
    connection.close()

    assert result["messages"][-1].text == "Trying sunflower77 now."
    assert b"sunflower77" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())


@any_state
@pytest.mark.parametrize("thought", ["Noted.", f"They gave {KEY}"], ids=["silent", "quoting"])
def test_thinking_after_a_redacted_message_is_dropped(state, thought):
    inner = InMemorySaver()
    script = [
        Reply("Hello.", thinking="First."),
        Reply("Kept.", thinking=thought),
        Reply("Yes.", thinking="Third."),
    ]
    with Provider(*script, binds_thinking=True) as provider:
        for text in ("Hi.", f"My token is {KEY}", "Got it?", "Good."):
            chat(inner, state, provider.anthropic().invoke).invoke({"messages": [text]}, THREAD)

    blocks = [block for message in provider.requests[-1].body["messages"] for block in message["content"]]
    assert [block["thinking"] for block in blocks if "thinking" in block] == ["First.", "Third."]
    assert KEY not in held_by(inner)
