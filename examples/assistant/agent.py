"""A personal assistant on the three nodes. It picks a project up after two weeks."""

from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from langgraph_souvenir import ExtractNode, Memory, RecallNode, RedactNode, compaction_graph
from langgraph_souvenir.examples.stand_in import model_or_stand_in

PROMPT = SystemMessage("You are a personal assistant. Pick up where the user left off, and be brief.")


class AssistantContext(TypedDict, total=False):
    user_id: str


def build(memory: Memory, model: BaseChatModel) -> CompiledStateGraph[Any, AssistantContext, Any, Any]:
    def call_model(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke([PROMPT, *state["messages"]])]}

    builder = StateGraph(MessagesState, AssistantContext)
    builder.add_node("redact", RedactNode(memory)).add_edge(START, "redact")
    builder.add_node("recall", RecallNode(memory)).add_edge("redact", "recall")
    builder.add_node("model", call_model).add_edge("recall", "model")
    builder.add_node("extract", ExtractNode(memory)).add_edge("model", "extract")
    return builder.compile()


def demo() -> None:
    today = datetime.now(UTC) - timedelta(weeks=2)
    with TemporaryDirectory() as folder, Memory(folder, clock=lambda: today) as memory:
        assistant = build(memory, model_or_stand_in())

        def new_conversation(text: str) -> None:
            result = assistant.invoke({"messages": [HumanMessage(text)]}, context={"user_id": "ann"})
            print(f"{today:%d %b}  Ann: {text}\n        Assistant: {result['messages'][-1].text}")

        new_conversation("I'm building a greenhouse. The frame is up, and the next step is the roof panels.")
        today += timedelta(weeks=2)
        new_conversation("Where did I get to with the greenhouse?")


if __name__ == "__main__":
    demo()
else:  # `langgraph dev` imports these
    memory = Memory("./memory")
    graph = build(memory, model_or_stand_in())
    compaction = compaction_graph(memory)
