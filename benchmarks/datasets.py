"""Readers for the public data sets. docs/benchmarks.md says where to get them."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    session: str
    at: datetime


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: tuple[str, ...]


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]
    observations: list[str]

    @property
    def sessions(self) -> list[list[Turn]]:
        names = dict.fromkeys(turn.session for turn in self.turns)
        return [[turn for turn in self.turns if turn.session == name] for name in names]


def read_locomo(path: Path) -> list[Conversation]:
    """The first five conversations are for tuning; the last five are held out."""
    return [_conversation(sample) for sample in json.loads(path.read_text())]


def read_prefeval(folder: Path) -> dict[str, list[dict[str, str]]]:
    return {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}


def _conversation(sample: dict) -> Conversation:
    log = sample["conversation"]
    turns = [
        Turn(
            turn["dia_id"],
            turn["speaker"],
            turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            session,
            datetime.strptime(log[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC),
        )
        for session in log
        if re.fullmatch(r"session_\d+", session)
        for turn in log[session]
    ]
    real = {turn.id for turn in turns}
    questions = []
    for qa in sample["qa"]:
        cited = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(qa["evidence"])))
        evidence = tuple(turn_id for turn_id in cited if turn_id in real)
        if evidence and qa["category"] in CATEGORIES:
            questions.append(Question(qa["question"], CATEGORIES[qa["category"]], evidence))
    observations = [
        fact[0] for session in sample["observation"].values() for facts in session.values() for fact in facts
    ]
    return Conversation(sample["sample_id"], turns, questions, observations)
