"""What readers find in a file, and how they say where."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from langchain_core.messages import BaseMessage


class FileError(ValueError):
    """A file cannot be read. The message gives the place and the cause, and quotes no conversation."""


@dataclass(frozen=True, slots=True)
class Place:
    """Where a value stands in a file, and how that file is to be read."""

    label: str
    redact: Callable[[str], str]
    day_first: bool | None = None

    def at(self, step: str) -> Self:
        return replace(self, label=f"{self.label}, {step}")

    def error(self, cause: str) -> FileError:
        return FileError(f"{self.label}: {cause}")

    def quoted(self, value: object) -> str:
        """A short value, such as a role or a date, as an error may show it."""
        return repr(self.redact(str(value)[:10_000])[:40])


@dataclass(slots=True)
class Conversation:
    """Messages in their order. `group` says whose they are, in a file that tells."""

    messages: list[BaseMessage] = field(default_factory=list)
    thread_id: str | None = None
    at: datetime | None = None
    group: str | None = None
    key: str | None = None  # under which it stands in an object of several: a thread's name, or a person's


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that another memory had extracted already."""

    text: str
    at: datetime | None
    updated_at: datetime | None
    group: str | None


class Fields:
    """A JSON object, whose keys match in any spelling: `created_at`, `createdAt`, `Created At`."""

    def __init__(self, value: object) -> None:
        self.raw: Mapping[str, Any] = value if isinstance(value, Mapping) else {}
        self._values = {_folded(key): item for key, item in self.raw.items()}

    def has(self, *names: str) -> bool:
        return any(_folded(name) in self._values for name in names)

    def get(self, *names: str) -> Any:
        """The first of these that is neither missing, null nor empty text."""
        values = (self._values.get(_folded(name)) for name in names)
        return next((value for value in values if value is not None and value != ""), None)

    def name(self, *names: str) -> str | None:
        """The same for an id or a label, which some programs write as a number."""
        for value in map(self.get, names):
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            if isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
                return str(value).strip()[:512].encode(errors="replace").decode()
        return None

    def inner(self, *names: str) -> "Fields":
        return Fields(self.get(*names))


def tidied(text: str) -> str:
    """The same words give the same text, whichever system saved them."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\xa0", " ")


def _folded(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")
