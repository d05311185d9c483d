"""Wraps a checkpointer: writes are redacted, and everything else is handed through."""

import asyncio
import copy
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.saver.state import StateRedactor

# Callers tell what a saver can do by the methods that its class overrides.
_OPTIONAL = tuple(
    prefix + name
    for name in ("delete_thread", "delete_for_runs", "copy_thread", "prune", "get_transcript")
    for prefix in ("", "a")
)


class RedactingSaver(BaseCheckpointSaver[Any]):
    """A checkpointer that hands `saver` only redacted checkpoints, metadata and pending writes.

    LangGraph saves a run's input before any node sees it, so only the saver can keep it off the disk.
    Values that a model made up for its tool calls are saved as written.

    Args:
        saver: Any checkpointer, sync or async.
        redactor: By default, `Redactor()`.
        exempt_tools: Tools whose calls and results are saved as they are, secrets included.

    Raises:
        TypeError: `saver` is not an open checkpointer, or another argument has the wrong type.
        RedactionError: From a run whose state cannot be scanned. That state is not saved.

    Example:
        graph = builder.compile(checkpointer=RedactingSaver(InMemorySaver()))
    """

    def __new__(cls, saver: object = None, *args: Any, **kwargs: Any) -> Self:
        inherited = (n for n in _OPTIONAL if getattr(cls, n, None) is getattr(BaseCheckpointSaver, n, None))
        offered = tuple(name for name in inherited if _overrides(saver, name))
        return cast(Self, super().__new__(_offering(cast(Any, cls), offered) if offered else cls))

    def __init__(
        self,
        saver: BaseCheckpointSaver[Any],
        redactor: Redactor | None = None,
        *,
        exempt_tools: Collection[str] = (),
    ) -> None:
        if not isinstance(saver, BaseCheckpointSaver):
            raise TypeError(
                f"RedactingSaver wraps a checkpointer, not {type(saver).__name__}. "
                "If it comes from from_conn_string(), open it first in a `with` block."
            )
        if redactor is not None and not isinstance(redactor, Redactor):
            raise TypeError(f"redactor must be a Redactor, not {type(redactor).__name__}.")
        self.saver = saver
        self.serde = saver.serde
        self._state = StateRedactor(redactor or Redactor(), exempt_tools)

    def __getattr__(self, name: str) -> Any:
        """Hand through the inner saver's own additions, such as `setup()` and `conn`."""
        if name == "saver" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.saver, name)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return self.saver.put(*self._state.checkpoint(config, checkpoint, metadata), new_versions)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        redacted = await asyncio.to_thread(self._state.checkpoint, config, checkpoint, metadata)
        return await self.saver.aput(*redacted, new_versions)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.saver.put_writes(config, self._state.writes(config, writes), task_id, task_path)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        redacted = await asyncio.to_thread(self._state.writes, config, writes)
        await self.saver.aput_writes(config, redacted, task_id, task_path)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._state.note_loaded(config, self.saver.get_tuple(config))

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self._state.note_loaded, config, await self.saver.aget_tuple(config))

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        return self.saver.list(config, **options)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        async for saved in self.saver.alist(config, **options):
            yield saved

    def get_delta_channel_history(self, **options: Any) -> Any:
        return self._state.note_loaded(options["config"], self.saver.get_delta_channel_history(**options))

    async def aget_delta_channel_history(self, **options: Any) -> Any:
        history = await self.saver.aget_delta_channel_history(**options)
        return await asyncio.to_thread(self._state.note_loaded, options["config"], history)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self.saver.get_next_version(current, channel)

    @property
    def config_specs(self) -> Any:
        return self.saver.config_specs

    def with_allowlist(self, extra_allowlist: Collection[tuple[str, ...]]) -> Self:
        clone = copy.copy(self)
        clone.saver = self.saver.with_allowlist(extra_allowlist)
        clone.serde = clone.saver.serde
        return clone


def _overrides(saver: object, name: str) -> bool:
    return getattr(type(saver), name, None) not in (None, getattr(BaseCheckpointSaver, name, None))


@cache
def _offering(base: type, names: tuple[str, ...]) -> type:
    """Return a subclass that forwards these methods, so it offers just what the inner saver can do."""
    return type(base.__name__, (base,), {"__module__": base.__module__} | {n: _forward(n) for n in names})


def _forward(name: str) -> Callable[..., Any]:
    def note(self: RedactingSaver, result: Any, args: Any, kwargs: Any) -> Any:
        if name.endswith("get_transcript"):
            self._state.note_loaded(kwargs["config"], result)
        elif name.endswith("delete_thread"):
            self._state.forget(str(args[0] if args else kwargs["thread_id"]))
        return result

    def call(self: RedactingSaver, *args: Any, **kwargs: Any) -> Any:
        return note(self, getattr(self.saver, name)(*args, **kwargs), args, kwargs)

    async def acall(self: RedactingSaver, *args: Any, **kwargs: Any) -> Any:
        result = await getattr(self.saver, name)(*args, **kwargs)
        return await asyncio.to_thread(note, self, result, args, kwargs)

    return acall if name.startswith("a") else call
