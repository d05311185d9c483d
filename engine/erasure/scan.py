"""Finds the secrets that were stored before the detectors knew them, and takes them out."""

from dataclasses import dataclass
from typing import Any

from langgraph_souvenir.core.records import Event, Owner
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import Rewriter
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.secrets import Cleaning
from langgraph_souvenir.engine.erasure.erase import rewriting
from langgraph_souvenir.stores.chroma_store.maintenance import all_items, redact_again


@dataclass(frozen=True, slots=True)
class Leak:
    """Where secrets are, and of what types. It never holds one."""

    where: str  # a record's id, or an item's namespace and key
    types: tuple[str, ...]


def scan(engine: Engine, owner: Owner, *, fix: bool) -> list[Leak]:
    """List the records that hold a secret. With `fix`, write each again without it, and erase the old one."""
    with engine.repository.read(owner) as stored:
        records = stored.all()
    cleaning = Cleaning(records, engine.redactor)
    if fix and cleaning.records:
        engine.usage.flush()
        with rewriting(engine, owner, Event(engine.now(), "redacted", "scan", "it held a secret")) as plan:
            cleaning = Cleaning(plan.finder.everything(), engine.redactor)
            for record in cleaning.records.values():
                plan.put(record)
    return [Leak(record_id, tuple(sorted(cleaning.types[record_id]))) for record_id in cleaning.records]


def scan_items(engine: Engine, *, fix: bool) -> list[Leak]:
    """List the `ChromaStore` items that hold a secret. With `fix`, redact them."""
    redactor, leaks = engine.redactor, []
    for entry, value in all_items(engine.repository.database, engine.embedder):
        if types := _types_in(redactor, value):
            leaks.append(Leak(redactor.redact("/".join([*entry.namespace, entry.key])), types))
    if fix and leaks:
        redact_again(engine.repository.database, engine.embedder, redactor, dry_run=False)
    return leaks


def _types_in(redactor: Redactor, value: dict[str, Any]) -> tuple[str, ...]:
    types: set[str] = set()

    def look(text: str, *, name: str = "") -> str:
        types.update(found.type for found in redactor.scan(text, name=name))
        return text

    Rewriter(look).visit(value, plain=True)
    return tuple(sorted(types))
