"""The memory tools as a model sees them. No argument names a user."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool, tool
from langgraph.prebuilt import ToolRuntime

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS, check_text
from langgraph_souvenir.core.messages import as_messages
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.delegation import with_task_marked
from langgraph_souvenir.nodes.failures import logger
from langgraph_souvenir.nodes.identity import IdentityResolver, ScopeOf, SpacesOf, UserOf
from langgraph_souvenir.tools.actions import Actions, Answer, RefusedError

Run = ToolRuntime[Any, Any]
Id = Annotated[str, "The id that search_memory or remember gave."]
Text = Annotated[str, "One statement that makes sense alone. Keep to the user's words where there are some."]


def memory_tools(
    memory: Memory,
    *,
    user_id: UserOf | None = None,
    spaces: SpacesOf | None = None,
    scope: ScopeOf | None = None,
) -> list[BaseTool]:
    """Make the tools with which an agent searches and keeps its memory, for `create_agent` or a `ToolNode`.

    What the model writes is redacted and marked as the agent's. A rule that the user did not state waits
    for approval, and what the user said is corrected or erased only on their word.

    Args:
        memory: The memory that the tools read and write.
        user_id: A function of the runtime that returns the user, in place of `context["user_id"]`.
        spaces: A function of the runtime that names the shared spaces that the run may read and write.
        scope: A function of the runtime that names the run's scope, in place of `context["memory_scope"]`.

    Returns:
        `search_memory`, `remember`, `correct_memory` and `forget_memory`. They obey the run's `memory_mode`.

    Raises:
        TypeError: `memory` is not a `Memory`, or another argument is not a plain function.

    Example:
        >>> agent = create_agent(model, memory_tools(memory), middleware=[MemoryMiddleware(memory)])
    """
    engine = engine_of(memory)
    identities = IdentityResolver(engine, user_id, spaces, scope)

    def answered(name: str, runtime: Run, act: Callable[[Actions], Answer]) -> ToolMessage:
        messages, call_id = with_task_marked(_messages(runtime.state)), runtime.tool_call_id or ""
        try:
            identity = identities.for_tool(messages)
            answer = act(Actions(engine, identity, _agent_name(messages), messages, call_id))
        except RefusedError as refusal:
            return ToolMessage(str(refusal), tool_call_id=call_id, name=name, status="error")
        except StoreError as error:
            logger.warning("The tool %s failed, and the turn goes on without it: %s", name, error)
            return ToolMessage("The memory is unavailable.", tool_call_id=call_id, name=name, status="error")
        return ToolMessage(
            answer.text, tool_call_id=call_id, name=name, additional_kwargs=answer.additional_kwargs
        )

    @tool
    def search_memory(query: Annotated[str, "What to look for, in a few words."], runtime: Run) -> Any:
        """Search the long-term memory of earlier conversations. Each result has a date and an id."""
        return answered("search_memory", runtime, lambda actions: actions.search(_encodable(query)))

    @tool("remember")
    def remember_privately(text: Text, runtime: Run, kind: Literal["fact", "rule"] = "fact") -> Any:
        """Keep something for later conversations with this user. A rule is a standing instruction that
        the user gave; any other rule waits for approval."""
        return answered("remember", runtime, lambda actions: actions.remember(text, kind, None))

    @tool("remember")
    def remember_anywhere(
        text: Text,
        runtime: Run,
        kind: Literal["fact", "rule", "finding", "hypothesis", "decision"] = "fact",
        space: Annotated[str | None, "A shared space. Leave out for the user's private memory."] = None,
    ) -> Any:
        """Keep something for later. In a shared space, leave a finding, a hypothesis or a decision for
        other agents and users, and nothing personal. A rule is a standing instruction that the user gave;
        any other rule waits for approval."""
        return answered("remember", runtime, lambda actions: actions.remember(text, kind, space or None))

    @tool
    def correct_memory(id: Id, text: Text, runtime: Run) -> Any:
        """Replace a memory that is wrong or out of date. Its history is kept."""
        return answered("correct_memory", runtime, lambda actions: actions.correct(id, text))

    @tool
    def forget_memory(id: Id, runtime: Run) -> Any:
        """Erase a memory for good, when the user asks you to, or a note of your own."""
        return answered("forget_memory", runtime, lambda actions: actions.forget(id))

    return [search_memory, remember_anywhere if spaces else remember_privately, correct_memory, forget_memory]


def _messages(state: Any) -> list[BaseMessage]:
    if not isinstance(state, list):
        state = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    return as_messages(state or [])


def _agent_name(messages: list[BaseMessage]) -> str:
    """Return the name on the message that made the call, which `create_agent(name=...)` puts there."""
    asking = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
    return (asking and asking.name) or "agent"


def _encodable(text: str) -> str:
    return check_text("query", text[:MAX_MESSAGE_CHARACTERS], MAX_MESSAGE_CHARACTERS)
