"""Redacts the text inside messages and other nested values. Nothing is ever changed in place."""

import copy
import dataclasses
import operator
import re
from collections import deque
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from typing import Any, TypeVar, cast

from pydantic import BaseModel, SecretStr

from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.redaction.detectors.findings import PLACEHOLDER, placeholder
from langgraph_souvenir.core.redaction.passthrough import is_inline_media, is_opaque, untouchable_keys
from langgraph_souvenir.core.redaction.redactor import Redactor

MAX_DEPTH = 100

T = TypeVar("T")

_ARGUMENTS = ("args", "arguments", "input")
_MAY_NAME_A_SECRET_NUMBER = re.compile(r"pass|pwd|pin|code|cv[vc]|card|carte|ssn|nir|secret", re.IGNORECASE)


def redact_value(redactor: Redactor, value: T, *, exempt_tools: Collection[str] = ()) -> T:
    """Return a redacted copy of the value, or the value itself if it holds nothing to redact.

    The calls and results of `exempt_tools` are left as they are.
    """
    return cast(T, Rewriter(redactor.redact, exempt_tools).visit(value))


def has_placeholder(value: object) -> bool:
    return any(map(PLACEHOLDER.search, texts_in(value)))


def texts_in(value: object) -> list[str]:
    """Return every text in a value that redaction would read."""
    texts = []

    def collect(text: str, *, name: str = "") -> str:
        texts.append(text)
        return text

    Rewriter(collect).visit(value)
    return texts


class Rewriter:
    """Applies `rewrite(text, name=...)` to each text in a value, and copies only what changes."""

    def __init__(self, rewrite: Callable[..., str], exempt_tools: Collection[str] = ()) -> None:
        self._rewrite = rewrite
        self._exempt_tools = frozenset(exempt_tools)

    def visit(self, value: Any, name: str = "", depth: int = 0, plain: bool = False) -> Any:
        """Return the rewritten value.

        `name` is that of the nearest field. In `plain` data, such as a tool's arguments, no key is taken for
        a provider's id or signature.
        """
        if isinstance(value, str):
            return self._text(value, name)
        if value is None or isinstance(value, bool | float):
            return value
        if isinstance(value, int):
            return self._number(value, name)
        if depth > MAX_DEPTH:
            raise RedactionError(f"A value is nested over {MAX_DEPTH} levels deep, or contains itself.")
        if isinstance(value, dict | Mapping):
            return self._mapping(value, depth + 1, plain)
        if isinstance(value, list | tuple | set | frozenset | deque):
            return self._collection(value, name, depth + 1, plain)
        return self._object(value, name, depth + 1, plain)

    def _text(self, text: str, name: str) -> str:
        if not text or isinstance(text, Enum) or is_inline_media(text):
            return text
        rewritten = self._rewrite(text, name=name)
        return text if rewritten == text else rewritten

    def _number(self, number: int, name: str) -> int | str:
        if not 100 <= number < 10**20 or not _MAY_NAME_A_SECRET_NUMBER.search(name):
            return number
        rewritten = self._rewrite(str(number), name=name)
        return number if rewritten == str(number) else rewritten

    def _mapping(self, mapping: Mapping[Any, Any], depth: int, plain: bool) -> Mapping[Any, Any]:
        if not plain and self._exempt_tools and self._is_exempt(mapping):
            return mapping
        untouchable = () if plain else untouchable_keys(mapping)
        result: dict[Any, Any] = {}
        changed = False
        for key, value in list(mapping.items()):  # A saver reads while nodes may write.
            new_key, new_value = key, value
            if key not in untouchable or not is_opaque(key, value):
                name = _field_name(mapping, key)
                new_value = self.visit(value, name, depth, plain or (key in _ARGUMENTS and "name" in mapping))
                if isinstance(key, str) and len(key) > 10:
                    new_key = self._text(key, "")
                if new_key is not key and (new_key in result or new_key in mapping):
                    new_key = f"{new_key} ({len(result)})"  # Two secrets must not become one key.
            changed = changed or new_key is not key or new_value is not value
            result[new_key] = new_value
        return result if changed else mapping

    def _is_exempt(self, mapping: Mapping[Any, Any]) -> bool:
        name = mapping.get("name")
        is_call_or_result = any(key in mapping for key in (*_ARGUMENTS, "tool_call_id"))
        return isinstance(name, str) and name in self._exempt_tools and is_call_or_result

    def _collection(self, items: Any, name: str, depth: int, plain: bool) -> Any:
        old = list(items)
        names = getattr(items, "_fields", None) or _item_names(old, name, isinstance(items, tuple))
        new = [self.visit(item, field, depth, plain) for item, field in zip(old, names, strict=True)]
        if all(map(operator.is_, new, old)):
            return items
        if isinstance(items, deque):
            return deque(new, items.maxlen)
        return items._make(new) if hasattr(items, "_make") else type(items)(new)

    def _object(self, value: Any, name: str, depth: int, plain: bool) -> Any:
        if isinstance(value, BaseModel):
            fields = {key: item for key, item in value.__dict__.items() if item}
            changes = self._changes(fields | (value.model_extra or {}), depth, plain)
            return value.model_copy(update=changes) if changes else value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
            return self._with_fields(value, fields, depth, plain)
        if isinstance(value, SecretStr):  # Checkpointers write it out in the clear.
            hidden = placeholder("SECRET")
            return value if value.get_secret_value() in ("", hidden) else SecretStr(hidden)
        if isinstance(value, BaseException):  # Checkpointers keep an error as its repr.
            described = repr(value)
            rewritten = self._text(described, "")
            return value if rewritten is described else rewritten
        if isinstance(value, bytes | bytearray):
            try:
                text = value.decode()
            except UnicodeDecodeError:
                return value
            rewritten = self._text(text, name)
            return value if rewritten is text else type(value)(rewritten.encode())
        return value

    def _with_fields(self, value: T, fields: dict[str, Any], depth: int, plain: bool) -> T:
        changes = self._changes(fields, depth, plain)
        if not changes:
            return value
        clone = copy.copy(value)
        for field, item in changes.items():
            object.__setattr__(clone, field, item)  # The class may be frozen.
        return clone

    def _changes(self, fields: dict[str, Any], depth: int, plain: bool) -> dict[str, Any]:
        new = self._mapping(fields, depth, plain)
        if new is fields:
            return {}
        return {key: item for key, item in zip(fields, new.values(), strict=True) if item is not fields[key]}


def _field_name(mapping: Mapping[Any, Any], key: object) -> str:
    if key == "value":  # As in {"name": "DB_PASSWORD", "value": ...}.
        key = mapping.get("name") or mapping.get("key") or key
    return key if isinstance(key, str) else ""


def _item_names(items: list[Any], name: str, is_tuple: bool) -> list[str]:
    """Name each item: after its field, its header in a pair, or the option before it in a command."""
    if is_tuple and len(items) == 2 and isinstance(items[0], str):
        return [name, items[0] if len(items[0]) <= 64 else name]
    names = [name]
    for item in items:
        names.append(item if isinstance(item, str) and item.startswith("--") and "=" not in item else name)
    return names[:-1]
