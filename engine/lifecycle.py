"""Starts, flushes and closes the background work of a `Memory`, in the order that loses nothing."""

import atexit
import logging
import os

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.engine.background import Background
from langgraph_souvenir.engine.backlog import Backlog
from langgraph_souvenir.engine.common.engine import Engine

logger = logging.getLogger("langgraph_souvenir")
_EXIT_TIMEOUT = 2.0  # seconds to wait for each thread when the interpreter exits


class Lifecycle:
    """Closes an engine once: when asked, or else when the process that opened it exits.

    Args:
        backlog_timeout: How many seconds to wait for the backlog while it stores no turn.
    """

    def __init__(
        self, engine: Engine, backlog: Backlog, background: Background, backlog_timeout: float
    ) -> None:
        self._engine, self._backlog, self._background = engine, backlog, background
        self._backlog_timeout = backlog_timeout
        self._process: int | None = os.getpid()  # None once closed
        atexit.register(self._close_at_exit)
        backlog.retry()

    def flush(self) -> int:
        """Wait for the backlog, then for the work that follows from it. Return how many turns still wait."""
        if waiting := self._backlog.flush(self._backlog_timeout):
            logger.warning("%d turns are not stored yet, and will be tried again.", waiting)
        else:
            self._engine.vectors.find()
            self._engine.vectors.finish()
            self._background.flush()
        return waiting

    def close(self) -> None:
        """Finish all background work, and close the store."""
        self._close(outbox=self._background.extractor is not None, timeout=None)

    def _close_at_exit(self) -> None:
        """Close the store, but leave the outbox for the next start: a model may take minutes to answer."""
        try:
            self._close(outbox=False, timeout=_EXIT_TIMEOUT)
        except StoreError as error:
            logger.warning("The store was not closed cleanly: %s", error)

    def _close(self, *, outbox: bool, timeout: float | None) -> None:
        process, self._process = self._process, None
        if process != os.getpid():  # already closed, or this is a forked child
            return
        atexit.unregister(self._close_at_exit)
        try:
            self._backlog.close(self._backlog_timeout)
            self._background.stop(timeout)
            self._engine.vectors.close(timeout)
            self._background.flush(outbox=outbox)
        except StoreError as error:
            logger.warning(
                "The latest use counts are lost, and extraction waits for the next start: %s", error
            )
        finally:
            self._engine.repository.close()
