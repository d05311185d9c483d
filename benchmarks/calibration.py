"""Fit an embedder's cosines to the default one's: python -m benchmarks.calibration PATH --embeddings NAME

PATH holds locomo10.json and prefeval/. Both embedders compare the same English questions with their
answers and with other statements. A line is fitted through the percentiles of their cosines.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.datasets import read_locomo, read_prefeval
from benchmarks.paraphrases.__main__ import read_pairs
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir.stores.embedding.embedder import RELATED, UNRELATED

PERCENTILES = (10, 30, 50, 70, 90, 99)
Pairs = list[tuple[str, str]]  # statements, each with its question


def read_sets(data: Path) -> list[Pairs]:
    conversation = read_locomo(data / "locomo10.json")[0]
    turns = {turn.id: turn.text for turn in conversation.turns}
    topics = read_prefeval(data / "prefeval").values()
    return [
        read_pairs(Path(__file__).parent / "paraphrases" / "english.txt"),
        [(turns[question.evidence[0]], question.text) for question in conversation.questions[:100]],
        [(each["preference"], each["question"]) for topic in topics for each in topic[:6]],
    ]


def percentiles(embeddings: CachedEmbeddings, pairs: Pairs) -> np.ndarray:
    """Return percentiles of the cosines of related pairs, then of unrelated ones."""
    statements = np.array(embeddings.embed_documents([statement for statement, _ in pairs]))
    cosines = np.array([embeddings.embed_query(question) for _, question in pairs]) @ statements.T
    related = np.eye(len(pairs), dtype=bool)
    return np.concatenate([np.percentile(cosines[some], PERCENTILES) for some in (related, ~related)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", default="multilingual")
    options = parser.parse_args()
    sets = read_sets(options.data)
    default, other = (
        np.concatenate([percentiles(embeddings, pairs) for pairs in sets])
        for embeddings in (CachedEmbeddings(), CachedEmbeddings(options.embeddings))
    )
    unrelated, related = np.polyval(np.polyfit(default, other, 1), [UNRELATED, RELATED])
    correlation = np.corrcoef(default, other)[0, 1]
    print(f"unrelated {unrelated:.2f}, related {related:.2f}, correlation {correlation:.3f}")


if __name__ == "__main__":
    main()
