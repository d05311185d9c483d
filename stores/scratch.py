"""Working values that the engine keeps between calls, such as a thread's latest tool runs."""

import threading
from collections.abc import Hashable
from typing import Any

from cachetools import LRUCache

from langgraph_souvenir.core.records import Owner


class ScratchCache:
    """A thread-safe cache within a budget of bytes. Any erasure drops all of that owner's values."""

    def __init__(self, budget: int) -> None:
        self._lock = threading.Lock()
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
