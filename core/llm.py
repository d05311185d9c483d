"""Calls to a chat model: timed out, retried, counted, and kept out of the graph's stream."""

import contextvars
import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.core.loose_json import JsonReply, read_json

_TIMEOUT = 120.0
_LONGEST_WAIT = 60.0
_BACKOFF = wait_random_exponential(multiplier=2, min=1, max=_LONGEST_WAIT)
_CUT_REASONS = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_TRANSIENT_NAME = re.compile(
    "Timeout|Connect|Transport|RateLimit|Throttl|Overloaded|Unavailable|InternalServer|JSONDecode"
)
_JSON_ONLY = "Reply with one JSON value that follows this JSON Schema, and nothing else:"


class ModelError(SouvenirError):
    """The model gave nothing usable. A provider's own message may echo the prompt, so it is left out."""


class TooLongError(ModelError):
    """The prompt or the reply passed the model's limit: ask about less at a time."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Every request made, retries included, and the tokens that the provider reported."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Model:
    """A LangChain chat model, or its "provider:name". Thread-safe.

    `timeout` is in seconds for each attempt; it defaults to the client's own, else to two minutes.
    """

    def __init__(
        self,
        model: Any,
        *,
        timeout: float | None = None,
        attempts: int = 4,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        chat = _named(model) if isinstance(model, str) else model
        if isinstance(chat, type) or not callable(getattr(chat, "invoke", None)):
            raise TypeError(f'model must be a chat model or "provider:name", not {type(model).__name__}.')
        self._timeout = timeout or _own_timeout(chat) or _TIMEOUT
        self._chat, retries_itself = _single_shot(chat, self._timeout)
        self._retrying = Retrying(
            retry=retry_if_exception(_is_transient),
            stop=stop_after_attempt(1 if retries_itself else attempts),
            wait=_wait,
            sleep=sleep,
            reraise=True,
        )
        self._counting = threading.Lock()
        self.usage = Usage()

    def ask(self, instructions: str, data: str) -> str:
        """Return the reply. Raises `TooLongError` if it was cut, and `ModelError` if it was empty twice."""
        for _ in range(2):
            reply = self._call(instructions, data)
            if _was_cut(reply):
                raise TooLongError("The model's reply was cut short. Raise its max_tokens.")
            if text := _text(reply):
                return text
        raise ModelError("The model's reply was empty, twice.")

    def ask_json(self, instructions: str, data: str, schema: Mapping[str, Any]) -> JsonReply:
        """Return the reply's JSON, unchecked against `schema`. Its `.cut` says that items are missing.

        The schema goes in the prompt. That works with every model, and a cut reply keeps its whole items.
        """
        instructions = f"{instructions}\n\n{_JSON_ONLY}\n{json.dumps(schema, ensure_ascii=False)}"
        for reminder in ("", "\nYour last reply held no JSON. Reply with the JSON alone."):
            reply = self._call(instructions + reminder, data)
            cut = _was_cut(reply)
            if calls := getattr(reply, "tool_calls", None):
                return JsonReply(calls[0]["args"], cut)
            if found := read_json(_text(reply)):
                return JsonReply(found.value, found.cut or cut)
            if cut:
                raise TooLongError("The model's reply was cut short before any JSON. Raise its max_tokens.")
        raise ModelError("The model's reply held no JSON, twice.")

    def _call(self, instructions: str, data: str) -> Any:
        from langchain_core.exceptions import ContextOverflowError

        messages = [("system", _encodable(instructions)), ("human", _encodable(data))]
        try:
            return self._retrying.copy()(self._attempt, messages)
        except Exception as error:  # noqa: BLE001  Each provider has errors of its own.
            status = _status(error)
            cause = type(error).__name__ + (f" (HTTP {status})" if status else "")
            too_long = isinstance(error, ContextOverflowError) or status == 413
        raise (TooLongError if too_long else ModelError)(f"The model call failed with {cause}.")

    def _attempt(self, messages: list[tuple[str, str]]) -> Any:
        """Send one request, from a thread that can be abandoned: not every client has a timeout."""
        outcome: Future[Any] = Future()

        def invoke() -> None:
            try:
                reply = self._chat.invoke(messages, {"tags": ["nostream"], "run_name": "souvenir"})
                tokens = getattr(reply, "usage_metadata", None) or {}
                self._count(0, tokens.get("input_tokens", 0), tokens.get("output_tokens", 0))
                outcome.set_result(reply)
            except Exception as error:  # noqa: BLE001  It is raised again in the caller's thread.
                outcome.set_exception(error)

        self._count(1, 0, 0)
        # An empty context holds no running graph's callbacks.
        threading.Thread(target=contextvars.Context().run, args=(invoke,), daemon=True).start()
        return outcome.result(self._timeout)

    def _count(self, calls: int, read: int, written: int) -> None:
        with self._counting:
            old = self.usage
            self.usage = Usage(old.calls + calls, old.input_tokens + read, old.output_tokens + written)


def _named(name: str) -> Any:
    try:
        from langchain.chat_models import init_chat_model
    except ImportError as error:
        raise ModelError('To name a model, run: pip install "langgraph-souvenir[langchain]"') from error
    try:
        return init_chat_model(name)
    except Exception as error:  # LangChain and the provider say which package or key is missing.
        raise ModelError(f"Cannot set up the model {name!r}: {error}") from error


def _own_timeout(chat: Any) -> float | None:
    values = (getattr(chat, name, None) for name in ("request_timeout", "default_request_timeout", "timeout"))
    return next((value for value in values if isinstance(value, int | float) and value > 0), None)


def _single_shot(chat: Any, timeout: float) -> tuple[Any, bool]:
    """Copy the model with its client's retries off. Also return whether it still retries by itself."""
    if hasattr(chat, "bound"):  # from .bind(), .with_config() or .with_retry()
        inner, retries = _single_shot(chat.bound, timeout)
        return chat.model_copy(update={"bound": inner}), retries or hasattr(chat, "max_attempt_number")
    if hasattr(chat, "fallbacks"):
        copies, retrying = zip(*(_single_shot(each, timeout) for each in chat.runnables), strict=True)
        return chat.model_copy(update={"runnable": copies[0], "fallbacks": copies[1:]}), any(retrying)
    if hasattr(getattr(chat, "root_client", None), "with_options"):  # OpenAI, Azure and their kin
        root = chat.root_client.with_options(max_retries=0, timeout=timeout)
        return chat.model_copy(update={"root_client": root, "client": root.chat.completions}), False
    if hasattr(getattr(chat, "_client", None), "with_options"):  # Anthropic
        client = chat._client.with_options(max_retries=0, timeout=timeout)
        return chat.model_copy(update={"_client": client}), False
    return chat, bool(getattr(chat, "max_retries", 0))


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    codes = [getattr(each, "status_code", None) for each in (error, response)]
    if isinstance(response, dict):  # botocore
        codes.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    return next((code for code in codes if isinstance(code, int) and code), None)


def _is_transient(error: BaseException) -> bool:
    if getattr(error, "code", None) == "insufficient_quota" or _retry_after(error) > _LONGEST_WAIT:
        return False
    if (status := _status(error) or 0) >= 400:
        return status in (408, 409, 429) or status >= 500
    named = any(_TRANSIENT_NAME.search(kind.__name__) for kind in type(error).__mro__)
    return named or bool(getattr(error, "is_retryable", False))


def _retry_after(error: BaseException | None) -> float:
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return float(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0


def _wait(state: RetryCallState) -> float:
    asked = _retry_after(state.outcome.exception() if state.outcome else None)
    return asked if asked > 0 else _BACKOFF(state)


def _text(reply: Any) -> str:
    return _THINKING.sub("", str(getattr(reply, "text", reply))).strip()


def _was_cut(reply: Any) -> bool:
    details = getattr(reply, "response_metadata", {})
    reasons = [details.get(key) for key in ("finish_reason", "stop_reason", "stopReason", "done_reason")]
    return details.get("status") == "incomplete" or any(str(why).lower() in _CUT_REASONS for why in reasons)


def _encodable(text: str) -> str:
    """Replace lone surrogates, which would fail the whole request in the client."""
    return text.encode(errors="replace").decode()
