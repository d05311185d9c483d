"""One user's turns while another's records are imported, compacted and erased.

python -m benchmarks.neighbours [--records 20000] [--served]

Both users share one `Memory` with the default embedder. A turn is a recall and an `observe` of two
messages, and one starts 50 ms after the last has ended.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from langgraph_souvenir import Memory, compaction_graph, import_file
from langgraph_souvenir.stores.maintenance import ensure_served

_THINGS = ("harbour", "invoice", "garden", "violin", "ladder", "permit", "engine", "carpet", "kettle")
_START = datetime(2023, 1, 1, tzinfo=UTC)
_numbers = count()


def write_log(path: Path, records: int) -> None:
    chance = random.Random(0)
    with path.open("w") as log:
        for n in range(records):
            message = {
                "role": "assistant" if n % 2 else "user",
                "content": "The {} and the {} came with order {}.".format(*chance.sample(_THINGS, 2), n),
                "timestamp": (_START + timedelta(minutes=5 * n)).isoformat(),
                "thread_id": str(n // 20),
            }
            print(json.dumps(message), file=log)


def turn(memory: Memory) -> float:
    question = f"Has parcel P-{next(_numbers)} reached the depot?"
    began = time.perf_counter()
    memory.recall(question, user_id="neighbour")
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": "It is on its way."}]
    memory.observe(messages, user_id="neighbour", thread_id="parcels")
    return time.perf_counter() - began


def turns_during(memory: Memory, name: str, job: Callable[[], object]) -> None:
    began, times = time.perf_counter(), []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(job)
        while not times or not running.done():
            times.append(1000 * turn(memory))
            time.sleep(0.05)
        running.result()
    took = time.perf_counter() - began
    median, slowest = statistics.median(times), max(times)
    print(f"| {name} | {took:.0f} | {len(times)} | {median:.0f} | {slowest:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--served", action="store_true", help="go through a server on the folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder, log = Path(scratch, "memory"), Path(scratch, "log.jsonl")
        write_log(log, options.records)
        if options.served:
            ensure_served(folder)
        with Memory(folder, timeout=60) as memory:
            turn(memory)
            print("| Meanwhile | Its time, s | Turns | Median turn, ms | Slowest turn, ms |")
            turns_during(memory, "Nothing", lambda: time.sleep(3))
            turns_during(memory, "Import", lambda: import_file(memory, log, user_id="large"))
            turns_during(memory, "Compaction", lambda: compaction_graph(memory).invoke({"user_id": "large"}))
            turns_during(memory, "Erasure", lambda: memory.forget_all(user_id="large"))


if __name__ == "__main__":
    main()
