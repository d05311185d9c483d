"""Readers for the public data sets. docs/benchmarks.md says where to get them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# BEAM's other kinds of question need standing rules or whole summaries, not ten hits.
BEAM_KINDS = {
    "contradiction_resolution": "contradiction",
    "information_extraction": "extraction",
    "knowledge_update": "update",
    "multi_session_reasoning": "multi-session",
    "preference_following": "preference",
    "temporal_reasoning": "temporal",
}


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


def read_beam(folder: Path) -> list[Conversation]:
    """Read the numbered chats in a folder. A turn's speaker is its role: "user" or "assistant"."""
    chats = sorted((path.parent for path in folder.glob("*/chat.json")), key=lambda chat: int(chat.name))
    if not chats:
        raise FileNotFoundError(f"{folder} holds no BEAM chat, such as 1/chat.json.")
    return [_beam_chat(chat) for chat in chats]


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


def _beam_chat(folder: Path) -> Conversation:
    turns = [turn for batch in json.loads((folder / "chat.json").read_bytes()) for turn in _beam_turns(batch)]
    real = {turn.id for turn in turns}
    probes = json.loads((folder / "probing_questions" / "probing_questions.json").read_bytes())
    questions = []
    for kind, category in BEAM_KINDS.items():
        for probe in probes[kind]:
            cited = dict.fromkeys(_beam_ids(probe.get("source_chat_ids") or []))
            if evidence := tuple(turn_id for turn_id in cited if turn_id in real):
                questions.append(Question(probe["question"], category, evidence))
    return Conversation(f"chat-{folder.name}", turns, questions, [])


def _beam_turns(batch: dict) -> list[Turn]:
    messages = [message for exchange in batch["turns"] for message in exchange]
    anchor = next(each["time_anchor"] for each in (batch, *messages) if each.get("time_anchor"))
    start = datetime.strptime(anchor, "%B-%d-%Y").replace(hour=9, tzinfo=UTC)
    return [
        Turn(
            str(message["id"]),
            message["role"],
            re.sub(r"\s*->->.*\s*\Z", "", message["content"]),
            f"batch-{batch['batch_number']}",
            start + timedelta(minutes=number),
        )
        for number, message in enumerate(messages)
    ]


def _beam_ids(cited: dict | list | int) -> Iterator[str]:
    """Flatten message ids, which come in lists, lists of lists and mappings of lists."""
    if isinstance(cited, dict | list):
        for part in cited.values() if isinstance(cited, dict) else cited:
            yield from _beam_ids(part)
    else:
        yield str(cited)
