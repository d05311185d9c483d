import random
import string

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

from langgraph_souvenir import ExtractNode, RecallNode, RedactingSaver, RedactNode
from tests.support.providers import APIS, Provider

BODY = "".join(random.Random(3).choices(string.ascii_letters + string.digits, k=36))


@pytest.mark.parametrize("api", APIS)
def test_a_pasted_key_reaches_no_file_and_no_request(memory, tmp_path, api):
    with Provider("Noted.") as provider, SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as sqlite:
        model = provider.client(api)
        steps = [
            ("redact", RedactNode(memory)),
            ("recall", RecallNode(memory)),
            ("model", lambda state: {"messages": [model.invoke(state["messages"])]}),
            ("extract", ExtractNode(memory)),
        ]
        builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "redact")
        graph = builder.compile(checkpointer=RedactingSaver(sqlite))
        for text in (f"I deploy the shop with the token ghp_{BODY}.", "How do I deploy the shop?"):
            graph.invoke({"messages": [text]}, {"configurable": {"thread_id": "1", "user_id": "ann"}})
        memory.flush()

        requests = repr([request.body for request in provider.requests]).encode()
        files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    for written in (requests, files):
        assert b"[REDACTED:GITHUB_TOKEN]" in written
        assert BODY.encode() not in written
