"""Other memories with one interface, `add` and `search`. All get the same embedder and the same text."""

import math
import os
import sys
from collections import Counter
from pathlib import Path

from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore

from benchmarks.locomo import Found
from langgraph_souvenir.core.text.terms import terms


class LangGraphStore:
    def __init__(self, embeddings: Embeddings, path: Path | None = None):
        """`InMemoryStore`, or with a path `SqliteStore`."""
        index = {"embed": embeddings, "dims": len(embeddings.embed_query("size")), "fields": ["text"]}
        self._store = _sqlite_store(path, index) if path else InMemoryStore(index=index)

    def add(self, user: str, key: str, text: str) -> None:
        self._store.put((user,), key, {"text": text})

    def search(self, user: str, query: str, k: int) -> Found:
        return [
            ((item.key,), item.value["text"]) for item in self._store.search((user,), query=query, limit=k)
        ]


class Mem0:
    """On Chroma, with `infer=False`: it stores the text as it is, and calls no model."""

    def __init__(self, embeddings: Embeddings, folder: Path):
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
        from mem0 import Memory
        from mem0.utils import spacy_models

        # Left alone, it downloads a spaCy model for a keyword search that it does not run on Chroma.
        spacy_models._load_failed_full = spacy_models._load_failed_lemma = True
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "chroma", "config": {"path": str(folder / "chroma")}},
                "embedder": {"provider": "langchain", "config": {"model": embeddings}},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def add(self, user: str, key: str, text: str) -> None:
        self._memory.add(text, user_id=user, metadata={"key": key}, infer=False)

    def search(self, user: str, query: str, k: int) -> Found:
        found = self._memory.search(query, filters={"user_id": user}, top_k=k, threshold=0.0)["results"]
        return [((item["metadata"]["key"],), item["memory"]) for item in found]


class Bm25:
    """Okapi BM25 with the usual constants, over the same stems as Souvenir."""

    def __init__(self):
        self._documents: dict[str, list[tuple[str, str, Counter]]] = {}

    def add(self, user: str, key: str, text: str) -> None:
        self._documents.setdefault(user, []).append((key, text, Counter(terms(text))))

    def search(self, user: str, query: str, k: int) -> Found:
        documents = self._documents[user]
        usual = sum(counts.total() for *_, counts in documents) / len(documents)
        holders = {term: sum(term in counts for *_, counts in documents) for term in terms(query)}
        idf = {term: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for term, n in holders.items()}

        def score(document) -> float:
            counts = document[2]
            saturation = 1.2 * (0.25 + 0.75 * counts.total() / usual)
            return sum(weight * counts[term] / (counts[term] + saturation) for term, weight in idf.items())

        return [((key,), text) for key, text, _ in sorted(documents, key=score, reverse=True)[:k]]


def _sqlite_store(path: Path, index: dict):
    import sqlite3

    from langgraph.store.sqlite import SqliteStore

    if not hasattr(sqlite3.Connection, "enable_load_extension") and sys.platform == "linux":
        import pysqlite3 as sqlite3
    store = SqliteStore(sqlite3.connect(path, check_same_thread=False, isolation_level=None), index=index)
    store.setup()
    return store
