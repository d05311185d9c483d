"""Runs blocking work for async callers, so that those who wait for one owner keep nobody else waiting."""

import asyncio
import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

P = ParamSpec("P")
T = TypeVar("T")
_THREADS = 256  # started only as they are needed
_THREADS_PER_KEY = 4

_queues: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()


async def offload(key: Hashable, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function in a thread, like `asyncio.to_thread`, but not in the event loop's own few threads.

    Args:
        key: Names what the call may wait for, such as ("write", user_id). A few calls with one key run at
            a time, and the others wait without a thread. None for a call that waits for nobody.
    """
    loop = asyncio.get_running_loop()
    call = partial(copy_context().run, function, *args, **kwargs)
    if key is None:
        return await loop.run_in_executor(_pool(os.getpid()), call)
    queue = _queues.setdefault((loop, key), asyncio.Semaphore(_THREADS_PER_KEY))
    await queue.acquire()
    running = loop.run_in_executor(_pool(os.getpid()), call)
    running.add_done_callback(lambda _: queue.release())
    return await asyncio.shield(running)  # a cancelled call keeps its place until its thread is free


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's pool. Threads do not survive a fork."""
    return ThreadPoolExecutor(_THREADS, thread_name_prefix="souvenir-async")
