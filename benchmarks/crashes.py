"""Kills a working process at random moments, and audits the store after each kill.

python -m benchmarks.crashes [--kills 100] [--seed 0]
"""

import argparse
import logging
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.workload import Journal, WordEmbeddings, audit, in_files, processes, work_until_killed
from langgraph_souvenir import Memory
from langgraph_souvenir.stores.maintenance import doctor

# Each kill waits for a step to begin, then for up to this many seconds.
_AIMS = {"observe": 0.03, "compact": 0.2, "erase": 0.06, "close": 0.08, "remember": 0.02, "open": 0.15}
_KILLS_A_STORE = 20


def run(kills, seed, scratch):
    """Returns the faults, the step that each kill interrupted, and counts of what was acknowledged."""
    chance, faults, hit, totals = random.Random(seed), [], Counter(), Counter()
    for first in range(0, kills, _KILLS_A_STORE):
        folder, journal = scratch / f"store-{first}", Journal(scratch / f"journal-{first}")
        for number in range(first, min(first + _KILLS_A_STORE, kills)):
            aim = "open" if number == first else list(_AIMS)[(number - first - 1) % len(_AIMS)]
            damaged = aim == "open" and _damage(folder, chance)
            step = _kill(folder, journal, f"{seed}/{number}", aim, chance.uniform(0, _AIMS[aim]))
            hit[
                "create"
                if number == first and step == "open"
                else "repair"
                if damaged and step == "open"
                else step
            ] += 1
            faults += [
                f"kill {number}, in {step}: {fault}" for fault in _audit_copy(folder, journal, scratch)
            ]
        totals["writes"] += len(journal.tokens("done", "observe", "remember"))
        totals["erasures"] += len(journal.tokens("done", "erase"))
    return faults, hit, totals


def _kill(folder, journal, seed, aim, delay):
    start = journal.path.stat().st_size
    worker = processes.Process(target=work_until_killed, args=(folder, journal, seed))
    worker.start()
    try:
        with journal.path.open() as lines:
            lines.seek(start)
            while not (line := lines.readline()).startswith(f"began {aim}"):
                if not worker.is_alive():
                    raise RuntimeError(f"The worker ended by itself, with status {worker.exitcode}.")
                time.sleep(0 if line else 0.001)
        time.sleep(delay)
    finally:
        worker.kill()
        worker.join()
    stage, step, *_ = journal.lines()[-1]
    return step if stage == "began" else "between steps"


def _damage(folder, chance):
    """So that the next opening has a repair to be killed in."""
    files = sorted(folder.glob("*/index_metadata.pickle"))
    for path in files:
        path.write_bytes(path.read_bytes()[: chance.randrange(20)])
    return bool(files)


def _audit_copy(folder, journal, scratch):
    """A copy, so that the next worker too starts from what the kill left."""
    copy = scratch / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    if folder.exists():
        shutil.copytree(folder, copy)
    with Memory(copy, embeddings=WordEmbeddings()) as memory:
        faults, erased = audit(memory, journal)
    return faults + in_files(copy, erased) + [finding.problem for finding in doctor(copy)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("langgraph_souvenir").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        faults, hit, totals = run(options.kills, options.seed, Path(scratch))
    print(f"{options.kills} kills:", ", ".join(f"{count} {step}" for step, count in hit.most_common()))
    print(f"acknowledged: {totals['writes']} writes, {totals['erasures']} erasures")
    print(f"faults: {len(faults)}", *faults, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
