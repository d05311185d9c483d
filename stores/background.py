"""The one thread that works behind a `Memory`: it drains the outbox and writes use counts."""

import logging
import threading
import time

from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.stores.engine import Engine
from langgraph_souvenir.stores.operations.outbox import Extractor, drain

logger = logging.getLogger("langgraph_souvenir")
_TICK = 2.0  # seconds; also how long messages gather before they go to the model together
_SWEEP = 60.0  # how often the outbox is checked for what other workers left behind


class Background:
    def __init__(self, engine: Engine, extractor: Extractor | None) -> None:
        self.extractor = extractor
        self._engine = engine
        self._drain_at = 0.0  # at once, for what an earlier process left
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="souvenir", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """There is something new in the outbox."""
        self._drain_at = 0.0

    def flush(self, *, outbox: bool = True) -> None:
        if outbox:
            drain(self._engine, self.extractor, wait=True, stopping=lambda: False)
        self._engine.usage.flush()

    def stop(self, patience: float | None = None) -> None:
        self._stopping.set()
        self._thread.join(patience)

    def _run(self) -> None:
        while not self._stopping.wait(_TICK):
            try:
                self._engine.usage.flush()
                if self.extractor and time.monotonic() >= self._drain_at:
                    self._drain_at = time.monotonic() + _SWEEP
                    drain(self._engine, self.extractor, wait=False, stopping=self._stopping.is_set)
            except Exception as error:  # noqa: BLE001  The thread must outlive any one failure.
                logger.warning("Background work failed, and will be tried again: %s", cause_of(error))
