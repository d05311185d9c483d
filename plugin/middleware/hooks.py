"""The middleware's hooks. Each async one runs the blocking steps of its twin in a thread."""

import asyncio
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
from langchain_core.messages import AnyMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.middleware.sections import InjectedSections, sections_for
from langgraph_souvenir.nodes.cleaning import Cleaner, guard_call
from langgraph_souvenir.nodes.identity import IdentityResolver, RunIdentity, SpacesOf, UserOf
from langgraph_souvenir.nodes.provenance import placed
from langgraph_souvenir.nodes.recaller import Recaller
from langgraph_souvenir.nodes.recorder import Recorder
from langgraph_souvenir.nodes.state import messages_in, update_to

Update = dict[str, Any] | None
ToolResult = ToolMessage | Command[Any]


class MemoryState(AgentState[Any]):
    souvenir: NotRequired[Annotated[InjectedSections, PrivateStateAttr]]


@dataclass(frozen=True, slots=True)
class _ModelCall:
    request: ModelRequest[Any]
    identity: RunIdentity | None
    changed_sections: InjectedSections | None


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Redacts a `create_agent` thread, recalls once a user turn, and stores what is said and done.

    The model sees recalled memories just before the user's message. The agent's messages do not hold them.

    Args:
        k: The most memories for one turn. Standing rules come on top.
        max_tokens: Their budget; 200 for each by default.
        user_id: A function of the runtime that says who the user is, in place of the usual places.
        spaces: A function of the runtime that names the shared spaces that the run may read.
        exempt_tools: Tools whose calls and results stay whole in the thread. Never in the memory.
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
        exempt_tools: Iterable[str] = (),
    ) -> None:
        self._engine = engine_of(memory)
        self._identities = IdentityResolver(self._engine, user_id, spaces)
        self._cleaner = Cleaner(memory, exempt_tools)
        self._recaller = Recaller(memory, k, max_tokens)
        self._recorder = Recorder(memory)

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        """Runs ahead of every `before_model`, so a summariser finds the thread redacted and stored."""
        identity = self._identities.unless_store_is_down(starting=True)
        messages = messages_in(state, "messages")
        clean = self._cleaner.cleaned(messages, identity.user_id if identity else None)
        if identity:
            self._recorder.record(identity, clean, history_only=True)
        return update_to("messages", messages, clean) or None

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        """For what came in by another way: a reviewer's reply, `update_state`, other middleware."""
        messages = messages_in(state, "messages")
        return update_to("messages", messages, self._cleaner.cleaned(messages)) or None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        call = self._prepared(request)
        return self._finished(call, handler(call.request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        guard_call(request.tool_call)
        return self._redacted_result(request, handler(request))

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        messages = messages_in(state, "messages")
        clean = self._cleaner.cleaned(messages)
        if identity := self._identities.unless_store_is_down():
            self._recorder.record(identity, clean)
        return update_to("messages", messages, clean) or None

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def abefore_model(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.before_model, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        call = await asyncio.to_thread(self._prepared, request)
        return await asyncio.to_thread(self._finished, call, await handler(call.request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        await asyncio.to_thread(guard_call, request.tool_call)
        return await asyncio.to_thread(self._redacted_result, request, await handler(request))

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _prepared(self, request: ModelRequest[Any]) -> _ModelCall:
        """Recall is here because only the request shows what summaries and trims have left in the window."""
        identity = self._identities.unless_store_is_down()
        window = self._cleaner.cleaned(request.messages)
        injected = saved = cast(MemoryState, request.state).get("souvenir")
        if identity:
            # What other middleware adds for one call will not be there for the next.
            kept = {message.id for message in request.state["messages"]}
            lasting = [message for message in window if message.id in kept] or window
            sections, injected = sections_for(self._engine, self._recaller, identity, lasting, saved)
            window = placed(sections, window)
        request = request.override(messages=cast(list[AnyMessage], window))
        return _ModelCall(request, identity, None if injected == saved else injected)

    def _finished(self, call: _ModelCall, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
        """Stores what the model was asked, since a summariser may drop it before the next hook runs."""
        if call.identity:
            self._recorder.record(call.identity, messages_in(call.request.state, "messages"))
        response = replace(
            response,
            result=[*map(self._cleaner.redacted, response.result)],
            structured_response=self._cleaner.redacted(response.structured_response),
        )
        injected = call.changed_sections
        return ExtendedModelResponse(response, Command(update={"souvenir": injected}) if injected else None)

    def _redacted_result(self, request: ToolCallRequest, result: ToolResult) -> ToolResult:
        if request.tool_call["name"] in self._cleaner.exempt_tools:
            return result
        if isinstance(result, Command) and isinstance(result.update, dict):
            # The other keys are the application's own state, which the model does not read.
            if "messages" not in result.update:
                return result
            messages = self._cleaner.redacted(result.update["messages"])
            return replace(result, update={**result.update, "messages": messages})
        return self._cleaner.redacted(result)
