"""Caches that keep within a budget of bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

from langgraph_souvenir.core.records import Owner

V = TypeVar("V")


def sized_cache(budget: int, size: Callable[[V], int]) -> LRUCache[Any, V]:
    """Return a cache that drops the least recently used. A value over the budget displaces all others."""
    return LRUCache(budget, lambda value: min(size(value), budget))


class ScratchCache:
    """Working values that the engine keeps between calls, such as a thread's latest tool runs.

    It is thread-safe. Any erasure drops all of that owner's values.
    """

    def __init__(self, budget: int) -> None:
        self._lock = threading.Lock()
        self.resize(budget)

    def resize(self, budget: int) -> None:
        """Set the budget, and start empty."""
        with self._lock:
            self._values: LRUCache[tuple[Owner, Hashable], tuple[Any, int]] = LRUCache(budget, lambda v: v[1])

    def get(self, owner: Owner, key: Hashable) -> Any:
        with self._lock:
            return self._values.get((owner, key), (None, 0))[0]

    def put(self, owner: Owner, key: Hashable, value: Any, size: int = 1_000) -> None:
        """Keep a value that takes about `size` bytes, unless that is more than the whole budget."""
        with self._lock:
            self._values.pop((owner, key), None)
            if size <= self._values.maxsize:
                self._values[owner, key] = value, size

    def clear(self, owner: Owner) -> None:
        with self._lock:
            for key in [key for key in self._values if key[0] == owner]:
                del self._values[key]
