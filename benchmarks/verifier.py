"""How well verification tells LoCoMo's `observation` facts from altered and misplaced ones.

    python -m benchmarks.verifier path/to/locomo10.json

Each fact is checked against the turns that it cites, then against other turns, then once for each
alteration that applies to it. Errors were read on the first five conversations only.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.stores.embedding.embedder import Embedder

TRUE = "own evidence"
ALTERED = "any name or number swapped, or negation added"
STRANGERS = ["Priya", "Marcus", "Helena", "Tobias", "Yuki", "Lisbon", "Denver", "Oscar"]
COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
NUMBER = re.compile(rf"\b(?:\d+|{'|'.join(COUNTS)})\b")
NEGATION = re.compile(r"\b(?:not|never|no longer) |(?<!ca)(?<!wo)n't\b")
CALENDAR = re.compile(r"\w+day|January|February|March|April|May|June|July|August|\w+ber")


@dataclass(frozen=True)
class ObservedFact:
    text: str
    speaker: str
    listener: str
    session: str
    evidence: list[Record]


def facts_of(sample: dict[str, Any]) -> list[ObservedFact]:
    conversation, turns = sample["conversation"], {}
    for session, lines in conversation.items():
        for line in lines if isinstance(lines, list) else ():
            at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                tzinfo=UTC
            )
            text = line["text"] + (f" [image: {line['blip_caption']}]" if line.get("blip_caption") else "")
            turns[line["dia_id"]] = Record(
                id=line["dia_id"], text=text, speaker=line["speaker"], kind="episodic", origin="user",
                occurred_at=at, said_at=at, last_said_at=at,
            )  # fmt: skip
    pair = conversation["speaker_a"], conversation["speaker_b"]
    return [
        ObservedFact(text, speaker, pair[speaker == pair[0]], session, evidence)
        for session, by_speaker in sample["observation"].items()
        for speaker, observations in by_speaker.items()
        for text, cited in observations
        if (evidence := [turns[turn] for turn in re.findall(r"D\d+:\d+", str(cited)) if turn in turns])
    ]


def altered(fact: ObservedFact, rng: random.Random) -> Iterator[tuple[str, str]]:
    text, speaker = fact.text, fact.speaker

    def swapped(match: re.Match[str], word: str) -> str:
        return text[: match.start()] + word + text[match.end() :]

    if speaker in text:
        yield "speaker swapped for a stranger", text.replace(speaker, rng.choice(STRANGERS))
        exchange = {speaker: fact.listener, fact.listener: speaker}
        yield "speakers exchanged", re.sub("|".join(exchange), lambda name: exchange[name[0]], text)
    names = [m for m in re.finditer(r"(?<=[a-z,] )[A-Z][a-z]+", text) if not CALENDAR.fullmatch(m[0])]
    if others := [name for name in names if name[0] not in (speaker, fact.listener)]:
        name = rng.choice(others)
        where = "in" if any(name[0].lower() in turn.text.lower() for turn in fact.evidence) else "not in"
        yield f"another name swapped, {where} the evidence", swapped(name, rng.choice(STRANGERS))
    if fact.listener in text:
        yield "listener's name swapped", text.replace(fact.listener, rng.choice(STRANGERS))
    if numbers := list(NUMBER.finditer(text)):
        old = rng.choice(numbers)
        others = [word for word in COUNTS if word != old[0]]
        new = str(int(old[0]) + rng.randint(1, 5)) if old[0].isdigit() else rng.choice(others)
        yield "number swapped", swapped(old, new)
    if negation := NEGATION.search(text):
        yield "negation dropped", swapped(negation, "")
    elif verb := re.match(rf"{speaker}(?:'s [\w ]+?)? (?:is|was|are|were|will|can) ", text):
        yield "negation added", swapped(verb, f"{verb[0]}not ")
    elif subject := re.match(rf"{speaker} (?!and)", text):
        yield "negation added", swapped(subject, subject[0] + rng.choice(["never ", "no longer "]))


def trials(sample: dict[str, Any]) -> Iterator[tuple[str, str, list[Record]]]:
    rng, facts = random.Random(0), facts_of(sample)
    for fact in facts:
        yield TRUE, fact.text, fact.evidence
        others = [other for other in facts if set(other.evidence).isdisjoint(fact.evidence)]
        same_speaker = [other for other in others if other.speaker == fact.speaker]
        pools = {
            "other evidence, same conversation": others,
            "other evidence, same speaker": same_speaker,
            "other evidence, same speaker and session": [
                o for o in same_speaker if o.session == fact.session
            ],
        }
        yield from ((name, fact.text, rng.choice(pool).evidence) for name, pool in pools.items() if pool)
        yield from ((name, text, fact.evidence) for name, text in altered(fact, rng))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument(
        "--no-participants", action="store_true", help="do not say who is in the conversation"
    )
    options = parser.parse_args()
    samples = json.loads(options.locomo.read_text(encoding="utf-8"))
    right: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    vector = cache(Embedder(None).query)

    def embed(texts: Sequence[str]) -> dict[str, Any]:
        return {text: vector(text) for text in texts}

    for index, sample in enumerate(samples):
        people = (
            [] if options.no_participants else [sample["conversation"][f"speaker_{each}"] for each in "ab"]
        )
        for name, text, evidence in trials(sample):
            accepted = check_grounding(text, evidence, participants=people, embed=embed) is None
            for row in [name, ALTERED] if re.search("swapped|added", name) else [name]:
                right[row][index >= 5].append(accepted == (name == TRUE))
    right[ALTERED] = right.pop(ALTERED)
    print("| Trial | Right answer | First five | Last five | All |\n|---|---|---|---|---|")
    for name, (first, last) in right.items():
        parts = first, last, first + last
        cells = " | ".join(f"{sum(part) / len(part):.1%} of {len(part)}" if part else "-" for part in parts)
        print(f"| {name} | {'accept' if name == TRUE else 'reject'} | {cells} |")


if __name__ == "__main__":
    main()
