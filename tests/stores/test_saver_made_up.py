"""What the model made up is saved as written. What it was given never is."""

import base64
import random
import sqlite3
import string

import pytest
from blockbuster import blockbuster_ctx
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from langgraph_souvenir import MemoryMiddleware, RedactingSaver, RedactNode
from tests.support.providers import Provider, Reply

KEY = "ghp_" + "".join(random.Random(4).choices(string.ascii_letters + string.digits, k=36))
THREAD = {"configurable": {"thread_id": "1", "user_id": "ann"}}
APPROVE = Command(resume={"decisions": [{"type": "approve"}]})
COMPOSE = "services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: postgres\n"
FILES = [
    COMPOSE,
    "DATABASE_URL=postgresql://app:devpass123@localhost:5432/app\n",
    'def test_pays():\n    pay(card="4242 4242 4242 4242", cvc="123")\n    login(password="Tulip#1431")\n',
    f'TOKEN = "{KEY[::-1]}"\n',
]


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def saver(tmp_path):
    """Each call opens the same file with a new saver, as another process would."""
    connection = sqlite3.connect(tmp_path / "threads.db", check_same_thread=False)
    sqlite = SqliteSaver(connection)
    yield lambda: RedactingSaver(sqlite)
    connection.close()


@pytest.fixture
def written():
    return []


@pytest.fixture
def write(written):
    @tool
    def write(content: str) -> str:
        """Writes a file."""
        written.append(content)
        return "Written."

    return write


def calling(name, **arguments):
    return Reply(tool_calls=[(name, arguments)])


def on_disk(folder, name="*"):
    return b"".join(path.read_bytes() for path in folder.rglob(name) if path.is_file()).decode("latin-1")


@pytest.mark.parametrize("content", FILES, ids=["compose", "url", "card", "token"])
@pytest.mark.parametrize("with_middleware", [False, True])
def test_a_made_up_file_runs_after_a_pause_and_a_restart(
    memory, provider, saver, write, written, content, with_middleware
):
    def agent():
        middleware = [MemoryMiddleware(memory)] * with_middleware + [
            HumanInTheLoopMiddleware({"write": True})
        ]
        return create_agent(provider.openai(), [write], middleware=middleware, checkpointer=saver())

    provider.script(calling("write", content=content), "Done.")
    agent().invoke({"messages": ["Set up postgres and the tests."]}, THREAD)
    agent().invoke(APPROVE, THREAD)

    assert written == [content]
    assert agent().get_state(THREAD).values["messages"][1].tool_calls[0]["args"] == {"content": content}
    if with_middleware:
        (run,) = (record.text for record in memory.records(user_id="ann") if "write(" in record.text)
        assert "[REDACTED:" in run


@pytest.mark.parametrize("streams", [False, True])
def test_a_made_up_file_passes_the_redact_node(memory, provider, write, written, streams):
    def model(state):
        client = provider.openai()
        first, *rest = client.stream(state["messages"]) if streams else [client.invoke(state["messages"])]
        return {"messages": [sum(rest, first)]}

    steps = [("model", model), ("redact", RedactNode(memory)), ("tools", ToolNode([write]))]
    graph = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "model").compile()
    provider.script(calling("write", content=COMPOSE))
    graph.invoke({"messages": ["Set up the database."]}, THREAD)

    assert written == [COMPOSE]


async def test_the_check_stays_off_the_event_loop(provider, write):
    agent = create_agent(provider.openai(), [write], checkpointer=RedactingSaver(InMemorySaver()))
    provider.script("Hello.", calling("write", content=FILES[2]), "Done.")
    await agent.ainvoke({"messages": ["Hello."]}, THREAD)
    with blockbuster_ctx("langgraph_souvenir"):
        await agent.ainvoke({"messages": ["Write the tests."]}, THREAD)

    assert agent.get_state(THREAD).values["messages"][3].tool_calls[0]["args"] == {"content": FILES[2]}


BASIC = base64.b64encode(b"ann:Tulip#1431").decode()


@pytest.mark.parametrize(
    ("system", "said", "content", "secret"),
    [
        ("", f"Use {KEY}", f"TOKEN={KEY}", KEY),
        (f"The token is {KEY}", "Go.", f"TOKEN={KEY}", KEY),
        ("Log in as ann with marmotte2031.", "Go.", "PASSWORD=marmotte2031", "marmotte2031"),
        ("", "My password is marmalade.", "PASSWORD=marmalade", "marmalade"),
        ("", "My password is sunflower77.", "fill sunflower77 in the form", "sunflower77"),
        ("", "My password is Tulip#1431", "postgres://ann:Tulip%231431@db/app", "Tulip%231431"),
        ("", "My password is Tulip#1431", f"Authorization: Basic {BASIC}", BASIC),
        ("", "Pay with 4111 1111 1111 1111", "card: 4111111111111111", "4111111111111111"),
    ],
    ids=["pasted", "prompt", "undetected", "plain", "repeated", "quoted", "basic", "regrouped"],
)
def test_a_given_secret_runs_but_reaches_no_disk(
    provider, saver, tmp_path, write, written, system, said, content, secret
):
    agent = create_agent(provider.openai(), [write], system_prompt=system or None, checkpointer=saver())
    provider.script(calling("write", content=f"{COMPOSE}{content}"), "Done.")
    agent.invoke({"messages": [said]}, THREAD)

    assert written == [f"{COMPOSE}{content}"]
    assert secret not in on_disk(tmp_path)
    assert COMPOSE in agent.get_state(THREAD).values["messages"][1].tool_calls[0]["args"]["content"]


def test_the_middleware_keeps_the_system_prompts_key_out_of_the_thread(memory, provider, write, written):
    agent = create_agent(provider.openai(), [write], system_prompt=KEY, middleware=[MemoryMiddleware(memory)])
    provider.script(calling("write", content=f"TOKEN={KEY}"), "Done.")
    result = agent.invoke({"messages": ["Go."]}, THREAD)

    assert written == []
    assert KEY not in repr(result)


def test_a_reviewers_edit_is_not_the_models(provider, saver, tmp_path, write, written):
    review = HumanInTheLoopMiddleware({"write": True})
    agent = create_agent(provider.openai(), [write], middleware=[review], checkpointer=saver())
    provider.script(calling("write", content=COMPOSE), "Done.")
    agent.invoke({"messages": ["Go."]}, THREAD)
    edit = {"type": "edit", "edited_action": {"name": "write", "args": {"content": COMPOSE + KEY}}}
    agent.invoke(Command(resume={"decisions": [edit]}), THREAD)

    assert written == [COMPOSE + KEY]
    assert KEY not in on_disk(tmp_path)


def test_a_made_up_value_is_still_a_secret_in_another_thread(provider, saver, write):
    agent = create_agent(provider.openai(), [write], checkpointer=saver())
    provider.script(calling("write", content=COMPOSE), "Done.")
    agent.invoke({"messages": ["Go."]}, THREAD)
    other = {"configurable": {"thread_id": "2"}}
    agent.invoke({"messages": [COMPOSE]}, other)

    assert "[REDACTED:PASSWORD]" in agent.get_state(other).values["messages"][0].content


@pytest.mark.parametrize("durability", ["async", "exit"])
@pytest.mark.parametrize("with_middleware", [False, True])
def test_a_deep_agents_files_stay_as_written(memory, provider, saver, tmp_path, durability, with_middleware):
    def turn(text, *replies):
        middleware = [MemoryMiddleware(memory)] * with_middleware
        agent = create_deep_agent(provider.openai(), middleware=middleware, checkpointer=saver())
        provider.script(*replies, "Done.")
        agent.invoke({"messages": [("user", text)]}, THREAD, durability=durability)
        return {path: file["content"] for path, file in agent.get_state(THREAD).values["files"].items()}

    files = turn(
        f"Set up postgres. My token is {KEY}",
        calling("write_file", file_path="/compose.yml", content=COMPOSE),
        calling("write_file", file_path="/.env", content=f"TOKEN={KEY}"),
    )
    assert files["/compose.yml"] == COMPOSE

    files = turn(
        "Change the password.",
        calling("read_file", file_path="/compose.yml"),
        calling("edit_file", file_path="/compose.yml", old_string="postgres", new_string="marmalade"),
    )
    assert "POSTGRES_PASSWORD: postgres" in provider.requests[-2].last
    assert files["/compose.yml"] == COMPOSE.replace("postgres", "marmalade")
    assert KEY not in on_disk(tmp_path)


def test_a_subagents_file_stays_as_written(provider, saver):
    agent = create_deep_agent(provider.openai(), checkpointer=saver())
    provider.script(
        calling("task", description="Write a compose file.", subagent_type="general-purpose"),
        calling("write_file", file_path="/compose.yml", content=COMPOSE),
        "Done.",
    )
    agent.invoke({"messages": [("user", "Go.")]}, THREAD)

    later = create_deep_agent(provider.openai(), checkpointer=saver())
    provider.script(calling("edit_file", file_path="/compose.yml", old_string="db", new_string="pg"), "Done.")
    later.invoke({"messages": [("user", "Rename it.")]}, THREAD)

    assert later.get_state(THREAD).values["files"]["/compose.yml"]["content"] == COMPOSE.replace("db", "pg")


def test_a_call_that_no_model_made_is_redacted(saver, tmp_path):
    reply = AIMessage("", tool_calls=[{"name": "write", "args": {"content": KEY}, "id": "1"}])
    builder = StateGraph(MessagesState).add_node("code", lambda _: {"messages": [reply]})
    builder.add_edge(START, "code").compile(saver()).invoke({"messages": ["Go."]}, THREAD)

    assert KEY not in on_disk(tmp_path)
