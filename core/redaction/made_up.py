"""Tells the values that a model made up from the secrets that it was given.

Only a model call shows both sides: the system prompt is in no thread, and a reviewer may have edited a tool
call that is. So a LangChain callback compares each reply with its input. It runs before the reply enters the
graph's state, and thus before any checkpoint of it. What it did not see is never taken for made up.
"""

import asyncio
import base64
import re
import threading
import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from cachetools import LRUCache
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction.conversation import (
    MADE_UP_KEY,
    CleanMessages,
    ConversationRewriter,
    ThreadSecrets,
    digest_of,
    is_distinctive,
)
from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.redactor import Redactor
from langgraph_souvenir.core.redaction.structures import Rewriter, texts_in

THREADS_KEPT = 10_000
_CALLS_UNDER_WAY = 10_000  # A cancelled call may never report its end.
_LONG_PIECE = re.compile(r"[A-Za-z0-9]{16,}")
_SHORT_EDIT = 80
_WORD = re.compile(r"""[^\s"'`=:,;]{4,}""")
_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class ModelInput:
    """What one call of a chat model was given."""

    thread_id: str | None
    messages: Sequence[BaseMessage]
    tools: Any


class ThreadRedactor:
    """Redacts agents' threads, and keeps in them the values that their models made up for tool calls."""

    def __init__(self, redactor: Redactor, exempt_tools: Collection[str] = ()) -> None:
        if isinstance(exempt_tools, str):
            raise TypeError("exempt_tools takes a list of names, even for one tool.")
        self.redactor, self.exempt_tools = redactor, frozenset(exempt_tools)
        self.clean = CleanMessages()
        self._threads: LRUCache[str, ThreadSecrets] = LRUCache(THREADS_KEPT)
        with _lock:
            _observer().redactors.add(self)

    def redact(self, value: Any, thread_id: str | None, *, after: Sequence[BaseMessage] = ()) -> Any:
        """Return a redacted copy of messages or of any value. `after` holds the thread's earlier messages."""
        secrets = self.secrets_of(thread_id)
        replies = [message for message in after if message.type == "ai"]
        for reply in replies:
            secrets.note_made_up(reply.response_metadata)
        # The model never saw the secrets that were redacted earlier, so they need no looking for.
        local = replace(secrets, seen={})
        previous = replies[-1] if replies else None
        rewriter = ConversationRewriter(
            self.redactor, local, self.exempt_tools, previous=previous, clean=self.clean
        )
        redacted = rewriter.visit(value)
        if local.seen and not isinstance(value, AIMessage):
            # What came from outside can never count as made up, for a saver that has yet to meet it either.
            for redactor in _in_use():
                if redactor.knows(thread_id):
                    redactor.secrets_of(thread_id).given.update(map(digest_of, local.seen))
        return redacted

    def secrets_of(self, thread_id: str | None) -> ThreadSecrets:
        if thread_id is None:
            return ThreadSecrets()
        with _lock:
            if thread_id not in self._threads:
                self._threads[thread_id] = ThreadSecrets()
            return self._threads[thread_id]

    def forget(self, thread_id: str) -> None:
        with _lock:
            self._threads.pop(thread_id, None)

    def knows(self, thread_id: str | None) -> bool:
        return thread_id in self._threads

    def note_reply(self, given: ModelInput, reply: AIMessage) -> None:
        """Take note of a model call in a known thread, once its made-up values are known."""

    def made_up_in(self, given: ModelInput, reply: AIMessage) -> set[str]:
        """Return the digests of the apparent secrets in a reply's tool calls that its input did not hold."""
        values = _apparent_secrets(self.redactor, [call["args"] for call in reply.tool_calls])
        values.update(word for call in reply.tool_calls for word in _replacements(call["args"]))
        if not values:
            return set()
        known = self.secrets_of(given.thread_id)
        reader = ConversationRewriter(self.redactor, replace(known, seen={}), clean=CleanMessages())
        reader.visit([*given.messages, given.tools])
        secrets = reader.found | known.seen.keys()
        text = "\n".join(texts_in([given.messages, given.tools]))
        known.given.update(
            digest_of(v) for v in values if not known.is_made_up(v) and _is_copied(v, secrets, text)
        )
        return set(map(digest_of, values)) - known.given


def _apparent_secrets(redactor: Redactor, arguments: Any) -> set[str]:
    values: set[str] = set()

    def collect(text: str, *, name: str = "") -> str:
        values.update(text[finding.start : finding.end] for finding in redactor.scan(text, name=name))
        return text

    Rewriter(collect).visit(arguments, plain=True)
    return values


def _replacements(arguments: dict[str, Any]) -> list[str]:
    """Return the odd words of a short edit. Only the file around them would show that one is a password."""
    texts = [text for key, text in arguments.items() if key.startswith("new") and isinstance(text, str)]
    edits = [_WORD.findall(text) for text in texts if len(text) <= _SHORT_EDIT]
    return [word for words in edits for word in words if len(words) == 1 or shapes.password_strength(word)]


def _is_copied(value: str, secrets: Collection[str], text: str) -> bool:
    """Tell whether a value comes from the model's input, which is `text` and holds these `secrets`.

    A plain word must have been a secret there too: "set up postgres" does not give away a password.
    """
    for form in _forms(value):
        if (is_distinctive(form) and form in text) or any(_overlap(form, secret) for secret in secrets):
            return True
    return any(piece in text and shapes.is_random(piece) for piece in _LONG_PIECE.findall(value))


def _forms(value: str) -> Iterator[str]:
    """Yield the value as it was before it was encoded for a URL or for Basic authentication."""
    yield from {value, unquote(value)}
    with suppress(ValueError):
        decoded = base64.b64decode(value, validate=True).decode()
        yield from (decoded, decoded.partition(":")[2])


def _overlap(one: str, other: str) -> bool:
    short, long = sorted((re.sub(r"[\s-]", "", each) for each in (one, other)), key=len)
    return short == long or (is_distinctive(short) and short in long)


class _ModelObserver(BaseCallbackHandler):
    """Shows each model call in a graph to the `ThreadRedactor`s that are in use."""

    run_inline = True  # Or each streamed token would be sent to a thread.
    ignore_chain = ignore_agent = ignore_retriever = ignore_retry = ignore_custom_event = True

    def __init__(self) -> None:
        self.redactors: weakref.WeakSet[ThreadRedactor] = weakref.WeakSet()
        self._inputs: LRUCache[UUID, ModelInput] = LRUCache(_CALLS_UNDER_WAY)

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **details: Any
    ) -> None:
        metadata = details.get("metadata") or {}
        if "langgraph_node" in metadata:
            thread_id = metadata.get("thread_id")
            tools = (details.get("invocation_params") or {}).get("tools")
            with _lock:
                self._inputs[run_id] = ModelInput(
                    None if thread_id is None else str(thread_id), messages[0], tools
                )

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        with _lock:
            self._inputs.pop(run_id, None)

    @property
    def on_llm_end(self) -> Any:
        """The handler: an async one where an event loop runs, since scanning would block it."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return self._finish
        return self._afinish

    async def _afinish(self, response: LLMResult, *, run_id: UUID, **details: Any) -> None:
        if run_id in self._inputs:
            await asyncio.to_thread(self._finish, response, run_id=run_id)

    def _finish(self, response: LLMResult, *, run_id: UUID, **details: Any) -> None:
        with _lock:
            given = self._inputs.pop(run_id, None)
        reply = getattr(response.generations[0][0], "message", None) if given else None
        if given and isinstance(reply, AIMessage):
            # Then nothing counts as made up, and the step that redacts this text raises the same error.
            with suppress(RedactionError):
                _report(given, reply)


def _report(given: ModelInput, reply: AIMessage) -> None:
    redactors = _in_use()
    in_thread = [redactor for redactor in redactors if redactor.knows(given.thread_id)]
    judges = (in_thread or redactors) if reply.tool_calls else []
    if digests := {digest for redactor in judges for digest in redactor.made_up_in(given, reply)}:
        # The reply's list outlives the process. A node that streams builds its own reply, which has none.
        reply.response_metadata[MADE_UP_KEY] = sorted(digests)
        for redactor in redactors:
            redactor.secrets_of(given.thread_id).made_up.update(digests)
    for redactor in in_thread:
        redactor.note_reply(given, reply)


def _in_use() -> list[ThreadRedactor]:
    with _lock:
        return list(_observer().redactors)


@cache
def _observer() -> _ModelObserver:
    """Register the callback for the whole process, when a thread is first to be redacted."""
    observer = _ModelObserver()
    register_configure_hook(ContextVar("souvenir_models", default=observer), inheritable=False)
    return observer
