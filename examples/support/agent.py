"""A support agent with many users. Two people each ask about "my dashboard", and get their own."""

from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from langgraph_souvenir import Memory, MemoryMiddleware
from langgraph_souvenir.examples.stand_in import model_or_stand_in

PROMPT = "You are a support agent. Use what you recall of this customer, so that they need not repeat it."


class SupportContext(TypedDict, total=False):
    user_id: str  # Behind auth.py the server says who the user is, and another id here is refused.


def build(memory: Memory, model: BaseChatModel) -> CompiledStateGraph[Any, SupportContext, Any, Any]:
    middleware = [MemoryMiddleware(memory)]
    return create_agent(model, system_prompt=PROMPT, middleware=middleware, context_schema=SupportContext)


def demo() -> None:
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        support = build(memory, model_or_stand_in())
        for user, text in (
            ("ann@example.org", "My dashboard is the one called Fleet Costs."),
            ("bob@example.org", "My dashboard is the one called Churn Watch."),
            ("ann@example.org", "Why is my dashboard slow?"),
            ("bob@example.org", "Why is my dashboard slow?"),
        ):
            result = support.invoke({"messages": [HumanMessage(text)]}, context={"user_id": user})
            print(f"{user}, in a new thread: {text}\n  Support: {result['messages'][-1].text}")


if __name__ == "__main__":
    demo()
else:  # `langgraph dev` imports this
    graph = build(Memory("./memory"), model_or_stand_in())
