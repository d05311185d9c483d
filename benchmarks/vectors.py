"""An embedder that computes each vector once, for benchmarks that do not measure time."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings

from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector


class CachedEmbeddings(Embeddings):
    """Wraps the embedder that `Memory(embeddings=name)` uses. With a folder, vectors outlast the run."""

    def __init__(self, name: str | None = None, folder: Path | None = None):
        self._embedder = Embedder(name)
        self.model = self._embedder.name
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        path = folder / "vectors.sqlite" if folder else ":memory:"
        self._lock = threading.Lock()
        self._table = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._table.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
        )

    def embed_query(self, text: str) -> list[float]:
        return self._vector(f"query {text}", lambda: self._embedder.query(text))

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self._vector(f"document {t}", lambda t=t: self._embedder.documents([t])[0]) for t in texts]

    def _vector(self, key: str, compute: Callable[[], Vector]) -> list[float]:
        key = f"{self.model} {key}"
        with self._lock:
            stored = self._table.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
            if stored is None:
                stored = (compute().tobytes(),)
                self._table.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key, *stored))
        return np.frombuffer(stored[0], np.float32).tolist()
