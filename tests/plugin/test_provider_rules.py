"""Real clients against servers that refuse what Anthropic and some chat templates refuse."""

import json

import pytest
from langchain_core.messages import HumanMessage, SystemMessage, merge_message_runs
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from langgraph_souvenir import ExtractNode, RecallNode, RedactingSaver, memory_tools, without_memories
from tests.support.agents import WAYS, Agent, on
from tests.support.basics import fake_key
from tests.support.providers import Provider, Reply

THOUGHT = Reply("Here you are.", thinking="They live in Lyon.")


@pytest.fixture
def claude():
    with Provider(THOUGHT, binds_thinking=True) as provider:
        yield provider


@pytest.fixture
def city(memory):
    return memory.remember("I live in Lyon.", user_id="ann")


def thoughts(provider):
    return json.dumps(provider.requests[-1].body).count('"type": "thinking"')


def test_the_server_refuses_thinking_after_a_changed_message(claude):
    model = claude.anthropic()
    reply = model.invoke("One.")
    model.invoke(["One.", reply, "Two."])
    with pytest.raises(Exception, match="prefix has changed"):
        model.invoke(["Uno.", reply, "Two."])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("options", [{"streaming": True}, {"output_version": "v1"}], ids=["streamed", "v1"])
def test_thinking_stays_until_an_erasure_changes_what_precedes_it(way, options, memory, claude, city):
    agent = Agent(way, memory, model=claude.anthropic(**options), saver=RedactingSaver(InMemorySaver()))
    for text in ("hello", f"Where do I live? {fake_key()}", "thanks"):
        agent.run(text)
    assert thoughts(claude) == 2 and "Lyon" in claude.requests[-1].text
    memory.forget_all(user_id="ann")
    claude.script(Reply("Gone.", thinking="Nothing is known."))
    agent.run("thanks again")
    before = thoughts(claude)
    assert "I live in Lyon" not in json.dumps(claude.requests[-1].body)
    agent.run("bye")
    assert thoughts(claude) == before + 1


@pytest.mark.parametrize("way", WAYS)
def test_an_erasure_in_the_middle_of_a_turn(way, memory, claude, city):
    @tool
    def erase() -> str:
        """Erases."""
        return str(memory.forget_all(user_id="ann"))

    noting = Reply(tool_calls=[("remember", {"text": "Ann owns a ferret."})], thinking="A ferret, in Lyon.")
    claude.script(
        noting, Reply(tool_calls=[("erase", {})], thinking="Now erase Lyon."), Reply("Done.", thinking="Hm.")
    )
    agent = Agent(way, memory, [erase, *memory_tools(memory)], model=claude.anthropic())
    agent.run("Where do I live?")
    agent.run("thanks")
    sent = json.dumps([request.body for request in claude.requests[2:]])
    assert len(claude.requests) == 4 and "Lyon" not in sent and "ferret" not in sent


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("resent", [list, without_memories])
def test_a_history_sent_again_without_a_checkpointer(way, resent, memory, claude, city):
    graph, history = Agent(way, memory, model=claude.anthropic(), saver=False).graph, []
    for text in ("Where do I live?", "Which city is my home in?", "thanks"):
        result = graph.invoke({"messages": [*history, HumanMessage(text)]}, context={"user_id": "ann"})
        history = resent(result["messages"])
    assert len(claude.requests) == 3 and "Lyon" in claude.requests[1].text


def test_a_section_in_the_system_prompt(memory, claude, city):
    class State(MessagesState):
        memories: str

    def call_model(state):
        prompt = [SystemMessage(f"Be brief. {state['memories']}"), *state["messages"]]
        return {"messages": [claude.anthropic().invoke(prompt)]}

    steps = [
        ("recall", RecallNode(memory, output_key="memories")),
        ("model", call_model),
        ("extract", ExtractNode(memory)),
    ]
    graph = StateGraph(State).add_sequence(steps).add_edge(START, "recall").compile(InMemorySaver())
    for text in ("Where do I live?", "thanks", "thanks"):
        graph.invoke({"messages": [("user", text)]}, on("1", user_id="ann"))
        memory.forget([city.id], user_id="ann")
    assert "Lyon" in claude.requests[0].system and thoughts(claude) == 1


def test_the_middleware_sends_one_user_message_a_turn(memory, city):
    memory.remember("I drive a blue Kona.", user_id="ann")
    with Provider(alternates=True) as provider:
        agent = Agent("middleware", memory, model=provider.openai())
        agent.run("Where do I live?")
        agent.run([{"type": "text", "text": "Which car do I drive?"}])
    request = provider.requests[-1]
    assert [role for role, _ in request.messages] == ["user", "assistant", "user"]
    assert (
        "Lyon" in request.text and "Kona" in request.text and request.last.endswith("Which car do I drive?")
    )


def test_a_model_node_can_merge_the_section_into_the_users_message(memory, city):
    with Provider(alternates=True) as provider:
        with pytest.raises(Exception, match="alternate"):
            Agent("nodes", memory, model=provider.openai()).run("Where do I live?")
        Agent("nodes", memory, model=merge_message_runs() | provider.openai()).run(
            "Where do I live?", thread="2"
        )
    assert "Lyon" in provider.requests[-1].last


@pytest.mark.parametrize("way", WAYS)
def test_on_a_deployed_server_the_holder_of_the_api_key_names_the_user(way, memory, monkeypatch):
    for name in ("REDIS_URI", "DATABASE_URI"):  # its settings need them, but nothing connects
        monkeypatch.setenv(name, "unused")
    from langgraph_api.auth.custom import normalize_user
    from langgraph_api.auth.studio_user import StudioUser

    def run(user):
        rebuilt = normalize_user(json.loads(json.dumps(user)))  # a run is stored as JSON
        config = on("1", langgraph_auth_user=rebuilt)
        Agent(way, memory).graph.invoke({"messages": ["I live in Lyon."]}, config, context={"user_id": "ann"})

    with pytest.raises(PermissionError):
        run({"identity": "bob"})
    run(StudioUser("the-key's-owner", is_authenticated=True).dict())
    assert memory.users() == ["ann"]
