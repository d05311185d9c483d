"""An async embedding function, made callable from the store's threads."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

from langchain_core.embeddings import Embeddings

callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)


def is_async(function: object) -> bool:
    return callable(function) and any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


class AwaitedEmbeddings(Embeddings):
    """Runs on the caller's loop when there is one, since the function's HTTP client belongs to it."""

    def __init__(self, function: Callable[[Sequence[str]], Awaitable[list[list[float]]]]) -> None:
        self._function = function

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if loop := callers_loop.get():
            return asyncio.run_coroutine_threadsafe(self.aembed_documents(texts), loop).result()
        with ThreadPoolExecutor(1) as thread:  # this thread may be running a loop, which cannot be re-entered
            return thread.submit(asyncio.run, self.aembed_documents(texts)).result()

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]

    async def aembed_documents(self, texts: list[str]) -> list[list[float]]:
        return await self._function(texts)
