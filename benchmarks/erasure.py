"""Times erasure for a large user, and another user's turns meanwhile. Then looks for what is left.

python -m benchmarks.erasure [--records 20000] [--facts 1500]
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from statistics import median

from benchmarks.workload import WordEmbeddings, in_files
from langgraph_souvenir import Memory, compaction_graph

THREAD = 100  # messages
SAMPLES = 3  # erasures of each kind; the median counts
START = datetime(2020, 1, 1, tzinfo=UTC)
_turns = count()


@contextmanager
def timed(step):
    started, used = time.perf_counter(), time.process_time()
    yield
    print(
        f"{step}: {time.perf_counter() - started:.2f} s, {time.process_time() - used:.2f} s of CPU",
        flush=True,
    )


@contextmanager
def beside_turns(memory, step):
    """Time a step while another user takes a turn every 50 ms, and report their slowest."""
    done, times = threading.Event(), []

    def take_turns():
        while not done.wait(0.05):
            text, started = f"Has ferry {next(_turns)} come?", time.perf_counter()
            memory.recall(text, user_id="cy")
            memory.observe(text, user_id="cy", thread_id="1")
            times.append(time.perf_counter() - started)

    neighbour = threading.Thread(target=take_turns)
    neighbour.start()
    try:
        with timed(step):
            yield
    finally:
        done.set()
        neighbour.join()
    print(f"  another user's slowest turn of {len(times)}: {max(times, default=0):.2f} s", flush=True)


def word(chance):
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))


def fill(memory, records):
    """Give Ann one thread a day, in each of which she states one fact."""
    chance = random.Random(0)
    vocabulary = [word(chance) for _ in range(5_000)]
    for day in range(records // THREAD):
        texts = [f"I am allergic to {word(chance)}."]
        texts += [f"Has the quokka {' '.join(chance.sample(vocabulary, 8))} come?" for _ in range(THREAD - 2)]
        messages = [
            {"role": "assistant" if n % 2 else "user", "content": text, "id": f"{day}.{n}"}
            for n, text in enumerate(texts)
        ]
        memory.observe(messages, user_id="ann", thread_id=str(day), at=START + timedelta(days=day))


def erase_one_at_a_time(memory, state):
    records = [record for record in memory.records(user_id="ann", status=None) if not record.level]
    for kind, name in (("episodic", "episode"), ("semantic", "fact")):
        times = []
        for record in random.Random(0).sample([each for each in records if each.kind == kind], SAMPLES):
            started, used = time.perf_counter(), time.process_time()
            assert memory.forget([record.id], user_id="ann")
            times.append((time.perf_counter() - started, time.process_time() - used))
        wall, cpu = map(median, zip(*times, strict=True))
        print(f"forget one {name}, {state}: {wall:.2f} s, {cpu:.2f} s of CPU", flush=True)


def erase_a_third(memory, facts):
    chance, user = random.Random(facts), f"facts {facts}"
    said = [("user", f"I am allergic to {word(chance)}.") for _ in range(facts)]
    memory.observe(said, user_id=user, thread_id="1")
    ids = [record.id for record in memory.records(user_id=user, kind="semantic")]
    with timed(f"forget {len(ids[::3]):,} of {len(ids):,} facts"):
        memory.forget(ids[::3], user_id=user)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--facts", type=int, default=1_500, help="0 skips erasing many facts at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(folder, embeddings=WordEmbeddings())
        kept = memory.observe([("assistant", f"Ferry {n} has arrived.") for n in range(100)], user_id="bob")
        for facts in (options.facts // 2, options.facts) if options.facts else ():
            erase_a_third(memory, facts)
        with timed("fill"):
            fill(memory, options.records)
        erase_one_at_a_time(memory, "all active")
        with beside_turns(memory, "compact"):
            compaction_graph(memory).invoke({"user_id": "ann"})
        erase_one_at_a_time(memory, "compacted")
        with beside_turns(memory, "forget_all"):
            erased = memory.forget_all(user_id="ann")
        with timed("close, which scrubs"):
            memory.close()
        faults = in_files(folder, ["quokka"])
        with Memory(folder, embeddings=WordEmbeddings()) as memory:
            left, spared = (len(memory.records(user_id=name, status=None)) for name in ("ann", "bob"))
    print(f"{erased:,} erased, {left} left; the other user has {spared} of {len(kept)}", *faults, sep="\n")
    sys.exit((left, spared, faults) != (0, len(kept), []))


if __name__ == "__main__":
    main()
