"""Redacts what LangGraph gives a checkpointer, and leaves its bookkeeping alone."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.types import Send

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import MAX_DEPTH, Rewriter, has_placeholder

T = TypeVar("T")

# Threads are found by these, so they stay as they are, even if they are e-mail addresses.
_ADDRESSES = frozenset(
    {"thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "run_id", "parents", "user_id"}
)


class _StateRewriter(Rewriter):
    def _object(self, value: Any, name: str, depth: int, plain: bool) -> Any:
        if isinstance(value, Send):
            return self._with_fields(value, {"arg": value.arg}, depth, plain)
        return super()._object(value, name, depth, plain)


class StateRedactor(_StateRewriter):
    def __init__(self, redactor: Redactor, exempt_tools: Collection[str]) -> None:
        super().__init__(redactor.redact, exempt_tools)

    def checkpoint(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata
    ) -> tuple[RunnableConfig, Checkpoint, CheckpointMetadata]:
        checkpoint = checkpoint.copy()
        checkpoint["channel_values"] = dict(self.writes(list(checkpoint["channel_values"].items())))
        # Savers copy the config's plain values into the metadata that they store.
        clean: dict[str, Any] = dict(config)
        for section in ("configurable", "metadata"):
            if values := clean.get(section):
                plain = {k: v for k, v in values.items() if isinstance(v, str | int) and k[:2] != "__"}
                clean[section] = {**values, **self._metadata(plain)}
        return cast(RunnableConfig, clean), checkpoint, cast(CheckpointMetadata, self._metadata(metadata))

    def writes(self, writes: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
        return [(channel, self.visit(value, channel)) for channel, value in writes]

    def _metadata(self, metadata: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: value if key in _ADDRESSES else self.visit(value, key) for key, value in metadata.items()
        }


class _CallWatcher(_StateRewriter):
    def __init__(self, config: RunnableConfig) -> None:
        super().__init__(lambda text, name: text)
        self._config = config

    def visit(self, value: Any, name: str = "", depth: int = 0, plain: bool = False) -> Any:
        # A thread saved before it was wrapped may be nested past the limit, and must stay readable.
        return value if depth > MAX_DEPTH else super().visit(value, name, depth, plain)

    def _mapping(self, mapping: Mapping[Any, Any], depth: int, plain: bool) -> Mapping[Any, Any]:
        if "name" in mapping and has_placeholder(mapping.get("args")):
            from langgraph_souvenir.stores.saver import guard  # Imports the prebuilt agents, which is slow.

            guard.watch_call(self._config, mapping)
        return super()._mapping(mapping, depth, plain)


def watch_redacted_calls(config: RunnableConfig, loaded: T) -> T:
    """Has the guard watch every tool call in what was loaded whose arguments hold a placeholder."""
    if isinstance(loaded, CheckpointTuple):
        _CallWatcher(config).visit([loaded.checkpoint["channel_values"], loaded.pending_writes])
    else:
        _CallWatcher(config).visit(loaded)
    return loaded
