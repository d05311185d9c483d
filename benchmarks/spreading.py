"""Evidence recall on LoCoMo with and without spreading activation, by question category.

python -m benchmarks.spreading locomo10.json
"""

import argparse
import tempfile
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from benchmarks import locomo
from benchmarks.datasets import CATEGORIES, read_locomo
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction.link import link
from langgraph_souvenir.engine.memory import engine_of


def measure(conversation, embeddings):
    """Links are grown, and nothing is archived, so that spreading is all that differs."""
    now = conversation.turns[-1].at + timedelta(days=1)
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, embeddings=embeddings, clock=lambda: now) as memory,
    ):
        locomo.load(memory, conversation)
        link(engine_of(memory), Owner.of(conversation.name), dry_run=False)
        return {
            name: locomo.evaluate(
                conversation, locomo.recaller(memory, conversation, track=False, spread=spread)
            )
            for name, spread in (("off", False), ("on", True))
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    conversations, embeddings = read_locomo(parser.parse_args().locomo), CachedEmbeddings()
    results = defaultdict(list)
    for number, conversation in enumerate(conversations):
        for name, found in measure(conversation, embeddings).items():
            results["tuning" if number < 5 else "held out", name] += found
    print(f"| Conversations | Spreading | All | {' | '.join(CATEGORIES.values())} |")
    print("|---" * (3 + len(CATEGORIES)) + "|")
    for (part, name), found in results.items():
        print(f"| {part} | {name} | {locomo.recall_of(found):.3f} | {locomo.by_category(found)} |")


if __name__ == "__main__":
    main()
