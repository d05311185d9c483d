"""Erases a large user beside a small one, and looks for what is left.

python -m benchmarks.erasure [--records 40000]
"""

import argparse
import sys
import tempfile
import time
from contextlib import contextmanager

from benchmarks.workload import WordEmbeddings, in_files
from langgraph_souvenir import Memory


@contextmanager
def timed(step):
    started, used = time.perf_counter(), time.process_time()
    yield
    print(
        f"{step}: {time.perf_counter() - started:.1f} s, {time.process_time() - used:.1f} s of CPU",
        flush=True,
    )


def messages(what, count):
    return [{"role": "assistant", "content": f"The {what} N-{n} has arrived."} for n in range(count)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=40_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as folder:
        with timed("fill"), Memory(folder, embeddings=WordEmbeddings()) as memory:
            kept = memory.observe(messages("ferry", 100), user_id="bob")
            memory.observe(messages("quokka", count), user_id="ann")
        with timed("open"):
            memory = Memory(folder, embeddings=WordEmbeddings())
        with timed("forget_all"):
            erased = memory.forget_all(user_id="ann")
        with timed("close, which scrubs"):
            memory.close()
        faults = in_files(folder, ["quokka"])
        with timed("open again"), Memory(folder, embeddings=WordEmbeddings()) as memory:
            left, spared = (len(memory.records(user_id=name, status=None)) for name in ("ann", "bob"))
    print(f"{erased:,} erased, {left} left; the other user has {spared} of {len(kept)}", *faults, sep="\n")
    sys.exit((erased, left, spared, faults) != (count, 0, len(kept), []))


if __name__ == "__main__":
    main()
