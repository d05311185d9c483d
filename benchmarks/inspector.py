"""The inspector's answers on a large memory: python -m benchmarks.inspector [--records N] [--store DIR]

One user, generated records, and an embedder that is nearly free. Times are of whole HTTP requests.
"""

import argparse
import random
import statistics
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory
from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.records import Link, Owner, Record, citing, digest
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.inspector import serve_inspector

USER = "ann"
_VOCABULARY = [a + b + c for a in "bdfgklmnprst" for b in ("al", "or", "in", "um") for c in "aeiouy"]


def generated(count: int) -> list[Record]:
    """In each ten: eight archived episodes, their summary, and a linked fact."""
    chance, records = random.Random(0), []
    for n in range(count):
        at, first = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * n), n - n % 10
        fields = {"kind": "episodic", "status": "archived", "parent": digest(first + 8)}
        if n % 10 == 8:
            fields = {"kind": "semantic", "level": 1, "links": citing(map(digest, range(first, n)))}
        elif n % 10 == 9:
            related = Link("related", digest(10 * chance.randrange(count // 10) + 9))
            fields = {"kind": "semantic", "links": (*citing([digest(first)]), related)}
        words = chance.choices(_VOCABULARY, k=20)
        times = dict.fromkeys(("occurred_at", "said_at", "last_said_at"), at)
        common = {"origin": "user", "user_id": USER, "themes": (words[0],), "position": n}
        records.append(Record(id=digest(n), text=" ".join(words), **common, **times, **fields))
    return records


def fill(memory: Memory, count: int) -> None:
    engine = engine_of(memory)
    for batch in batches(generated(count), 2_000):
        vectors = engine.embedder.documents([record.text for record in batch])
        with engine.repository.write(Owner.of(USER)) as transaction:
            for record, vector in zip(batch, vectors, strict=True):
                transaction.add(record, vector)


def milliseconds(act, *arguments) -> float:
    start = time.perf_counter()
    act(*arguments)
    return 1000 * (time.perf_counter() - start)


def measure(memory: Memory, http: httpx.Client) -> None:
    def ask(name, arguments):
        return http.post(name, json={"user_id": USER, **arguments}).raise_for_status().json()

    def read_the_rest():
        while "progress" in ask("progress", {}):
            time.sleep(0.03)  # as the page does

    def recall():
        return milliseconds(lambda: memory.recall("bala dore finu", user_id=USER, track=False))

    start = time.perf_counter()
    print(f"First page, from the newest records: {milliseconds(ask, 'records', {}) / 1000:.1f} s")
    reading, beside, pages = threading.Thread(target=read_the_rest), [], []
    reading.start()
    while reading.is_alive():
        pages.append(milliseconds(ask, "records", {}))
        if engine_of(memory).repository.database.replica(Owner.of(USER)).loaded:
            beside.append(recall())
        time.sleep(1)
    print(f"All {ask('records', {})['total']:,} records read: {time.perf_counter() - start:.1f} s")
    alone = [recall() for _ in range(50)]
    for label, times in (("A page meanwhile", pages), ("Recall meanwhile", beside), ("Recall alone", alone)):
        if times:
            print(f"{label}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
    requests = [
        *((name, {}) for name in ("records", "themes", "graph", "tree", "timeline", "forgetting", "reviews")),
        ("records", {"query": "bala dore"}),
        ("record", {"id": digest(9)}),
        ("explain", {"message": "bala dore finu"}),
        ("dashboard", {}),
    ]
    print("| Request, each after a new message | Median ms | Worst ms |")
    for name, arguments in requests:
        times = []
        for _ in range(7):
            memory.observe([{"role": "user", "content": f"Look at row {time.time_ns()}."}], user_id=USER)
            times.append(milliseconds(ask, name, arguments))
        print(f"| {name} {' '.join(arguments)} | {statistics.median(times):.0f} | {max(times):.0f} |")
    newest = ask("records", {})["records"][0]["id"]
    start = time.perf_counter()
    token = ask("preview", {"id": newest})["token"]
    print(f"Previewing an erasure: {time.perf_counter() - start:.1f} s")
    print(f"Erasing one: {milliseconds(ask, 'erase', {'id': newest, 'expect': token}) / 1000:.1f} s")
    print(f"The page after it: {milliseconds(ask, 'records', {}):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="A folder to fill once and use again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with Memory(options.store or scratch, embeddings=WordEmbeddings()) as memory:
            if not memory.users():
                fill(memory, options.records)
        with (
            Memory(options.store or scratch, embeddings=WordEmbeddings()) as memory,
            serve_inspector(memory) as inspector,
            httpx.Client(base_url=f"{inspector.url}api/", trust_env=False, timeout=300) as http,
        ):
            measure(memory, http)


if __name__ == "__main__":
    main()
