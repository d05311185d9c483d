"""What is altered in text that should hold no secret: LoCoMo's turns, and the installed packages' code.

python -m benchmarks.redaction.real_text PATH/locomo10.json [--megabytes 40] [--show]
"""

import argparse
import random
import sysconfig
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.datasets import read_locomo
from langgraph_souvenir.core.redaction import Redactor


def source_files(megabytes: float, seed: int) -> Iterator[str]:
    paths = sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))
    random.Random(seed).shuffle(paths)
    left = megabytes * 1e6
    for path in paths:
        if left <= 0:
            return
        text = path.read_text(encoding="utf-8", errors="replace")
        left -= len(text)
        yield text


def report(label: str, texts: Iterable[str], show: bool) -> None:
    redactor, types = Redactor(), Counter[str]()
    redactor.scan("4111 1111 1111 1111")  # Imports Presidio, which is not what is timed.
    count = size = lines = altered = 0
    seconds = 0.0
    for text in texts:
        started = time.process_time()
        findings = redactor.scan(text)
        seconds += time.process_time() - started
        count, size, lines = count + 1, size + len(text), lines + text.count("\n") + 1
        altered += bool(findings)
        types.update(finding.type for finding in findings)
        for f in findings[:4] if show else ():
            print(f.type, repr(f"{text[max(0, f.start - 50) : f.start]}⟦{text[f.start : f.end][:50]}⟧"))
    print(f"{label}: {altered:,} of {count:,} altered; {types.total():,} findings in {lines:,} lines")
    print(f"  {size / 1e6:.1f} MB, {seconds / size * 1e6:.2f} s a MB, {seconds / count * 1e3:.3f} ms each")
    print(f"  {dict(types.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--megabytes", type=float, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print the first findings of each text")
    options = parser.parse_args()
    turns = (turn.text for conversation in read_locomo(options.locomo) for turn in conversation.turns)
    report("LoCoMo turns", turns, options.show)
    report("Python files", source_files(options.megabytes, options.seed), options.show)


if __name__ == "__main__":
    main()
