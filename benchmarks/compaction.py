"""What compaction keeps of LoCoMo: python -m benchmarks.compaction PATH/locomo10.json"""

import argparse
import tempfile
import time
from collections import Counter
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.datasets import Conversation, read_locomo
from benchmarks.locomo import CachedEmbeddings, evaluate, load, recall_of, recaller
from langgraph_souvenir import Memory, Record, compaction_graph
from langgraph_souvenir.core.text.terms import terms

LATER = timedelta(days=60)


def supported(conversation: Conversation, passages: list[str]) -> int:
    """How many observations have half of their terms in one passage, the speakers' names aside."""
    names = set(terms(" ".join({turn.speaker for turn in conversation.turns})))
    held = [set(terms(passage)) for passage in passages]
    wanted = (set(terms(observation)) - names for observation in conversation.observations)
    return sum(any(2 * len(words & passage) >= len(words) for passage in held) for words in wanted)


def passages_of(records: list[Record]) -> list[str]:
    """A summary counts two lines at a time, about a turn's worth, so that its length gains it nothing."""
    return [f"{a} {b}" for record in records for a, b in pairwise([*record.text.split("\n"), ""])]


def longest_turns(conversation: Conversation, characters: int) -> list[str]:
    taken = []
    for turn in sorted(conversation.turns, key=lambda turn: -len(turn.text)):
        if characters > 0:
            taken.append(turn.text)
            characters -= len(turn.text)
    return taken


def measure(conversation: Conversation, embeddings: CachedEmbeddings) -> tuple[Counter, dict[str, list]]:
    now, name = conversation.turns[-1].at + LATER, conversation.name
    with tempfile.TemporaryDirectory() as path, Memory(path, embeddings=embeddings, clock=lambda: now) as memory:
        load(memory, conversation)
        whole = memory.records(user_id=name)
        lists = {"before": evaluate(conversation, recaller(memory, conversation, track=False))}
        lists["ms before"] = _timings(memory, conversation)
        report = compaction_graph(memory).invoke({"user_id": name})["report"]
        assert not report["failures"], report["failures"]
        active = memory.records(user_id=name)
        lists["after"] = evaluate(conversation, recaller(memory, conversation, track=False))
        lists["ms after"] = _timings(memory, conversation)
    summaries = [record for record in active if record.level]
    counts = Counter(records=len(whole), text=_size(whole), active=len(active), active_text=_size(active))
    counts["observations"] = len(conversation.observations)
    for label, records in (("active records", active), ("summaries alone", summaries)):
        counts[label] = supported(conversation, passages_of(records))
        counts[f"{label}, turns"] = supported(conversation, longest_turns(conversation, _size(records)))
    return counts, lists


def show(title: str, measured: list[tuple[Counter, dict[str, list]]]) -> None:
    counts = sum((each for each, _ in measured), Counter())
    lists = {key: [item for _, each in measured for item in each[key]] for key in measured[0][1]}
    before, after = recall_of(lists["before"]), recall_of(lists["after"])
    print(f"{title}: {len(lists['after'])} questions, {counts['observations']} observations")
    print(f"  active: {counts['active'] / counts['records']:.1%} of the records", end=", ")
    print(f"{counts['active_text'] / counts['text']:.1%} of the text")
    print(f"  evidence recall@10: {before:.3f} before, {after:.3f} after, {after / before:.1%} kept")
    for label in ("active records", "summaries alone"):
        ours, theirs = (counts[key] / counts["observations"] for key in (label, f"{label}, turns"))
        print(f"  observations in the {label}: {ours:.1%}; in as much of the longest turns: {theirs:.1%}")
    print(f"  warm recall: {median(lists['ms before']):.1f} ms before, {median(lists['ms after']):.1f} after")


def _timings(memory: Memory, conversation: Conversation) -> list[float]:
    """Without the query's embedding, which is cached by now."""
    search, timings = recaller(memory, conversation, track=False), []
    for question in conversation.questions:
        start = time.perf_counter()
        search(question.text)
        timings.append(1_000 * (time.perf_counter() - start))
    return timings


def _size(records: list[Record]) -> int:
    return sum(len(record.text) for record in records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    embeddings = CachedEmbeddings()
    measured = [measure(each, embeddings) for each in read_locomo(parser.parse_args().locomo)]
    show("Tuning conversations", measured[:5])
    show("Held-out conversations", measured[5:])


if __name__ == "__main__":
    main()
