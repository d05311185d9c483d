"""Redacts what LangGraph gives a checkpointer, and leaves its bookkeeping alone."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata
from langgraph.types import Send

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import Rewriter

# Threads are found by these, so they stay as they are, even if they are e-mail addresses.
_ADDRESSES = frozenset(
    {"thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map", "run_id", "parents", "user_id"}
)


class StateRedactor(Rewriter):
    def __init__(self, redactor: Redactor, exempt_tools: Collection[str]) -> None:
        super().__init__(redactor.redact, exempt_tools)

    def checkpoint(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata
    ) -> tuple[RunnableConfig, Checkpoint, CheckpointMetadata]:
        checkpoint = checkpoint.copy()
        checkpoint["channel_values"] = dict(self.writes(list(checkpoint["channel_values"].items())))
        # Savers copy the config's plain values into the metadata that they store.
        config = config.copy()
        for section in ("configurable", "metadata"):
            if values := config.get(section):
                plain = {k: v for k, v in values.items() if isinstance(v, str | int) and k[:2] != "__"}
                config[section] = {**values, **self._metadata(plain)}
        return config, checkpoint, cast(CheckpointMetadata, self._metadata(metadata))

    def writes(self, writes: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
        return [(channel, self.visit(value, channel)) for channel, value in writes]

    def _metadata(self, metadata: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value if key in _ADDRESSES else self.visit(value, key) for key, value in metadata.items()}

    def _object(self, value: Any, name: str, depth: int, plain: bool) -> Any:
        if isinstance(value, Send):
            return self._with_fields(value, {"arg": value.arg}, depth, plain)
        return super()._object(value, name, depth, plain)
