"""`MemoryMiddleware`. Each async hook runs the sync hook's blocking steps in a thread."""

import sys
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NotRequired, cast

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from langgraph_souvenir.core.turns import marked, with_settings
from langgraph_souvenir.engine.common.offload import offload
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.middleware.sections import InjectedSections, sections_for
from langgraph_souvenir.nodes.cleaning import Cleaner, guard_call
from langgraph_souvenir.nodes.delegation import calling_from, with_task_marked
from langgraph_souvenir.nodes.identity import IdentityResolver, ScopeOf, SpacesOf, UserOf, queue_for
from langgraph_souvenir.nodes.provenance import joined
from langgraph_souvenir.nodes.recaller import Recaller
from langgraph_souvenir.nodes.recorder import Recorder
from langgraph_souvenir.nodes.state import messages_in, update_to
from langgraph_souvenir.nodes.thinking import stamped, without_stale_thinking

Update = dict[str, Any] | None
ToolResult = ToolMessage | Command[Any]


class MemoryState(AgentState[Any]):
    souvenir: NotRequired[Annotated[InjectedSections, PrivateStateAttr]]


@dataclass(frozen=True, slots=True)
class _ModelCall:
    request: ModelRequest[Any]
    changed_sections: InjectedSections | None


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Gives a `create_agent` or deepagents agent memory: it redacts, recalls once a turn, and stores.

    The model gets the recalled memories at the start of the user's message. The agent's own messages do
    not hold them. If the store is down, the run goes on, and its turn is stored when the store is back.

    Args:
        memory: Where to recall from and store.
        k: The most memories for one turn. Rules and the profile come on top.
        max_tokens: Their budget; 200 for each by default.
        user_id: A function of the runtime that returns the user, in place of `context["user_id"]`.
        spaces: A function of the runtime that returns the shared spaces that the run may read.
        scope: A function of the runtime that returns the scope, in place of `context["memory_scope"]`.
        exempt_tools: Tools whose calls and results stay unredacted in the thread. The memory's copy is
            still redacted.

    Raises:
        ValueError: From a run without a user.
        PermissionError: From a run that names another user than the one that the server authenticated.
        RedactionError: From a run whose messages cannot be scanned for secrets.

    Example:
        agent = create_agent(model, tools, middleware=[MemoryMiddleware(memory)])
        agent.invoke({"messages": [("user", "I live in Lyon.")]}, context={"user_id": "ann"})
    """

    state_schema = MemoryState

    def __init__(
        self,
        memory: Memory,
        *,
        k: int = 8,
        max_tokens: int | None = None,
        user_id: UserOf | None = None,
        spaces: SpacesOf | None = None,
        scope: ScopeOf | None = None,
        exempt_tools: Iterable[str] = (),
    ) -> None:
        self._engine = engine_of(memory)
        self._identities = IdentityResolver(self._engine, user_id, spaces, scope)
        self._cleaner = Cleaner(memory, exempt_tools)
        self._recaller = Recaller(memory, k, max_tokens)
        self._recorder = Recorder(memory)

    @property
    def name(self) -> str:
        """The name of its nodes in a graph, and so in checkpoints.

        deepagents has a `MemoryMiddleware` too, for AGENTS.md, and would replace it with one of that name.
        """
        name = super().name
        return "SouvenirMiddleware" if name == "MemoryMiddleware" and "deepagents" in sys.modules else name

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        """Run when a turn starts, so that a summariser finds the thread redacted and its history stored."""
        messages = messages_in(state, "messages")
        identity = self._identities.unless_store_is_down(messages, starting=True)
        clean = self._cleaner.cleaned(with_task_marked(messages), identity.user_id if identity else None)
        if identity:
            clean = with_settings(clean, identity.settings)
            self._recorder.record(identity, clean, history_only=True)
        return update_to("messages", messages, clean) or None

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        """Run before each model call, to clean what a reviewer, `update_state` or other middleware added."""
        messages = messages_in(state, "messages")
        return update_to("messages", messages, self._cleaner.cleaned(messages, refresh=False)) or None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        """Add the sections to the request, and redact the reply."""
        call = self._prepared(request)
        return self._finished(call, handler(call.request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        """Refuse a call that holds a placeholder, and redact the result."""
        request = self._prepared_call(request)
        with calling_from(messages_in(request.state, "messages")):
            result = handler(request)
        return self._redacted_result(request, result)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        """Run when a turn ends, to store it."""
        messages = messages_in(state, "messages")
        identity = self._identities.to_store(messages)
        clean = with_settings(self._cleaner.cleaned(messages, refresh=False), identity.settings)
        self._recorder.record(identity, clean)
        return update_to("messages", messages, clean) or None

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await offload(queue_for("recall"), self.before_agent, state, runtime)

    async def abefore_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await offload(queue_for("recall"), self.before_model, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        call = await offload(queue_for("recall"), self._prepared, request)
        return await offload(queue_for("write"), self._finished, call, await handler(call.request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        request = await offload(queue_for("recall"), self._prepared_call, request)
        with calling_from(messages_in(request.state, "messages")):
            result = await handler(request)
        return await offload(None, self._redacted_result, request, result)

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await offload(queue_for("write"), self.after_agent, state, runtime)

    def _prepared(self, request: ModelRequest[Any]) -> _ModelCall:
        """Recall for a model call. Only its request shows what summaries and trims have left in view."""
        thread = messages_in(request.state, "messages")
        identity = self._identities.unless_store_is_down(thread)
        injected = saved = cast(MemoryState, request.state).get("souvenir")
        with self._engine.repository.read_once():
            window = self._cleaner.cleaned(request.messages)
            if identity:
                # What other middleware adds for one call will not be there for the next.
                kept = {message.id for message in thread}
                lasting = [message for message in window if message.id in kept] or window
                sections, injected = sections_for(self._engine, self._recaller, identity, lasting, saved)
                window = joined(sections, window)
        request = request.override(messages=cast(list[AnyMessage], without_stale_thinking(window)))
        return _ModelCall(request, None if injected == saved else injected)

    def _finished(self, call: _ModelCall, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
        thread, sent = messages_in(call.request.state, "messages"), call.request.messages
        identity = self._identities.to_store(thread)
        # A turn that goes on is stored as it goes, since a summariser may drop its start.
        if any(getattr(message, "tool_calls", None) for message in response.result):
            self._recorder.record(identity, thread)
        # A structured answer is output, and not a tool that runs, so nothing in it is kept as made up.
        is_structured = response.structured_response is not None
        redacted = self._cleaner.redacted_in_full if is_structured else self._cleaner.redacted
        replies: list[BaseMessage] = [marked(redacted(each), identity.settings) for each in response.result]
        response = replace(
            response,
            result=stamped([*sent, *replies], len(sent))[len(sent) :],
            structured_response=redacted(response.structured_response),
        )
        injected = call.changed_sections
        return ExtendedModelResponse(response, Command(update={"souvenir": injected}) if injected else None)

    def _prepared_call(self, request: ToolCallRequest) -> ToolCallRequest:
        """Guard a call. Put a section before a deepagents task: its subagent may have no middleware."""
        call = request.tool_call
        guard_call(call)
        task = call["args"].get("description")
        if call["name"] != "task" or "subagent_type" not in call["args"] or not isinstance(task, str):
            return request
        identity = self._identities.unless_store_is_down(messages_in(request.state, "messages"))
        if (
            identity
            and identity.recalls
            and (section := self._recaller.section(identity, [HumanMessage(task)], {}))
        ):
            arguments = {**call["args"], "description": f"{section.text}\n\n{task}"}
            return request.override(tool_call={**call, "args": arguments})
        return request

    def _redacted_result(self, request: ToolCallRequest, result: ToolResult) -> ToolResult:
        if request.tool_call["name"] in self._cleaner.exempt_tools:
            return result
        thread = messages_in(request.state, "messages")
        if isinstance(result, Command) and isinstance(result.update, dict):
            # The other keys are the application's own state, which the model does not read.
            if "messages" not in result.update:
                return result
            messages = self._cleaner.redacted(result.update["messages"], thread)
            return replace(result, update={**result.update, "messages": messages})
        return self._cleaner.redacted(result, thread)
