"""How much of what people state the rules keep (PrefEval), and samples of facts to label (BEAM, LoCoMo).

python -m benchmarks.facts --prefeval DIR --beam DIR --locomo locomo10.json [--sample 200 --seed 1]

The rules were developed with PrefEval and BEAM in view, so expect less of them on other text.
"""

import argparse
import json
import random
import statistics
import time
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.datasets import Turn, read_beam, read_locomo
from langgraph_souvenir.core.extraction.rules import extract_facts
from langgraph_souvenir.core.text.terms import terms

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def report_preferences(folder: Path) -> None:
    topics = sorted(folder.glob("*.json"))
    if not topics:
        raise SystemExit(f"{folder} holds no PrefEval topic (*.json).")
    stated = [row["preference"] for file in topics for row in json.loads(file.read_text("utf-8"))]
    kept = [share for text in stated if (share := share_of_words_kept(text))]
    print(
        f"PrefEval: {len(kept)} of {len(stated)} preferences became facts "
        f"({len(kept) / len(stated):.1%}), which keep {statistics.mean(kept):.1%} of their terms"
    )


def share_of_words_kept(text: str) -> float:
    said = set(terms(text))
    kept = {term for fact in extract_facts(text, said_at=NOW) for term in terms(fact.text)}
    return len(said & kept) / len(said)


def report_conversations(name: str, turns: list[Turn]) -> list[tuple[str, str]]:
    """Print the yield and the speed. Return each fact, with its dates, and the turn that it came from."""
    facts, seconds = [], []
    for turn in turns:
        start = time.perf_counter()
        found = extract_facts(
            turn.text, said_at=turn.at, speaker=None if turn.speaker == "user" else turn.speaker
        )
        seconds.append(time.perf_counter() - start)
        for fact in found:
            dates = (
                f" [said {turn.at:%Y-%m-%d}, dated {fact.occurred_at:%Y-%m-%d}]" if fact.occurred_at else ""
            )
            facts.append((fact.text + dates, turn.text))
    median = statistics.median(seconds) * 1000
    print(f"{name}: {len(facts)} facts from {len(turns)} turns, median {median:.2f} ms a turn")
    return facts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--prefeval", type=Path, help="the folder of explicit_preference topics")
    parser.add_argument("--beam", type=Path, help="the folder of BEAM's chats")
    parser.add_argument("--locomo", type=Path, help="locomo10.json")
    parser.add_argument("--sample", type=int, default=0, help="how many facts to print for labelling")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--evidence", action="store_true", help="print each sampled fact's turn too")
    args = parser.parse_args()
    if not (args.prefeval or args.beam or args.locomo):
        parser.error("pass --prefeval, --beam or --locomo")
    if args.prefeval:
        report_preferences(args.prefeval)
    for name, path, read in (("BEAM", args.beam, read_beam), ("LoCoMo", args.locomo, read_locomo)):
        if not path:
            continue
        turns = [turn for chat in read(path) for turn in chat.turns if turn.speaker != "assistant"]
        facts = report_conversations(name, turns)
        sample = random.Random(args.seed).sample(facts, min(args.sample, len(facts)))
        for number, (fact, turn) in enumerate(sample, 1):
            print(f"{number:3}. {fact}" + (f"\n       < {turn}" if args.evidence else ""))


if __name__ == "__main__":
    main()
