"""What every reader shares: the things that it finds, its place in a file, and the running counts."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

# An import is checked whole before it is stored, so what it keeps must fit in memory.
MAX_ITEMS = 1_000_000
MAX_TEXT_BYTES = 512 * 2**20
MAX_EMPTY_ENTRIES = 100_000


class FileError(ValueError):
    """A file cannot be read. The message gives the place and the cause, and quotes no conversation."""


class TooLarge(FileError):
    """A file is over a limit. Unlike a bad line, this is never skipped."""


@dataclass(slots=True)
class Tally:
    """The counts of one import, over all its files."""

    skipped: Counter[str] = field(default_factory=Counter)  # by what they are, in the plural
    warnings: list[str] = field(default_factory=list)
    items: int = 0
    text_bytes: int = 0
    empty_entries: int = 0  # since the last item that was kept


@dataclass(slots=True)
class Place:
    """Where a value stands in a file, and how that file is to be read."""

    label: str
    redact: Callable[[str], str]
    day_first: bool | None = None
    tally: Tally = field(default_factory=Tally)

    def at(self, step: str) -> "Place":
        return Place(f"{self.label}, {step}", self.redact, self.day_first, self.tally)

    def error(self, cause: str) -> FileError:
        return FileError(f"{self.label}: {cause}")

    def too_large(self, cause: str) -> TooLarge:
        return TooLarge(f"{self.label}: {cause}")

    def quoted(self, value: object) -> str:
        """Return a short value, such as a role or a date, as an error may show it."""
        return repr(self.redact(str(value)[:10_000])[:40])

    def skip(self, what: str, count: int = 1) -> None:
        """Count something that is left out, for the import's report."""
        if count:
            self.tally.skipped[what] += count

    def keep(self, text: str) -> None:
        """Count a message, fact or record against the limits of one import."""
        tally = self.tally
        tally.items += 1
        tally.text_bytes += sys.getsizeof(text)
        tally.empty_entries = 0
        if tally.items > MAX_ITEMS or tally.text_bytes > MAX_TEXT_BYTES:
            raise self.too_large(
                f"one import holds up to {MAX_ITEMS:,} messages and {MAX_TEXT_BYTES >> 20} MiB of text. "
                "Import it in parts."
            )

    def visit(self) -> None:
        """Count an entry, and give up on a file that goes on and on without a message."""
        self.tally.empty_entries += 1
        if self.tally.empty_entries > MAX_EMPTY_ENTRIES:
            raise self.too_large(f"{MAX_EMPTY_ENTRIES:,} entries in a row hold no message. Is this a log?")


@dataclass(slots=True)
class Message:
    """A message, in a fraction of the memory that LangChain's takes."""

    role: Literal["user", "agent", "tool"]
    text: str
    id: str | None = None
    name: str | None = None
    at: datetime | None = None
    calls: tuple[ToolCall, ...] = ()  # of an agent
    call_id: str = ""  # of a tool's result
    failed: bool = False
    source: str | None = None  # LangChain's `lc_source`

    def to_langchain(self) -> BaseMessage:
        extra = {key: value for key, value in (("at", self.at), ("lc_source", self.source)) if value}
        common: dict[str, Any] = {"id": self.id, "name": self.name, "additional_kwargs": extra}
        if self.role == "tool":
            status = "error" if self.failed else "success"
            return ToolMessage(self.text, tool_call_id=self.call_id, status=status, **common)
        if self.role == "agent":
            return AIMessage(self.text, tool_calls=list(self.calls), **common)
        return HumanMessage(self.text, **common)


@dataclass(slots=True)
class ChatLog:
    """Messages in their order."""

    messages: list[Message] = field(default_factory=list)
    thread_id: str | None = None
    at: datetime | None = None
    group: str | None = None  # whose they are, in a file that tells
    key: str | None = None  # its key in an object of several: a thread's name, or a person's
    scope: str | None = None


@dataclass(slots=True)
class Fact:
    """Something that another memory had extracted already, or a field of a profile in Markdown."""

    text: str
    at: datetime | None = None
    updated_at: datetime | None = None
    group: str | None = None
    scope: str | None = None
    expires_at: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    note_id: str | None = None  # of a field: the id of the message that holds it
    sentence: str | None = None  # of a field about the user: "My name is Ines." for "Name: Ines"


@dataclass(frozen=True, slots=True)
class Page:
    """What one page of a paged listing says about the whole."""

    size: int
    total: int | None
    has_next: bool


Found = Iterator[ChatLog | Fact | Page]
Values = Iterator[tuple[Any, Place]]


class Fields:
    """A JSON object, whose keys match in any spelling: `created_at`, `createdAt`, `Created At`."""

    __slots__ = ("_values", "raw")

    def __init__(self, value: object) -> None:
        self.raw: Mapping[str, Any] = value if isinstance(value, dict) else {}
        self._values = {_folded(key): item for key, item in self.raw.items()}

    def has(self, *names: str) -> bool:
        return not self._values.keys().isdisjoint(map(_folded, names))

    def get(self, *names: str) -> Any:
        """Return the first of these that is neither missing, null nor empty text."""
        for value in map(self._values.get, map(_folded, names)):
            if value is not None and value != "":
                return value
        return None

    def name(self, *names: str) -> str | None:
        """Return the first of these that is an id or a label, which some programs write as a number."""
        for value in map(self._values.get, map(_folded, names)):
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            if isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
                return str(value).strip()[:512].encode(errors="replace").decode()
        return None

    def inner(self, *names: str) -> "Fields":
        return Fields(self.get(*names))

    def items(self, *names: str) -> list[Any]:
        """Return the list under one of these names, or an empty one."""
        value = self.get(*names)
        return value if isinstance(value, list) else []


def tidied(text: str) -> str:
    """Normalise accents, line endings and spaces, so that the same words give the same text."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\xa0", " ")


@lru_cache(maxsize=1024)
def _folded(key: str) -> str:
    return "".join(key.lower().replace("_", "").replace("-", "").split())
