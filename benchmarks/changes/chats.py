"""A memory with default settings, fed one chat at a time, and the section that a model gets from it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice
from typing import Self

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph

from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory, RecallNode, Record
from langgraph_souvenir.core.messages import is_section
from langgraph_souvenir.core.text.terms import words


class Chats:
    def __init__(self, folder: str, filler: list[dict], embeddings: str | None):
        self.now = datetime(2025, 3, 4, 9, tzinfo=UTC)
        self.memory = Memory(folder, embeddings=embeddings or CachedEmbeddings(), clock=lambda: self.now)
        self._filler, self._threads = cycle(filler), count()
        graph = StateGraph(MessagesState).add_node("recall", RecallNode(self.memory))
        self._graph = graph.add_edge(START, "recall").compile()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_) -> None:
        self.memory.close()

    def wait(self, days: int) -> None:
        self.now += timedelta(days)

    def say(self, user: str, *texts: str, reply: str = "Okay.") -> list[Record]:
        """Say these in one new thread, a turn each. Return the facts and rules that they gave."""
        thread, stored = f"chat {next(self._threads)}", []
        for number, text in enumerate(texts):
            self.now += timedelta(minutes=1)
            key = f"{thread}.{number}"
            turn = [HumanMessage(text, id=key), AIMessage(reply, id=f"{key} reply")]
            stored += self.memory.observe(turn, user_id=user, thread_id=thread)
        return [record for record in stored if record.is_fact]

    def chatter(self, user: str, exchanges: int) -> None:
        for exchange in islice(self._filler, exchanges):
            self.say(user, exchange["user"], reply=exchange["assistant"])

    def section(self, user: str, question: str, after: Sequence[BaseMessage] = ()) -> list[str]:
        """The lines that RecallNode adds to a new thread at this question."""
        config = {"configurable": {"user_id": user, "thread_id": f"chat {next(self._threads)}"}}
        messages = self._graph.invoke({"messages": [*after, HumanMessage(question, id="asked")]}, config)[
            "messages"
        ]
        return [line for message in messages if is_section(message) for line in message.text.splitlines()]

    def ended(self, user: str, records: list[Record]) -> list[Record]:
        return [r for r in records if self.memory.get(r.id, user_id=user).status == "superseded"]


def place(section: list[str], message: str, value: str = "") -> int | None:
    """The first line that shows this value and quotes the message: four of its words in a row, or a fact."""
    said = _spaced(message)
    runs = [" ".join(run) for run in zip(*(said.split()[n:] for n in range(4)), strict=False)]
    for number, line in enumerate(section):
        shown, quoted = _spaced(line), _spaced(line.partition("] ")[2])
        quotes = (
            any(f" {run} " in shown for run in runs) or said in shown or (quoted.strip() and quoted in said)
        )
        if quotes and _spaced(value).strip() in shown:
            return number
    return None


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
