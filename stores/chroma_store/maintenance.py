"""What the maintenance commands need of a store's items. For re-embedding, see also `layout.text_of`."""

from collections.abc import Iterator
from typing import Any

from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.chroma_store import values
from langgraph_souvenir.stores.chroma_store.items import Items
from langgraph_souvenir.stores.chroma_store.layout import Entry
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder


def all_items(database: Database, embedder: Embedder) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Yield every item with its value, also those that have expired and wait for the sweep."""
    items = Items(database, embedder, None)
    return filter(None, map(items.read, items.under(())))


def redact_again(database: Database, embedder: Embedder, redactor: Redactor, *, dry_run: bool) -> list[Entry]:
    """Return the items in which this redactor finds something. Unless `dry_run`, rewrite them without it."""
    items, found = Items(database, embedder, redactor), []
    for entry, value in all_items(database, embedder):
        if values.redacted(redactor, value) is not value:
            found.append(entry)
            if not dry_run:
                items.rewrite(entry, value)
    return found
