import copy
import operator
import random
import sqlite3
import string
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from blockbuster import blockbuster_ctx
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.conformance.capabilities import DetectedCapabilities
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel, SecretStr

from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction import MAX_CHARACTERS, Redactor
from langgraph_souvenir.stores.saver import RedactingSaver

KEY = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
HIDDEN = "[REDACTED:GITHUB_TOKEN]"
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def sqlite(tmp_path):
    connection = sqlite3.connect(tmp_path / "threads.db", check_same_thread=False)
    yield SqliteSaver(connection)
    connection.close()


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def chat(saver, state=MessagesState):
    builder = StateGraph(state).add_node("model", lambda state: {"messages": [AIMessage("Noted.")]})
    return builder.add_edge(START, "model").compile(checkpointer=saver)


@pytest.mark.parametrize("kind", ["memory", "sqlite"])
async def test_passes_the_conformance_suite(kind):
    @checkpointer_test(name=kind)
    async def saver():
        if kind == "memory":
            yield RedactingSaver(InMemorySaver())
        else:
            async with AsyncSqliteSaver.from_conn_string(":memory:") as inner:
                yield RedactingSaver(inner)

    report = await validate(saver)

    assert report.passed_all_base()
    assert [failure for result in report.results.values() for failure in result.failures] == []


async def test_offers_just_what_the_inner_saver_can_do():
    class Pruning(InMemorySaver):
        async def aprune(self, thread_ids, *, strategy="keep_latest"):
            self.pruned = thread_ids, strategy

    for inner in (InMemorySaver(), Pruning()):
        saver = copy.copy(RedactingSaver(inner))
        assert DetectedCapabilities.from_instance(saver) == DetectedCapabilities.from_instance(inner)
        assert isinstance(saver, RedactingSaver)
    await saver.aprune(["1"], strategy="delete")
    assert saver.pruned == (["1"], "delete")


@pytest.mark.parametrize("wrapped", [True, False])
def test_only_the_wrapper_keeps_input_and_config_off_the_disk(sqlite, tmp_path, wrapped):
    graph = chat(RedactingSaver(sqlite) if wrapped else sqlite)
    config = {"configurable": {"thread_id": "1", "note": KEY}, "metadata": {"password": "hunter2"}}

    graph.invoke({"messages": [("user", f"Use {KEY} to push.")]}, config)

    assert (KEY.encode() in on_disk(tmp_path)) is not wrapped
    assert (b"hunter2" in on_disk(tmp_path)) is not wrapped
    assert (graph.get_state(THREAD).values["messages"][0].content == f"Use {HIDDEN} to push.") is wrapped


async def test_async_sqlite(tmp_path):
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as inner:
        graph = chat(RedactingSaver(inner))
        await graph.ainvoke({"messages": [HumanMessage(KEY)]}, THREAD)
        history = [state async for state in graph.aget_state_history(THREAD)]

    assert history[0].values["messages"][0].content == HIDDEN
    assert KEY.encode() not in on_disk(tmp_path)


async def test_scanning_stays_off_the_event_loop(tmp_path):
    class Blocking(Redactor):
        def redact(self, text, *, name=""):
            list(tmp_path.iterdir())
            return super().redact(text, name=name)

    graph = chat(RedactingSaver(InMemorySaver(), Blocking()))
    with blockbuster_ctx():
        await graph.ainvoke({"messages": [HumanMessage(KEY)]}, THREAD)

    assert graph.get_state(THREAD).values["messages"][0].content == HIDDEN


@dataclass(frozen=True)
class Job:
    command: str


class Login(BaseModel):
    token: SecretStr


class Notes(TypedDict):
    notes: Annotated[list, operator.add]


def test_sends_commands_interrupts_resumes_and_errors(sqlite, tmp_path):
    def plan(state):
        update = {"notes": Overwrite([Job(KEY), Login(token=KEY), KEY.encode()])}
        return Command(update=update, goto=Send("work", {"notes": [KEY]}))

    def work(state):
        raise ValueError(f"Refused: {interrupt({'question': f'Use {KEY}?'})}")

    builder = StateGraph(Notes).add_node(plan).add_node(work).add_edge(START, "plan")
    graph = builder.compile(checkpointer=RedactingSaver(sqlite))

    graph.invoke({"notes": []}, THREAD)
    assert graph.get_state(THREAD).interrupts[0].value == {"question": f"Use {HIDDEN}?"}
    with pytest.raises(ValueError, match=KEY):  # The live run has the real answer.
        graph.invoke(Command(resume=KEY), THREAD)

    assert HIDDEN in str(graph.get_state(THREAD).tasks[0].error)
    assert KEY.encode() not in on_disk(tmp_path)


def test_subgraphs_and_the_functional_api(sqlite, tmp_path):
    @task
    def fetch():
        return {"output": KEY}

    @entrypoint(checkpointer=RedactingSaver(sqlite))
    def flow(text):
        chat(None).invoke({"messages": [text]})
        return fetch().result()

    assert flow.invoke(KEY, THREAD) == {"output": KEY}
    assert HIDDEN.encode() in on_disk(tmp_path)
    assert KEY.encode() not in on_disk(tmp_path)


def test_time_travel(sqlite, tmp_path):
    graph = chat(RedactingSaver(sqlite))
    graph.invoke({"messages": [HumanMessage(KEY)]}, THREAD)
    before_model = next(state for state in graph.get_state_history(THREAD) if state.next == ("model",))

    fork = graph.update_state(before_model.config, {"messages": [HumanMessage(f"Or {KEY}")]})
    result = graph.invoke(None, fork)

    assert [message.content for message in result["messages"]] == [HIDDEN, f"Or {HIDDEN}", "Noted."]
    assert KEY.encode() not in on_disk(tmp_path)


def test_a_thread_named_by_an_address_is_still_found(sqlite):
    graph = chat(RedactingSaver(sqlite, Redactor(patterns=[r"\w+@example\.org"])))
    config = {"configurable": {"thread_id": "ann@example.org"}, "metadata": {"user_id": "ann@example.org"}}

    graph.invoke({"messages": ["I am ann@example.org"]}, config)

    assert graph.get_state(config).values["messages"][0].content == "I am [REDACTED:CUSTOM]"
    assert list(graph.checkpointer.list(None, filter={"user_id": "ann@example.org"}))


def test_text_that_cannot_be_scanned_is_not_saved(sqlite, tmp_path):
    graph = chat(RedactingSaver(sqlite))
    graph.invoke({"messages": ["Hello"]}, THREAD)

    with pytest.raises(RedactionError, match="over the limit"):
        graph.invoke({"messages": [KEY + " " * MAX_CHARACTERS]}, THREAD)

    assert KEY.encode() not in on_disk(tmp_path)
    contents = [message.content for message in graph.invoke({"messages": ["Again"]}, THREAD)["messages"]]
    assert contents == ["Hello", "Noted.", "Again", "Noted."]


def test_refuses_what_is_not_a_saver():
    with pytest.raises(TypeError, match="open it first"):
        RedactingSaver(SqliteSaver.from_conn_string(":memory:"))
    with pytest.raises(TypeError, match="list of names"):
        RedactingSaver(InMemorySaver(), exempt_tools="vault")
