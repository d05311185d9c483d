"""Recall time and memory as a store grows: python -m benchmarks.scale locomo10.json FOLDER

Stores are built once in FOLDER, and each is measured in a new process. A memory is a LoCoMo turn with a
serial number, and its vector is that turn's, blurred. Queries are LoCoMo's, embedded every time.
"""

import argparse
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import chromadb
import numpy as np
from chromadb.config import Settings

from benchmarks.datasets import read_locomo
from benchmarks.speed import percentiles, race
from langgraph_souvenir import Memory
from langgraph_souvenir.core.records import Owner, Record, digest
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.heads import Head
from langgraph_souvenir.stores.chroma.internals import SYNC_THRESHOLD
from langgraph_souvenir.stores.chroma.table import Row
from langgraph_souvenir.stores.embedding.embedder import unit
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings
from langgraph_souvenir.stores.replica import Replica

SHAPES = ["1x1000", "1x10000", "1x100000", "10000x100"]  # users x memories of each
QUERIES = 200
START = datetime(2023, 1, 1, tzinfo=UTC)


def build(store: Path, users: int, each: int, texts: list[str], vectors: np.ndarray) -> None:
    """Straight into the table, in large batches: a million memories would take hours one by one."""
    stream = (row for user in range(users) for row in rows_of(user, each, texts, vectors))
    if users > 1:  # small users are never searched through Chroma's graph, and a sparse one builds faster
        graph = {
            "space": "cosine",
            "sync_threshold": SYNC_THRESHOLD,
            "ef_construction": 4,
            "max_neighbors": 4,
        }
        with chromadb.PersistentClient(store, Settings(anonymized_telemetry=False)) as client:
            client.create_collection(
                "souvenir-records", configuration={"hnsw": graph}, embedding_function=None
            )
    with Memory(store) as memory:
        while batch := list(islice(stream, 5_000)):
            engine_of(memory).repository.database.table.upsert(batch)
    (store / "built").touch()


def rows_of(user: int, count: int, texts: list[str], vectors: np.ndarray) -> Iterator[Row]:
    random, owner = np.random.default_rng(user), Owner.of(f"user {user}")
    yield Head().next(listed=True).row(owner)
    for n in range(count):
        turn, at = (user * count + n) % len(texts), START + timedelta(minutes=5 * n)
        record = Record(
            id=digest(user, n),
            text=f"{texts[turn]} (note {n})",
            kind="episodic",
            origin="user",
            user_id=owner.name,
            thread_id=str(n // 20),
            position=n,
            **dict.fromkeys(("occurred_at", "said_at", "last_said_at"), at),
        )
        blur = 0.03 * random.standard_normal(vectors.shape[1], np.float32)
        yield rows.record_row(record, unit(vectors[turn] + blur), with_usage=False)


def measure(store: Path, users: int, queries: list[str]) -> str:
    embeddings = LocalEmbeddings()
    with Memory(store) as memory:
        database = engine_of(memory).repository.database
        asks = [(f"user {n * 37 % users}", query) for n, query in enumerate(queries)]

        def recall(ask):
            return memory.recall(ask[1], user_id=ask[0])

        def chroma(ask):
            where = rows.in_tiers(Owner.of(ask[0]), "hot")
            return database.table.collection.query([embeddings.embed_query(ask[1])], where=where, n_results=8)

        began, first = time.perf_counter(), Owner.of(asks[0][0])
        cold = race({"cold": recall}, asks[: len(asks) if users > 1 else 1])["cold"]
        while engine_of(memory).repository.is_warming(first):
            time.sleep(0.05)
        warm_after = time.perf_counter() - began if users == 1 else np.median(cold) / 1000
        warm = race({"warm": recall}, asks)["warm"]
        process = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        theirs = f"{np.median(race({0: chroma}, asks[:20])[0]):,.0f}" if users == 1 else ""
        tracemalloc.start()
        replica = Replica(first, database.table)
        replica.refresh()
        index = tracemalloc.get_traced_memory()[0] / 2**20
    times = f"{percentiles(warm)} | {theirs} | {np.median(cold):,.0f} | {warm_after:.2f}"
    return f"{times} | {index:,.1f} | {process:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--only", choices=["build", "measure"])
    options = parser.parse_args()
    conversations = read_locomo(options.locomo)
    if options.only == "measure":
        queries = [question.text for each in conversations for question in each.questions][::7][:QUERIES]
        for shape in options.shapes:
            print(f"| {shape} | {measure(options.folder / shape, int(shape.split('x')[0]), queries)} |")
        return
    texts = [turn.text for conversation in conversations for turn in conversation.turns]
    if missing := [shape for shape in options.shapes if not (options.folder / shape / "built").exists()]:
        vectors = np.array(LocalEmbeddings().embed_documents(texts), np.float32)
        for shape in missing:
            build(options.folder / shape, *map(int, shape.split("x")), texts, vectors)
    if options.only is None:
        print("| Store | Warm p50 | p95 | Chroma's query | Cold | Warm after, s | Index, MB | Process, MB |")
        for shape in options.shapes:
            paths = [str(options.locomo), str(options.folder)]
            subprocess.run(
                [sys.executable, "-m", __spec__.name, *paths, "--only=measure", "--shapes", shape], check=True
            )


if __name__ == "__main__":
    main()
