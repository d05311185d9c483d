"""A lock that is granted in the order in which it was asked for."""

import threading
from collections import deque


class FairLock:
    """Re-entrant. With `threading.RLock`, a loop that lets go and asks again can starve the other threads."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[int] = deque()  # threads; the first one holds the lock
        self._depth = 0

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._changed:
            if me not in self._queue:
                self._queue.append(me)
            try:
                self._changed.wait_for(lambda: self._queue[0] == me)
            except BaseException:  # Ctrl-C
                self._queue.remove(me)
                self._changed.notify_all()
                raise
            self._depth += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._depth -= 1
            if not self._depth:
                self._queue.popleft()
                self._changed.notify_all()
