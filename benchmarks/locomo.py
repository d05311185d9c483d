"""Loading LoCoMo into a memory, and scoring evidence recall. Shared by the benchmarks."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import mean

from langchain_core.messages import HumanMessage

from benchmarks.datasets import CATEGORIES, Conversation, Question
from langgraph_souvenir import Memory

Found = Sequence[tuple[Sequence[str], str]]  # for each hit, the turns that it cites and its text
K = 10


@dataclass(frozen=True)
class Result:
    category: str
    recall: float
    characters: int


def load(memory: Memory, conversation: Conversation, user_id: str | None = None) -> None:
    for session in conversation.sessions:
        messages = [HumanMessage(turn.text, id=turn.id, name=turn.speaker) for turn in session]
        memory.observe(
            messages, user_id=user_id or conversation.name, thread_id=session[0].session, at=session[0].at
        )
    memory.flush()


def recaller(memory: Memory, conversation: Conversation, k: int = K, **options) -> Callable[[str], Found]:
    def search(question: str) -> Found:
        hits = memory.recall(question, user_id=conversation.name, k=k, **options)
        return [(hit.record.message_ids, hit.record.text) for hit in hits]

    return search


def evaluate(conversation: Conversation, search: Callable[[str], Found]) -> list[Result]:
    return [score(conversation, question, search(question.text)) for question in conversation.questions]


def score(conversation: Conversation, question: Question, found: Found) -> Result:
    """An evidence turn is found if the hits that cite it show 80% of its words."""
    shares = []
    for turn in (turn for turn in conversation.turns if turn.id in question.evidence):
        shown = {word for cited, text in found if turn.id in cited for word in _words(text)}
        wanted = _words(turn.text)
        shares.append(bool(wanted) and mean(word in shown for word in wanted) >= 0.8)
    return Result(question.category, mean(map(float, shares)), sum(len(text) for _, text in found))


def recall_of(results: Iterable[Result], category: str | None = None) -> float:
    return mean(result.recall for result in results if category in (None, result.category))


def by_category(results: Sequence[Result]) -> str:
    return " | ".join(f"{recall_of(results, category):.3f}" for category in CATEGORIES.values())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
