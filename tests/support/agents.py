"""One tool-calling agent built both ways, on the nodes and on the middleware, around a scripted model."""

import re
from itertools import pairwise
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from langgraph_souvenir import ExtractNode, MemoryMiddleware, RecallNode, RedactNode
from langgraph_souvenir.examples.stand_in import StandIn

WAYS = ("nodes", "middleware")


def on(thread, **more):
    return {"configurable": {"thread_id": thread, **more}}


def calling(tool, **arguments):
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": f"call_{uuid4().hex[:8]}"}])


class Script:
    """A model that notes what it is sent, gives the replies in `next`, and after them says "Noted."."""

    def __init__(self, *replies):
        self.next, self.requests = list(replies), []
        self.model = StandIn(script=self._reply)

    def _reply(self, messages):
        self.requests.append([message.model_copy(deep=True) for message in messages])
        reply = self.next.pop(0) if self.next else "Noted."
        reply = reply(messages) if callable(reply) else reply
        return AIMessage(reply) if isinstance(reply, str) else reply

    @property
    def last(self):
        """The texts of the last request. A section that was joined to a message comes on its own."""
        texts = [str(message.text) for message in self.requests[-1]]
        return [part for text in texts for part in re.split(r"(?<=</souvenir_memories>)\n+", text)]

    def only_grew(self):
        sent = [[(each.type, each.content) for each in request] for request in self.requests]
        return all(new[: len(old)] == old for old, new in pairwise(sent))


def on_nodes(memory, model, tools, saver, *, user_id=None, spaces=None, scope=None, exempt_tools=()):
    bound = model.bind_tools(tools) if tools else model
    redact = RedactNode(memory, exempt_tools=exempt_tools)

    def call_model(state):
        return {"messages": [bound.invoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_sequence(
        [
            ("redact", redact),
            ("recall", RecallNode(memory, user_id=user_id, spaces=spaces, scope=scope)),
            ("model", call_model),
            ("redact_reply", redact),
        ]
    )
    builder.add_node("tools", ToolNode(tools)).add_node("extract", ExtractNode(memory, user_id=user_id))
    builder.add_conditional_edges("redact_reply", tools_condition, {"tools": "tools", "__end__": "extract"})
    return builder.add_edge(START, "redact").add_edge("tools", "redact").compile(checkpointer=saver)


class Agent(Script):
    def __init__(self, way, memory, tools=(), *, saver=None, model=None, before=(), after=(), **options):
        super().__init__()
        self.saver, model = InMemorySaver() if saver is None else saver, model or self.model
        if way == "nodes":
            self.graph = on_nodes(memory, model, tools, self.saver, **options)
        else:
            extra = {key: options.pop(key) for key in ("name", "response_format") if key in options}
            middleware = [*before, MemoryMiddleware(memory, **options), *after]
            self.graph = create_agent(model, tools, middleware=middleware, checkpointer=self.saver, **extra)

    def run(self, text, *replies, thread="1", user="ann", **context):
        self.next += replies
        message = text if isinstance(text, dict) else HumanMessage(text)
        return self.graph.invoke({"messages": [message]}, on(thread), context={"user_id": user, **context})

    def say(self, text, *replies, **options):
        """The texts of the model's last request."""
        self.run(text, *replies, **options)
        return self.last

    def use(self, said, tool, /, *, thread="1", user="ann", **arguments):
        """Has the model make one call, and returns its result."""
        self.run(said, calling(tool, **arguments), thread=thread, user=user)
        assert isinstance(self.requests[-1][-1], ToolMessage)
        return self.requests[-1][-1]
