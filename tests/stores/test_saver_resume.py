"""A tool call that was saved with a placeholder never runs with it."""

import random
import string
import uuid

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.stores.saver import RedactingSaver
from tests.support.states import DeltaState, TranscriptState

KEY = "ghp_" + "".join(random.Random(2).choices(string.ascii_letters + string.digits, k=36))
HIDDEN = "[REDACTED:GITHUB_TOKEN]"
START_INPUT = {"messages": [("user", f"Deploy it with {KEY}")]}


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


def calling(*keys):
    calls = [{"name": "deploy", "args": {"key": key}, "id": f"call_{n}"} for n, key in enumerate(keys)]
    return AIMessage("", tool_calls=calls)


@pytest.fixture
def thread():
    return {"configurable": {"thread_id": uuid.uuid4().hex}}


@pytest.fixture
def ran():
    return []


@pytest.fixture
def deploy(ran):
    @tool
    def deploy(key: str) -> str:
        """Deploys."""
        ran.append(key)
        return "Deployed."

    return deploy


def graph_with(tools, state=MessagesState, pause=True, **options):
    builder = StateGraph(state).add_sequence(
        [("model", lambda _: {"messages": [calling(KEY)]}), ("tools", tools)]
    )
    saver = RedactingSaver(InMemorySaver(), **options)
    return builder.add_edge(START, "model").compile(saver, interrupt_before=["tools"] if pause else [])


def reviewed_agent(deploy, *keys, **options):
    model = Model(messages=iter([calling(*keys), AIMessage("Done."), AIMessage("Hello.")]))
    review = HumanInTheLoopMiddleware({"deploy": True}, **options)
    return create_agent(model, [deploy], middleware=[review], checkpointer=RedactingSaver(InMemorySaver()))


def results(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def assert_refused(message):
    assert message.status == "error"
    assert "'deploy' was not run" in message.content
    assert "redacted" in message.content


@pytest.mark.parametrize("state", [MessagesState, DeltaState, TranscriptState])
@pytest.mark.parametrize("is_async", [False, True])
async def test_tool_node(deploy, ran, thread, state, is_async):
    graph = graph_with(ToolNode([deploy]), state)
    graph.invoke(START_INPUT, thread)

    result = await graph.ainvoke(None, thread) if is_async else graph.invoke(None, thread)

    assert ran == []
    assert_refused(*results(result))
    assert graph.get_state(thread).next == ()
    assert KEY not in repr(list(graph.get_state_history(thread)))


def test_a_run_that_is_not_paused_uses_the_real_value(deploy, ran, thread):
    graph = graph_with(ToolNode([deploy]), pause=False)
    graph.invoke(START_INPUT, thread)
    graph.invoke(START_INPUT, thread)
    assert ran == [KEY, KEY]


def test_replaying_an_old_checkpoint(deploy, ran, thread):
    graph = graph_with(ToolNode([deploy]), pause=False)
    graph.invoke(START_INPUT, thread)
    before_tools = next(state for state in graph.get_state_history(thread) if state.next == ("tools",))

    assert_refused(*results(graph.invoke(None, before_tools.config)))
    assert ran == [KEY]


def test_a_node_that_invokes_the_tool_itself_gets_an_error(deploy, ran, thread):
    graph = graph_with(lambda state: {"messages": deploy.invoke(state["messages"][-1].tool_calls[0]["args"])})
    graph.invoke(START_INPUT, thread)

    with pytest.raises(SouvenirError, match="was not run"):
        graph.invoke(None, thread)

    assert ran == []
    assert graph.get_state(thread).next == ("tools",)
    assert deploy.invoke({"key": HIDDEN}) == "Deployed."  # Outside that thread, nothing changes.


def test_an_exempt_tool_resumes_with_the_real_value(deploy, ran, thread):
    graph = graph_with(ToolNode([deploy]), exempt_tools=["deploy"])
    graph.invoke(START_INPUT, thread)
    graph.invoke(None, thread)
    assert ran == [KEY]


def test_a_new_call_that_copies_a_placeholder_is_refused(deploy, ran, thread):
    model = Model(messages=iter([AIMessage("Now?"), calling(HIDDEN), AIMessage("I need it again.")]))
    agent = create_agent(model, [deploy], checkpointer=RedactingSaver(InMemorySaver()))
    agent.invoke(START_INPUT, thread)

    assert_refused(*results(agent.invoke({"messages": ["Yes."]}, thread)))
    assert ran == []


@pytest.mark.parametrize("is_async", [False, True])
async def test_approval_refuses_only_the_redacted_call(deploy, ran, thread, is_async):
    agent = reviewed_agent(deploy, KEY, "staging")
    agent.invoke(START_INPUT, thread)
    approve = Command(resume={"decisions": [{"type": "approve"}] * 2})

    result = await agent.ainvoke(approve, thread) if is_async else agent.invoke(approve, thread)

    assert ran == ["staging"]
    assert_refused(results(result)[0])
    assert agent.invoke({"messages": ["Hi"]}, thread)["messages"][-1].content == "Hello."
    assert KEY not in repr(list(agent.checkpointer.list(thread)))


@pytest.mark.parametrize(
    ("edited", "expected"), [(KEY, [KEY]), (f"{HIDDEN} ", [])], ids=["real", "placeholder"]
)
def test_a_reviewer_can_edit_the_real_value_back_in(deploy, ran, thread, edited, expected):
    agent = reviewed_agent(deploy, KEY)
    agent.invoke(START_INPUT, thread)
    edit = {"type": "edit", "edited_action": {"name": "deploy", "args": {"key": edited}}}

    agent.invoke(Command(resume={"decisions": [edit]}), thread)

    assert ran == expected
    assert KEY not in repr(list(agent.checkpointer.list(thread)))


def test_a_reviewer_can_reject(deploy, ran, thread):
    agent = reviewed_agent(deploy, KEY)
    agent.invoke(START_INPUT, thread)

    result = agent.invoke(Command(resume={"decisions": [{"type": "reject", "message": "No."}]}), thread)

    assert ran == []
    assert len(results(result)) == 1
