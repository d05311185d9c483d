"""OpenTelemetry spans and debug logs. They hold a name, a time and a count: no text, and no user's id."""

import logging
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from opentelemetry import trace

P = ParamSpec("P")
T = TypeVar("T")
logger = logging.getLogger("langgraph_souvenir")
_tracer = trace.get_tracer("langgraph_souvenir")


def traced(operation: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Put a function in a span. It must return a record, a list of them, or their number."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> T:
            untraced = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
            if untraced and not logger.isEnabledFor(logging.DEBUG):
                return function(*args, **kwargs)
            started = time.perf_counter()
            # An exception's message may quote a memory, so only its type is recorded.
            with _tracer.start_as_current_span(
                f"souvenir.{operation}", record_exception=False, set_status_on_exception=False
            ) as span:
                try:
                    result = function(*args, **kwargs)
                except Exception as error:
                    span.set_attribute("error.type", type(error).__name__)
                    span.set_status(trace.StatusCode.ERROR)
                    raise
                count = result if isinstance(result, int) else len(result) if isinstance(result, list) else 1
                span.set_attribute("souvenir.records", count)
            logger.debug("%s: %d records in %.1f ms", operation, count, 1e3 * (time.perf_counter() - started))
            return result

        return run

    return decorate
