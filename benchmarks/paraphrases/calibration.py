"""Choose the multilingual embedder's scale: python -m benchmarks.paraphrases.calibration

Recall's floors are set on the default embedder's cosines, and `CALIBRATED` maps another model's to
them. A lower `related` cosine lets more through. Take the lowest at which no more general questions
recall something than with the default embedder. Run this again when the floors change.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.paraphrases.__main__ import NOW, shares_found
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory
from langgraph_souvenir.stores.embedding.embedder import CALIBRATED, UNRELATED

HERE = Path(__file__).parent


def report(label: str, embeddings: CachedEmbeddings, paths: list[Path]) -> None:
    _, *general = (HERE / "general_questions.list").read_text(encoding="utf-8").splitlines()
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, embeddings=embeddings, clock=lambda: NOW) as memory,
    ):
        for path in paths:
            first, among = shares_found(memory, path)
            recalled = sum(bool(memory.recall(text, user_id=path.stem, track=False)) for text in general)
            print(f"| {label} | {path.stem} | {first:.2f} | {among:.2f} | {recalled} of {len(general)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("related", type=float, nargs="*", default=[0.48, 0.52, 0.56])
    candidates = parser.parse_args().related
    print("| Related cosine | Set | First | Among eight | General questions that recall something |")
    report("default embedder", CachedEmbeddings(), [HERE / "english.txt"])
    multilingual = CachedEmbeddings("multilingual")
    for related in candidates:
        CALIBRATED[multilingual.model] = (UNRELATED, related)
        report(str(related), multilingual, sorted(HERE.glob("*.txt")))


if __name__ == "__main__":
    main()
