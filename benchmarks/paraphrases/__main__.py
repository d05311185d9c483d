"""Recall by questions that share few words with their answer: python -m benchmarks.paraphrases [FOLDER]

Each .txt file in the folder is one set, in UTF-8, with a "statement | question" on each line.
Empty lines and lines that start with # are skipped.
"""

import argparse
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from langchain_core.messages import HumanMessage

from langgraph_souvenir import Memory

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """Read a set's statements, each with its question."""
    pairs = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            statement, _, question = map(str.strip, line.partition("|"))
            if not statement or not question:
                raise SystemExit(f'{path}, line {number}: expected "statement | question".')
            pairs.append((statement, question))
    return pairs


def shares_found(memory: Memory, path: Path) -> list[float]:
    """Return the share of a set's statements that recall finds first, and among the first eight."""
    pairs = {str(number): pair for number, pair in enumerate(read_pairs(path))}
    for key, (message, _) in pairs.items():
        memory.observe([HumanMessage(message, id=key)], user_id=path.stem, thread_id=key)
    found = {key: memory.recall(asked, user_id=path.stem, track=False) for key, (_, asked) in pairs.items()}
    return [
        mean(any(key in hit.record.message_ids for hit in hits[:places]) for key, hits in found.items())
        for places in (1, 8)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path(__file__).parent)
    parser.add_argument(
        "--embeddings", help="multilingual or provider:name, in place of the default embedder"
    )
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.txt"))):
        parser.error(f"{options.folder} holds no .txt file.")
    print("| Set | Statements | First | Among eight |")
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, embeddings=options.embeddings, clock=lambda: NOW) as memory,
    ):
        for path in paths:
            shares = " | ".join(f"{share:.2f}" for share in shares_found(memory, path))
            print(f"| {path.stem} | {len(read_pairs(path))} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
