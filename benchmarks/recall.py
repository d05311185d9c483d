"""Evidence recall@10 on LoCoMo, beside the peers: python -m benchmarks.recall locomo10.json"""

import argparse
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import mean

from benchmarks import locomo
from benchmarks.datasets import CATEGORIES, Conversation, read_locomo
from benchmarks.locomo import K, Result
from benchmarks.peers import Bm25, LangGraphStore, Mem0
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory


def of_souvenir(conversation: Conversation, folder: Path, embeddings, model: str | None) -> list[Result]:
    """Default settings, so use counts run from one question to the next."""
    last_turn = conversation.turns[-1].at
    with Memory(
        folder / conversation.name, embeddings=embeddings, model=model, clock=lambda: last_turn
    ) as memory:
        locomo.load(memory, conversation)
        return locomo.evaluate(conversation, locomo.recaller(memory, conversation))


def of_peer(peer, conversation: Conversation, ours: list[Result]) -> tuple[list[Result], list[Result]]:
    """At ten hits, and at as many as reach the characters that Souvenir returned for the question."""
    for turn in conversation.turns:
        peer.add(conversation.name, turn.id, f"{turn.speaker}: {turn.text}")
    at_ten, at_equal_size = [], []
    for question, our in zip(conversation.questions, ours, strict=True):
        found = peer.search(conversation.name, question.text, 4 * K)
        fitting = 1 + sum(size < our.characters for size in accumulate(len(text) for _, text in found))
        at_ten.append(locomo.score(conversation, question, found[:K]))
        at_equal_size.append(locomo.score(conversation, question, found[:fitting]))
    return at_ten, at_equal_size


def row(name: str, results: list[list[Result]], at_equal_size: list[list[Result]]) -> str:
    def joined(lists):
        return [result for each in lists for result in each]

    half, every = len(results) // 2, joined(results)
    recalls = (every, joined(results[:half]) or every, joined(results[half:]), joined(at_equal_size))
    figures = " | ".join(f"{locomo.recall_of(some):.3f}" for some in recalls)
    return f"| {name} | {figures} | {mean(r.characters for r in every):,.0f} | {locomo.by_category(every)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--model", help="provider:name of a chat model that extracts the facts")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    conversations, embeddings = read_locomo(options.locomo), CachedEmbeddings()
    columns = ["System", "All", "Tuned on", "Held out", "At equal characters", "Characters"]
    print(f"| {' | '.join([*columns, *CATEGORIES.values()])} |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = [of_souvenir(each, folder, embeddings, options.model) for each in conversations]
        print(row("Souvenir", ours, ours), flush=True)
        if options.alone:
            return
        peers = {
            "BM25": Bm25(),
            "InMemoryStore": LangGraphStore(embeddings),
            "mem0": Mem0(embeddings, folder),
        }
        for name, peer in peers.items():
            results = [of_peer(peer, *pair) for pair in zip(conversations, ours, strict=True)]
            print(row(name, *map(list, zip(*results, strict=True))), flush=True)


if __name__ == "__main__":
    main()
