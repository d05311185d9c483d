"""Redacts what LangGraph gives a checkpointer, and leaves its bookkeeping alone."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from cachetools import LRUCache
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.serde.types import INTERRUPT, RESUME
from langgraph.types import Send

from langgraph_souvenir.core.extraction.episodes import MEMORY_TOOLS
from langgraph_souvenir.core.messages import is_section, text_of
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.answers import QUESTION_TAIL
from langgraph_souvenir.core.redaction.conversation import (
    MADE_UP_KEY,
    ConversationRewriter,
    ThreadSecrets,
    as_message,
)
from langgraph_souvenir.core.redaction.made_up import THREADS_KEPT, ModelInput, ThreadRedactor
from langgraph_souvenir.core.redaction.structures import MAX_DEPTH, Rewriter, has_placeholder, texts_in
from langgraph_souvenir.core.thinking import is_signed_thinking, without_thinking

T = TypeVar("T")

# Threads are found by these, so they stay as they are, even if they are e-mail addresses.
_ADDRESSES = frozenset(
    {"thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "run_id", "parents", "user_id"}
)
_lock = threading.Lock()


@dataclass(slots=True)
class _SavedThread:
    """The context of a thread's writes, each of which may hold only one message."""

    last_message: BaseMessage | None = None  # as the run found the thread
    interrupt: str = ""  # the text of the interrupt that the thread waits at
    unsigned: set[str] = field(default_factory=set)  # ids of replies to an input that the disk will not hold


class StateRedactor(ThreadRedactor):
    """Redacts checkpoints and writes. A run loads its thread first, which gives their context."""

    def __init__(self, redactor: Redactor, exempt_tools: Collection[str]) -> None:
        self._saved: LRUCache[str, _SavedThread] = LRUCache(THREADS_KEPT)
        super().__init__(redactor, exempt_tools)

    def checkpoint(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata
    ) -> tuple[RunnableConfig, Checkpoint, CheckpointMetadata]:
        checkpoint = checkpoint.copy()
        checkpoint["channel_values"] = dict(self.writes(config, list(checkpoint["channel_values"].items())))
        rewriter = self._rewriter(_thread_id(config))

        def redacted(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v if k in _ADDRESSES else rewriter.visit(v, k) for k, v in values.items()}

        # Savers copy the config's plain values into the metadata that they store.
        clean: dict[str, Any] = dict(config)
        for section in ("configurable", "metadata"):
            if values := clean.get(section):
                plain = {k: v for k, v in values.items() if isinstance(v, str | int) and k[:2] != "__"}
                clean[section] = {**values, **redacted(plain)}
        saved = redacted(metadata)
        # A file may outlive the reply that wrote it, once that is summarised.
        secrets = self.secrets_of(_thread_id(config))
        if made_up := secrets.made_up - secrets.given:
            saved[MADE_UP_KEY] = sorted(made_up)
        return cast(RunnableConfig, clean), checkpoint, cast(CheckpointMetadata, saved)

    def writes(self, config: RunnableConfig, writes: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
        rewriter = self._rewriter(_thread_id(config))
        if question := self._thread(_thread_id(config)).interrupt:
            rewriter.expect_answer([value for channel, value in writes if channel == RESUME], question)
        seen = self.secrets_of(_thread_id(config)).seen
        redacted = [(channel, rewriter.channel(channel, value)) for channel, value in writes]
        if self.secrets_of(_thread_id(config)).seen is not seen:  # An earlier value may repeat a new secret.
            redacted = [(channel, rewriter.channel(channel, value)) for channel, value in writes]
        return redacted

    def note_loaded(self, config: RunnableConfig, loaded: T) -> T:
        """Learn from a checkpoint, a channel's history or a transcript, and guard its redacted tool calls."""
        secrets, thread = self.secrets_of(_thread_id(config)), self._thread(_thread_id(config))
        is_root = not config.get("configurable", {}).get("checkpoint_ns")
        reader = _LoadedState(config, secrets)
        if isinstance(loaded, CheckpointTuple):
            secrets.note_made_up(loaded.metadata)
            reader.visit([loaded.checkpoint["channel_values"], loaded.pending_writes])
            if is_root:
                interrupts = [
                    value for _, channel, value in loaded.pending_writes or () if channel == INTERRUPT
                ]
                thread.interrupt = "\n".join(text for each in interrupts for text in _questions_in(each))
        else:
            reader.visit(loaded)
        if is_root and (last := reader.last_message):
            calls = [call for call in getattr(last, "tool_calls", ()) if _questions_in(call["args"], "?")]
            thread.last_message = AIMessage(text_of(last)[-QUESTION_TAIL:], tool_calls=calls)
        return loaded

    def note_reply(self, given: ModelInput, reply: AIMessage) -> None:
        """Learn the secrets that the model saw, and whether its thinking will outlast their redaction."""
        for call in reply.tool_calls:  # The model may copy a placeholder from the thread that was loaded.
            if call["name"] not in self.exempt_tools:
                guard_call({"configurable": {"thread_id": given.thread_id}}, call)
        rewriter = self._rewriter(given.thread_id or "")
        rewriter.visit([message for message in given.messages if message.type == "system"])
        spoken = [message for message in given.messages if message.type != "system"]
        if (
            rewriter.channel("messages", spoken) is not spoken
            and reply.id
            and without_thinking(reply) is not reply
        ):
            self._thread(given.thread_id or "").unsigned.add(reply.id)

    def forget(self, thread_id: str) -> None:
        super().forget(thread_id)
        with _lock:
            self._saved.pop(thread_id, None)

    def _rewriter(self, thread_id: str) -> "_StateRewriter":
        return _StateRewriter(self, self.secrets_of(thread_id), self._thread(thread_id))

    def _thread(self, thread_id: str) -> _SavedThread:
        with _lock:
            return self._saved.setdefault(thread_id, _SavedThread())


def guard_call(config: RunnableConfig, call: ToolCall) -> None:
    """Keep a call from running with a placeholder for a secret. A reviewer can still edit it."""
    if call["name"] not in MEMORY_TOOLS and has_placeholder(call["args"]):
        from langgraph_souvenir.stores.saver import guard  # Imports the prebuilt agents, which is slow.

        guard.watch_call(config, {"id": call["id"]} if call["id"] else call)


class _SendVisitor(Rewriter):
    """Also enters the argument of a `Send`."""

    def _object(self, value: Any, name: str, depth: int, plain: bool) -> Any:
        if isinstance(value, Send):
            return self._with_fields(value, {"arg": value.arg}, depth, plain)
        return super()._object(value, name, depth, plain)


class _StateRewriter(ConversationRewriter, _SendVisitor):
    """Also drops signed thinking that quotes a secret, or that follows a message which redaction changed."""

    def __init__(self, owner: ThreadRedactor, secrets: ThreadSecrets, thread: _SavedThread) -> None:
        super().__init__(owner.redactor, secrets, owner.exempt_tools, clean=owner.clean)
        self._thread = thread
        self._has_changed = False

    def channel(self, name: str, value: Any) -> Any:
        self._previous, self._has_changed = self._thread.last_message, False
        return self.visit(value, name)

    def _collection(self, items: Any, name: str, depth: int, plain: bool) -> Any:
        if type(items) is list and any(getattr(item, "type", None) == "ai" for item in items[1:]):
            self._previous, self._has_changed = None, False  # A whole thread, not its next messages.
        return super()._collection(items, name, depth, plain)

    def _message(self, value: Any, message: BaseMessage, name: str, depth: int) -> Any:
        result = super()._message(value, message, name, depth)
        self._has_changed |= result is not value
        if isinstance(result, AIMessage) and not isinstance(result.content, str):
            thoughts = [_thought(block) for block in result.content if is_signed_thinking(block)]
            if thoughts and (
                self._has_changed
                or result.id in self._thread.unsigned
                or self.visit(thoughts) is not thoughts
            ):
                self._has_changed = True
                return without_thinking(result)
        return result


class _LoadedState(_SendVisitor):
    """Reads what a checkpointer returned, and changes nothing."""

    def __init__(self, config: RunnableConfig, secrets: ThreadSecrets) -> None:
        super().__init__(lambda text, name: text)
        self._config, self._secrets = config, secrets
        self.last_message: BaseMessage | None = None

    def visit(self, value: Any, name: str = "", depth: int = 0, plain: bool = False) -> Any:
        # A thread saved before it was wrapped may be nested past the limit, and must stay readable.
        if depth > MAX_DEPTH or isinstance(value, str):
            return value
        if message := as_message(value, name):
            self._secrets.note_made_up(message.response_metadata)
            if message.type not in ("tool", "system", "remove") and not is_section(message):
                self.last_message = message
        return super().visit(value, name, depth, plain)

    def _mapping(self, mapping: Mapping[Any, Any], depth: int, plain: bool) -> Mapping[Any, Any]:
        if "name" in mapping and has_placeholder(mapping.get("args")):
            from langgraph_souvenir.stores.saver import guard  # Imports the prebuilt agents, which is slow.

            guard.watch_call(self._config, mapping)
        return super()._mapping(mapping, depth, plain)


def _thought(block: Any) -> Any:
    """Return the readable text of a thinking block."""
    return block.get("thinking") or block.get("reasoning") or block.get("reasoning_content", {}).get("text")


def _questions_in(value: Any, ending: str = "") -> list[str]:
    texts = texts_in(
        [getattr(each, "value", each) for each in value] if isinstance(value, list | tuple) else value
    )
    return [text[-QUESTION_TAIL:] for text in texts if text.endswith(ending)]


def _thread_id(config: RunnableConfig) -> str:
    return str(config.get("configurable", {}).get("thread_id"))
