"""Recall by questions that share few words with their answer: python -m benchmarks.paraphrases"""

import argparse
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from langchain_core.messages import HumanMessage

from langgraph_souvenir import Memory

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def shares_found(memory: Memory, path: Path) -> list[float]:
    """In the first place, and among the first eight."""
    lines = path.read_text(encoding="utf-8").splitlines()
    pairs = {str(n): line.split(" | ") for n, line in enumerate(lines) if not line.startswith("#")}
    for key, (message, _) in pairs.items():
        memory.observe([HumanMessage(message, id=key)], user_id=path.stem, thread_id=key)
    found = {key: memory.recall(asked, user_id=path.stem, track=False) for key, (_, asked) in pairs.items()}
    return [
        mean(any(key in hit.record.message_ids for hit in hits[:places]) for key, hits in found.items())
        for places in (1, 8)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", help="provider:name, in place of the default embedder")
    settings = {"embeddings": parser.parse_args().embeddings, "clock": lambda: NOW}
    print("| Set | First | Among eight |")
    with tempfile.TemporaryDirectory() as folder, Memory(folder, **settings) as memory:
        for path in sorted(Path(__file__).parent.glob("*.txt")):
            print(f"| {path.stem} | {' | '.join(f'{share:.2f}' for share in shares_found(memory, path))} |")


if __name__ == "__main__":
    main()
