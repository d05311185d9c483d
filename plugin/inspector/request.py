"""One request from the page, with its checked arguments, and the JSON form of a record."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS, check_choice, check_scope, check_text
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.catalogue import Catalogue, kind_of
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.inspector.loader import open_catalogue, read

Json = dict[str, Any]
_EXCERPT = 400
_LISTED = (
    *("id", "status", "origin", "category", "speaker", "space", "scope", "level", "pinned", "themes"),
    *("said_at", "last_said_at", "expires_at", "uses"),
)


class OwnerArguments(TypedDict):
    user_id: str | None
    space: str | None


@dataclass(slots=True)
class Request:
    memory: Memory
    arguments: Mapping[str, Any]
    read_only: bool
    progress: float | None = None  # set if the answer rests on only this share of the records

    @property
    def engine(self) -> Engine:
        return engine_of(self.memory)

    @property
    def whose(self) -> OwnerArguments:
        return OwnerArguments(user_id=self.arguments.get("user_id"), space=self.arguments.get("space"))

    @property
    def owner(self) -> Owner:
        return Owner.of(**self.whose)

    @property
    def scope(self) -> str:
        """The scope chosen on the page, or "" for all of them."""
        return check_scope(self.arguments.get("scope") or None) or ""

    def text(self, name: str) -> str:
        return check_text(name, self.arguments.get(name, ""), MAX_MESSAGE_CHARACTERS)

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """Return one of the choices, or "" if none was made."""
        if chosen := self.text(name):
            check_choice(name, chosen, tuple(choices))
        return chosen

    def number(self, name: str, default: int = 0, *, least: int = 0) -> int:
        value = self.arguments.get(name, default)
        if isinstance(value, bool) or not isinstance(value, int) or not least <= value < 2**53:
            raise ValueError(f"{name} must be a whole number of {least} or more.")
        return value

    @contextmanager
    def catalogue(self) -> Iterator[Catalogue]:
        with open_catalogue(self.engine, self.owner) as catalogue:
            self.progress = catalogue.progress
            yield catalogue

    def read(self, ids: Iterable[str]) -> list[Record]:
        return read(self.engine, self.owner, ids)

    def record(self) -> Record:
        """Read the record that the argument `id` names."""
        for record in self.read([self.text("id")[:100] or "none"]):
            return record
        raise LookupError("This memory is not there. It may have been erased.")


def brief(record: Record) -> Json:
    """Return what a list shows of a record."""
    text = record.text if len(record.text) <= _EXCERPT else f"{record.text[:_EXCERPT]}…"
    return {name: getattr(record, name) for name in _LISTED} | {
        "text": text,
        "kind": kind_of(record),
        "sources": len(record.sources),
        "outdated": [[old.start, old.end] for old in record.outdated],
    }
