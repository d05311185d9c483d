"""The one thread that works behind a `Memory`: it drains the outbox and writes use counts."""

import logging
import threading
import time
from contextlib import suppress

from langgraph_souvenir.core.errors import StoreError, cause_of
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write.extraction_batch import Extractor
from langgraph_souvenir.engine.write.outbox import drain

logger = logging.getLogger("langgraph_souvenir")
_TICK = 2.0  # seconds; also how long messages gather before they go to the model together
_SWEEP = 60.0  # how often to look for what other workers left undone


class Background:
    def __init__(self, engine: Engine, extractor: Extractor | None) -> None:
        self.extractor = extractor
        self._engine = engine
        self._drain_at = 0.0  # at once, for what an earlier process left
        self._sweep_at = time.monotonic() + _SWEEP
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="souvenir", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Note that there is something new in the outbox."""
        self._drain_at = 0.0

    def flush(self, *, outbox: bool = True) -> None:
        if outbox:
            drain(self._engine, self.extractor, wait=True, stopping=lambda: False)
        self._engine.usage.flush()

    def stop(self, timeout: float | None = None) -> None:
        self._stopping.set()
        self._thread.join(timeout)

    def _run(self) -> None:
        with suppress(StoreError):  # each sweep looks again
            self._engine.vectors.find()
        failures = 0
        while not self._stopping.wait(min(_TICK * 2**failures, _SWEEP / 2)):
            try:
                self._work()
                failures = 0
            except Exception as error:  # noqa: BLE001  The thread must outlive any one failure.
                logger.warning("Background work failed, and will be tried again: %s", cause_of(error))
                failures = min(failures + 1, 10)
                self.wake()

    def _work(self) -> None:
        now = time.monotonic()
        self._engine.usage.flush(wait=False)
        self._engine.repository.remove_late_writes()
        if now >= self._sweep_at:
            self._engine.repository.sweep()
            self._engine.vectors.find()
            self._sweep_at = now + _SWEEP
        if self.extractor and now >= self._drain_at:
            self._drain_at = now + _SWEEP
            drain(self._engine, self.extractor, wait=False, stopping=self._stopping.is_set)
