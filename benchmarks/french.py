"""Recall of French messages by questions that paraphrase them: python -m benchmarks.french"""

import argparse
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from langchain_core.messages import HumanMessage

from langgraph_souvenir import Memory

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", help="provider:name, in place of the default embedder")
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    pairs = {str(n): line.split(" | ") for n, line in enumerate(lines) if not line.startswith("#")}
    embeddings = parser.parse_args().embeddings
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, embeddings=embeddings, clock=lambda: NOW) as memory,
    ):
        for key, (message, _) in pairs.items():
            memory.observe([HumanMessage(message, id=key)], user_id="user", thread_id=key)
        found = {
            key: memory.recall(question, user_id="user", track=False) for key, (_, question) in pairs.items()
        }
    for places in (1, 8):
        share = mean(
            any(key in hit.record.message_ids for hit in hits[:places]) for key, hits in found.items()
        )
        print(f"Among the first {places}, of {len(pairs)} questions: {share:.2f}")


if __name__ == "__main__":
    main()
