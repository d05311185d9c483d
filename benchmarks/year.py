"""A year of use, compacted nightly: python -m benchmarks.year PATH/locomo10.json [--plot FILE]

The sessions of LoCoMo's first five conversations are given to one user, spread evenly over 365 days.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median

from benchmarks.datasets import Conversation, read_locomo
from benchmarks.locomo import evaluate, load, recall_of, recaller
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory, compaction_graph

START, DAYS, USER = datetime(2024, 1, 1, 12, tzinfo=UTC), 365, "year"


def as_one_year(conversations: list[Conversation]) -> Conversation:
    named = [(each.name, session) for each in conversations for session in each.sessions]
    turns = [
        replace(
            turn,
            id=f"{name}/{turn.id}",
            session=f"{name}/{turn.session}",
            at=START + timedelta(days=number * DAYS // len(named)),
        )
        for number, (name, session) in enumerate(sorted(named, key=lambda pair: pair[1][0].at))
        for turn in session
    ]
    questions = [
        replace(question, evidence=tuple(f"{each.name}/{turn}" for turn in question.evidence))
        for each in conversations
        for question in each.questions
    ]
    return Conversation(USER, turns, questions, [])


def live(year: Conversation, folder: str, embeddings: CachedEmbeddings) -> list[dict[str, float]]:
    """For each night: the episodes so far, the active records, the highest level and the run's seconds."""
    now, nights = START, []
    with Memory(folder, embeddings=embeddings, clock=lambda: now) as memory:
        graph, history = compaction_graph(memory), 0
        for number in range(DAYS):
            now = START + timedelta(days=number)
            today = replace(year, turns=[turn for turn in year.turns if turn.at == now])
            if today.turns:
                load(memory, today)
                history += sum(r.said_at == now for r in memory.records(user_id=USER, kind="episodic"))
            now += timedelta(hours=15)
            start = time.process_time()
            report = graph.invoke({})["report"]
            seconds = time.process_time() - start
            assert not report["failures"], report["failures"]
            active = len(memory.records(user_id=USER))
            nights.append({"history": history, "active": active, "level": report["levels"], "s": seconds})
    return nights


def accuracy(year: Conversation, folder: str, embeddings: CachedEmbeddings) -> str:
    with Memory(folder, embeddings=embeddings, clock=lambda: START + timedelta(days=DAYS)) as memory:
        search, timings = recaller(memory, year, track=False), []
        recall = recall_of(evaluate(year, search))
        for question in year.questions[::5]:
            start = time.process_time()
            search(question.text)
            timings.append(1_000 * (time.process_time() - start))
    return f"evidence recall@10 {recall:.3f}, warm recall {median(timings):.1f} ms"


def plot(nights: list[dict[str, float]], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    for key, label, colour in (
        ("history", "episodes so far", "#777777"),
        ("active", "active records", "#1f6fb2"),
    ):
        axes.plot(range(1, DAYS + 1), [night[key] for night in nights], color=colour, linewidth=2)
        axes.annotate(f" {nights[-1][key]:,}\n {label}", (DAYS, nights[-1][key]), color=colour, va="center")
    for level in range(1, int(nights[-1]["level"]) + 1):
        first = next(number for number, night in enumerate(nights, 1) if night["level"] >= level)
        axes.axvline(first, color="#bbbbbb", linestyle=":", zorder=0)
        axes.annotate(
            f" level {level}", (first, nights[-1]["history"] * (1.02 - 0.06 * level)), color="#555555"
        )
    axes.set(xlabel="day", ylabel="records", xlim=(0, DAYS), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    year, embeddings = as_one_year(read_locomo(arguments.locomo)[:5]), CachedEmbeddings()
    with tempfile.TemporaryDirectory() as nightly, tempfile.TemporaryDirectory() as never:
        nights = live(year, nightly, embeddings)
        for number in (30, 91, 182, 273, DAYS):
            print(
                "day {}: {history} episodes, {active} active, level {level}".format(
                    number, **nights[number - 1]
                )
            )
        print(f"a night's run in the last month: {mean(night['s'] for night in nights[-30:]):.2f} s of CPU")
        print("compacted nightly:", accuracy(year, nightly, embeddings))
        with Memory(never, embeddings=embeddings) as memory:
            load(memory, year)
        print("never compacted:", accuracy(year, never, embeddings))
    if arguments.plot:
        plot(nights, arguments.plot)


if __name__ == "__main__":
    main()
