"""Threads that version 0.1.0 checkpointed, each paused in a tool, with a section in that version's layout."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt

from langgraph_souvenir import RedactingSaver, import_file
from tests.support.agents import WAYS, Agent, on
from tests.support.basics import texts

OLD = Path(__file__).parent / "threads_0_1"


@tool
def confirm() -> str:
    """Asks a person."""
    return interrupt("Go on?")


@pytest.mark.parametrize("way", WAYS)
def test_an_old_thread_resumes_and_erasure_reaches_its_section(way, memory):
    import_file(memory, OLD / "memory.json")
    [city] = [record for record in memory.records(user_id="ann") if "Lyon" in record.text]
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        database.executescript((OLD / "checkpoints.sql").read_text())
        agent = Agent(way, memory, [confirm], saver=RedactingSaver(SqliteSaver(database)))
        agent.next = ["You share a flat."]
        agent.graph.invoke(Command(resume="Yes."), on(way), context={"user_id": "ann"})
        assert "Lyon" in agent.last[0] and "You share a flat." in texts(memory.records(user_id="ann"))
        assert str(agent.say("thanks", thread=way)).count("in French") == 1 and agent.only_grew()
        memory.forget([city.id], user_id="ann")
        request = agent.say("thanks", thread=way)
        assert "sister" in request[0] and "Lyon" not in str([request, agent.graph.get_state(on(way)).values])
