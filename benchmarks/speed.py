"""Recall and write times beside the peers: python -m benchmarks.speed locomo10.json

One process and one embedder. The systems take turns in a shuffled order, and each embeds every query.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.messages import HumanMessage

from benchmarks.datasets import read_locomo
from benchmarks.peers import LangGraphStore, Mem0
from langgraph_souvenir import Memory
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings

USER, K = "user", 8


def race(systems: Mapping[str, Callable[[Any], object]], inputs: Iterable[Any]) -> dict[str, list[float]]:
    """Milliseconds for each system and input."""
    times, order = defaultdict(list), random.Random(0)
    for each in inputs:
        for name in order.sample(list(systems), len(systems)):
            start = time.perf_counter()
            systems[name](each)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: times[name] for name in systems}


def percentiles(times: list[float]) -> str:
    return " | ".join(f"{value:,.2f}" for value in np.percentile(times, [50, 95]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    conversation = max(read_locomo(parser.parse_args().locomo), key=lambda each: len(each.turns))
    embeddings = LocalEmbeddings()
    with tempfile.TemporaryDirectory() as scratch, Memory(Path(scratch) / "souvenir") as memory:
        peers = {
            "mem0": Mem0(embeddings, Path(scratch)),
            "SqliteStore": LangGraphStore(embeddings, Path(scratch) / "store.db"),
            "InMemoryStore": LangGraphStore(embeddings),
        }

        def observe(turn):
            message = HumanMessage(turn.text, id=turn.id, name=turn.speaker)
            memory.observe([message], user_id=USER, thread_id=turn.session, at=turn.at)

        writers = {"Embedding alone": lambda turn: embeddings.embed_query(turn.text), "Souvenir": observe}
        readers = {
            "Embedding alone": embeddings.embed_query,
            "Souvenir": lambda q: memory.recall(q, user_id=USER, k=K),
        }
        for name, peer in peers.items():
            writers[name] = lambda turn, peer=peer: peer.add(USER, turn.id, turn.text)
            readers[name] = lambda query, peer=peer: peer.search(USER, query, K)
        writes = race(writers, conversation.turns)
        reads = race(readers, [question.text for question in conversation.questions] * 3)
        print(f"{len(conversation.turns)} messages; {len(memory.records(user_id=USER))} records in Souvenir.")
    print("| Milliseconds | Recall p50 | Recall p95 | Write p50 | Write p95 |")
    for name in readers:
        print(f"| {name} | {percentiles(reads[name])} | {percentiles(writes[name])} |")


if __name__ == "__main__":
    main()
