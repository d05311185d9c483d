"""HTTP to a Chroma server: a timeout, retries, and a breaker that spares turns the wait for a dead one."""

import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
from tenacity import (
    Retrying,
    retry_if_exception,
    retry_if_result,
    stop_after_attempt,
    stop_after_delay,
    wait_random_exponential,
)

from langgraph_souvenir.core.errors import StoreError

logger = logging.getLogger("langgraph_souvenir")
_ATTEMPTS = 3
_QUICK = 0.2  # seconds; a failure that takes no longer is cheap enough to risk on a turn
_PROBE_EVERY = 0.25
_PASSING = {408, 500, 502, 503, 504}
_BUSY = 429
_AT_ONCE = 8  # reads, and as many writes; Chroma Cloud allows 10 of each on a collection
_WRITES = ("/add", "/update", "/upsert", "/delete")
_ADVICE = {
    400: "Check that the tenant and the database exist.",
    401: "Check the credentials.",
    403: "Check the credentials.",
    404: "Check the URL, the tenant and the database. After a restore or a re-embedding, open it again.",
    _BUSY: "It has more requests than it allows.",
}


class _OutageError(Exception):
    def __init__(self, cause: str, *, retry: bool = True, whole: bool = True) -> None:
        super().__init__(cause)
        self.retry = retry
        self.whole = whole  # False if the server may well answer other requests


class Session:
    """Stands in for the `httpx.Client` in Chroma's client. Every request of ours is safe to repeat.

    Errors quote nothing that was sent or answered: that may hold credentials or a memory.
    """

    def __init__(
        self,
        http: httpx.Client,
        *,
        name: str,
        timeout: float,
        base: Callable[[], str | None],
        probe: str,
        revive: Callable[[], None] | None = None,
    ) -> None:
        self.headers = http.headers
        self._http, self._name, self._timeout = http, name, timeout
        self._base, self._probe, self._revive = base, probe, revive
        self._outage: str | None = None
        self._fails_slowly = False
        self._guard = threading.Lock()
        self._closed = threading.Event()
        self._reads, self._writes = threading.Semaphore(_AT_ONCE), threading.Semaphore(_AT_ONCE)
        self._prober: threading.Thread | None = None

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Send a request, waiting for a free place, and for up to the timeout while the server is busy."""
        retrying = Retrying(
            retry=retry_if_result(lambda response: response.status_code == _BUSY),
            stop=stop_after_delay(self._timeout),
            wait=wait_random_exponential(0.05, max=1),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        with self._writes if path.endswith(_WRITES) else self._reads:
            response = retrying(self._send_with_retries, method, path, **options)
        if not response.is_success:
            advice = _ADVICE.get(response.status_code, "")
            raise StoreError(
                f"The store at {self._name} refused a request: {_status(response)}. {advice}".strip()
            )
        return response

    def close(self) -> None:
        self._closed.set()

    def _send_with_retries(self, method: str, path: str, **options: Any) -> httpx.Response:
        if (outage := self._outage) and self._fails_slowly:
            raise self._unavailable(outage)
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, _OutageError) and error.retry),
            stop=stop_after_attempt(1 if outage else _ATTEMPTS),
            wait=wait_random_exponential(0.1, min=0.03),
            reraise=True,
        )
        try:
            return retrying(self._send, method, path, **options)
        except _OutageError as error:
            cause = str(error)
            if error.whole or self._fails_slowly:
                self._trip(cause)
        raise self._unavailable(cause)

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        started = time.monotonic()
        try:
            response = self._exchange(method, path, **options)
        except _OutageError as error:
            self._fails_slowly = not error.retry or time.monotonic() - started > _QUICK
            error.retry = not self._fails_slowly
            raise
        if self._outage:
            self._outage = None
            logger.info("The store at %s answers again.", self._name)
        return response

    def _exchange(self, method: str, path: str, **options: Any) -> httpx.Response:
        if not (base := self._base()):
            raise _OutageError("its server has stopped; run `souvenir serve` again")
        try:
            response = self._http.request(method, base + path, timeout=self._timeout, **options)
        except httpx.TimeoutException:
            raise _OutageError(f"no answer in {self._timeout:g} s", retry=False) from None
        except httpx.RequestError as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted; see verify=" if untrusted else type(error).__name__
            raise _OutageError(cause) from None
        if response.status_code in _PASSING:
            raise _OutageError(_status(response), whole=response.status_code != 500)
        return response

    def _trip(self, cause: str) -> None:
        with self._guard:
            if not self._outage:
                logger.warning("%s", self._unavailable(cause))
            self._outage = cause
            if not self._prober:
                with suppress(RuntimeError):  # no thread starts while the interpreter exits
                    prober = threading.Thread(target=self._watch, name="souvenir-probe", daemon=True)
                    prober.start()
                    self._prober = prober

    def _watch(self) -> None:
        while not self._closed.wait(_PROBE_EVERY):
            with self._guard:
                if not self._outage:
                    self._prober = None
                    return
            with suppress(
                _OutageError, StoreError, OSError, RuntimeError
            ):  # httpx raises the last once closed
                if self._revive:
                    self._revive()
                self._send("get", self._probe)

    def _unavailable(self, cause: str) -> StoreError:
        return StoreError(f"The store at {self._name} is unavailable ({cause}).")


def _status(response: httpx.Response) -> str:
    kind = re.search(r'"error": ?"([A-Za-z]{1,40}Error)"', response.text[:200])
    notes = [kind[1]] if kind else []
    notes += [f"its {word}" for word in ("disk is full", "quota") if word in response.text.lower()]
    return ", ".join([f"HTTP {response.status_code}", *notes])
