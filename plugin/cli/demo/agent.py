"""The demo's agent: the graph of the README, which also keeps each request to its model."""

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

_K = 3


class Agent:
    def __init__(self, memory: Memory, model: Any = None) -> None:
        self.requests: list[list[BaseMessage]] = []
        self.saver = InMemorySaver()
        self._model, self._scripted = model, ""
        nodes: list[tuple[str, Any]] = [
            ("redact", RedactNode(memory)),
            ("recall", RecallNode(memory, k=_K)),
            ("model", self._call_model),
            ("extract", ExtractNode(memory)),
        ]
        builder = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "redact")
        self._graph: Any = builder.compile(checkpointer=RedactingSaver(self.saver))

    def reply(self, user: str, thread: str, message: str, scripted: str = "") -> str:
        """Run one turn. The reply is the model's, or `scripted` if the agent has no model."""
        self._scripted = scripted
        state = self._graph.invoke(
            {"messages": [("user", message)]},
            {"configurable": {"thread_id": thread}},
            context={"user_id": user},
        )
        return text_of(state["messages"][-1])

    def memories(self) -> list[str]:
        """Return the lines of memory in the latest request."""
        sections = (text_of(message) for message in self.requests[-1] if is_section(message))
        return [line for section in sections for line in section.split("\n") if line.startswith("- [")]

    def _call_model(self, state: MessagesState) -> dict[str, Any]:
        self.requests.append(list(state["messages"]))
        reply = self._model.invoke(state["messages"]) if self._model else AIMessage(self._scripted)
        return {"messages": [reply]}


def chat_model(name: str) -> Any:
    try:
        from langchain.chat_models import init_chat_model
    except ImportError:
        raise ImportError(
            "--model needs LangChain and your provider's package, as in: pip install 'langchain[openai]'"
        ) from None
    return init_chat_model(name)
