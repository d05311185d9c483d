"""What compaction keeps of LoCoMo: python -m benchmarks.compaction PATH/locomo10.json"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.datasets import Conversation, read_locomo
from benchmarks.locomo import evaluate, load, recall_of, recaller
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory, Record, compaction_graph
from langgraph_souvenir.core.compaction.lines import Line
from langgraph_souvenir.core.text.terms import terms

LATER = timedelta(days=60)
Observation = tuple[str, list[str]]  # a fact, and the turns that it was drawn from
Kept = dict[str, str]  # for each turn, what is left of it


def read_observations(path: Path) -> dict[str, list[Observation]]:
    return {
        sample["sample_id"]: [
            (fact[0], re.findall(r"D\d+:\d+", str(fact[1:])))
            for session in sample["observation"].values()
            for facts in session.values()
            for fact in facts
        ]
        for sample in json.loads(path.read_text())
    }


def supported(conversation: Conversation, observations: list[Observation], kept: Kept) -> int:
    """How many have half of their terms, names aside, in what is left of their own turns.

    Words from elsewhere do not count: a long text shares half of a short fact's words by chance.
    """
    names = set(terms(" ".join({turn.speaker for turn in conversation.turns})))
    count = 0
    for fact, turns in observations:
        wanted = set(terms(fact)) - names
        count += 2 * len(wanted & {t for turn in turns for t in terms(kept.get(turn, ""))}) >= len(wanted)
    return count


def echoed(conversation: Conversation, passages: Iterable[str]) -> int:
    """The looser count: half of the terms in any one passage, by chance or not."""
    names = set(terms(" ".join({turn.speaker for turn in conversation.turns})))
    held = [set(terms(passage)) for passage in passages]
    wanted = (set(terms(observation)) - names for observation in conversation.observations)
    return sum(any(2 * len(words & passage) >= len(words) for passage in held) for words in wanted)


def kept_by(conversation: Conversation, records: list[Record]) -> Kept:
    kept = {}
    for turn in conversation.turns:
        citing = [record for record in records if turn.id in record.message_ids]
        lines = [
            Line.read(line).words for record in citing if record.level for line in record.text.split("\n")
        ]
        quoted = [line for line in lines if line in " ".join(turn.text.split())]
        kept[turn.id] = " ".join([*quoted, *(record.text for record in citing if not record.level)])
    return kept


def longest_turns(conversation: Conversation, characters: int) -> Kept:
    kept = {}
    for turn in sorted(conversation.turns, key=lambda turn: -len(turn.text)):
        if characters > 0:
            kept[turn.id] = turn.text
            characters -= len(turn.text)
    return kept


def measure(
    conversation: Conversation, observations: list[Observation], embeddings: CachedEmbeddings
) -> tuple[Counter, dict[str, list]]:
    now, name = conversation.turns[-1].at + LATER, conversation.name
    with (
        tempfile.TemporaryDirectory() as path,
        Memory(path, embeddings=embeddings, clock=lambda: now) as memory,
    ):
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
        counts[label] = supported(conversation, observations, kept_by(conversation, records))
        counts[f"{label}, turns"] = supported(
            conversation, observations, longest_turns(conversation, _size(records))
        )
    pairs = (f"{a} {b}" for record in active for a, b in pairwise([*record.text.split("\n"), ""]))
    counts["active records, loosely"] = echoed(conversation, pairs)  # two lines are about a turn's worth
    turns = longest_turns(conversation, _size(active))
    counts["active records, loosely, turns"] = echoed(conversation, turns.values())
    return counts, lists


def show(title: str, measured: list[tuple[Counter, dict[str, list]]]) -> None:
    counts = sum((each for each, _ in measured), Counter())
    lists = {key: [item for _, each in measured for item in each[key]] for key in measured[0][1]}
    before, after = recall_of(lists["before"]), recall_of(lists["after"])
    print(f"{title}: {len(lists['after'])} questions, {counts['observations']} observations")
    print(f"  active: {counts['active'] / counts['records']:.1%} of the records", end=", ")
    print(f"{counts['active_text'] / counts['text']:.1%} of the text")
    print(f"  evidence recall@10: {before:.3f} before, {after:.3f} after, {after / before:.1%} kept")
    for label in ("active records", "summaries alone", "active records, loosely"):
        ours, theirs = (counts[key] / counts["observations"] for key in (label, f"{label}, turns"))
        print(f"  observations in the {label}: {ours:.1%}; in as much of the longest turns: {theirs:.1%}")
    print(f"  warm recall: {median(lists['ms before']):.1f} ms before, {median(lists['ms after']):.1f} after")


def _timings(memory: Memory, conversation: Conversation) -> list[float]:
    """CPU time, without the query's embedding, which is cached by now."""
    search, timings = recaller(memory, conversation, track=False), []
    for question in conversation.questions[::3]:
        start = time.process_time()
        search(question.text)
        timings.append(1_000 * (time.process_time() - start))
    return timings


def _size(records: list[Record]) -> int:
    return sum(len(record.text) for record in records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    path = parser.parse_args().locomo
    observations, embeddings = read_observations(path), CachedEmbeddings()
    measured = [measure(each, observations[each.name], embeddings) for each in read_locomo(path)]
    show("Tuning conversations", measured[:5])
    show("Held-out conversations", measured[5:])


if __name__ == "__main__":
    main()
