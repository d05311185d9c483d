"""The demo's agent: the graph of the README, with a model that notes what it is sent."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from langgraph_souvenir.core.messages import is_section, text_of
from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.nodes.extract import ExtractNode
from langgraph_souvenir.nodes.recall import RecallNode
from langgraph_souvenir.nodes.redact import RedactNode
from langgraph_souvenir.stores.saver import RedactingSaver

K = 3


class StandIn:
    """Not a language model. It repeats the first memory that it is given, so as to show that it got one."""

    ACKNOWLEDGEMENT = "Noted."

    def invoke(self, messages: Sequence[BaseMessage]) -> AIMessage:
        if "?" not in text_of(messages[-1]):
            return AIMessage(self.ACKNOWLEDGEMENT)
        if lines := memory_lines(messages):
            return AIMessage(f"I remember: {json.loads(lines[0][lines[0].index('] ') + 2 :])}")
        return AIMessage("I have no memory of that.")


class Agent:
    def __init__(self, memory: Memory, model: Any) -> None:
        self.requests: list[list[BaseMessage]] = []
        self.saver = InMemorySaver()

        def call_model(state: MessagesState) -> dict[str, Any]:
            self.requests.append(list(state["messages"]))
            return {"messages": [model.invoke(state["messages"])]}

        nodes: list[tuple[str, Any]] = [
            ("redact", RedactNode(memory)),
            ("recall", RecallNode(memory, k=K)),
            ("model", call_model),
            ("extract", ExtractNode(memory)),
        ]
        builder = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "redact")
        self._graph: Any = builder.compile(checkpointer=RedactingSaver(self.saver))

    def reply(self, user: str, thread: str, message: str) -> str:
        state = self._graph.invoke(
            {"messages": [("user", message)]},
            {"configurable": {"thread_id": thread}},
            context={"user_id": user},
        )
        return text_of(state["messages"][-1])


def memory_lines(messages: Sequence[BaseMessage]) -> list[str]:
    """The lines of the section that came with the last message."""
    section = text_of(messages[-2]) if len(messages) > 1 and is_section(messages[-2]) else ""
    return [line for line in section.split("\n") if line.startswith("- [")]
