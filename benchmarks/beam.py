"""Evidence recall@10 on BEAM, beside the peers: python -m benchmarks.beam PATH/beam"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from statistics import mean

from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, HumanMessage

from benchmarks.datasets import BEAM_KINDS, Conversation, Question, read_beam
from benchmarks.locomo import Found, K, recaller
from benchmarks.peers import Bm25, LangGraphStore, Mem0
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory, compaction_graph
from langgraph_souvenir.core.extraction.episodes import PIECE_CHARACTERS
from langgraph_souvenir.core.text.sentences import pieces

RUN = 6  # a hit must show this many consecutive words of a message
COMPACTED_AFTER = timedelta(days=60)  # by then every message is old enough to be compacted
PEER_PIECES = 400  # what a peer is asked for, so that enough distinct messages are among them


@dataclass(frozen=True)
class BeamResult:
    """How one question went."""

    category: str
    recall: float
    characters: int
    assistant: tuple[bool, ...]  # for each evidence message that the assistant wrote: was it found?


def asked_at(chat: Conversation) -> datetime:
    """Return the time at which the questions are asked: a day after the last message."""
    return chat.turns[-1].at + timedelta(days=1)


def load(memory: Memory, chat: Conversation) -> None:
    """Store a chat under the user `chat.name`, with one thread for each batch."""
    for session in chat.sessions:
        messages = [
            (HumanMessage if turn.speaker == "user" else AIMessage)(
                turn.text, id=turn.id, additional_kwargs={"at": turn.at}
            )
            for turn in session
        ]
        memory.observe(messages, user_id=chat.name, thread_id=session[0].session)
    memory.flush()


def evaluate(chat: Conversation, search: Callable[[str], Found]) -> list[BeamResult]:
    return [score(chat, question, search(question.text)) for question in chat.questions]


def score(chat: Conversation, question: Question, found: Found) -> BeamResult:
    turns = {turn.id: turn for turn in chat.turns}
    shown = {turn_id for cited, text in found for turn_id in earned(chat, cited, text)}
    return BeamResult(
        question.category,
        mean(float(turn_id in shown) for turn_id in question.evidence),
        sum(len(text) for _, text in found),
        tuple(turn_id in shown for turn_id in question.evidence if turns[turn_id].speaker == "assistant"),
    )


def earned(chat: Conversation, cited: Sequence[str], text: str) -> set[str]:
    """Return the ids of the messages that a hit earns: at most the first and the last that it cites.

    The hit must show six consecutive words of the message that the other one lacks, or all of a
    message shorter than that.
    """
    ends = {*cited[:1], *cited[-1:]}
    messages = {turn.id: _words(turn.text) for turn in chat.turns if turn.id in ends}
    shown, found = _words(text), set()
    for turn_id, words in messages.items():
        wanted = _runs(words, min(RUN, len(words)))
        if len(words) >= RUN:
            wanted -= {run for other in messages.keys() - {turn_id} for run in _runs(messages[other], RUN)}
        if words and wanted & _runs(shown, min(RUN, len(words))):
            found.add(turn_id)
    return found


def recall_of(results: Iterable[BeamResult], category: str | None = None) -> float:
    return _mean(result.recall for result in results if category in (None, result.category))


def assistant_recall_of(results: Iterable[BeamResult]) -> float:
    """Return the share found of the evidence that the assistant wrote."""
    return _mean(found for result in results for found in result.assistant)


def of_souvenir(chat: Conversation, embeddings: Embeddings, *, compact: bool) -> dict[str, list[BeamResult]]:
    """Score Souvenir with default settings and, if asked, again before and after a later compaction."""
    now = asked_at(chat)
    with (
        tempfile.TemporaryDirectory() as path,
        Memory(path, embeddings=embeddings, clock=lambda: now) as memory,
    ):
        load(memory, chat)
        search = recaller(memory, chat, track=False)
        results = {"Souvenir": evaluate(chat, search)}
        if compact:
            now += COMPACTED_AFTER
            results["Souvenir, 60 days later"] = evaluate(chat, search)
            report = compaction_graph(memory).invoke({"user_id": chat.name})["report"]
            assert not report["failures"], report["failures"]
            results["Souvenir, compacted"] = evaluate(chat, search)
    return results


def of_peer(peer, chat: Conversation, ours: list[BeamResult]) -> tuple[list[BeamResult], list[BeamResult]]:
    """Score a peer at ten hits, and at as many as reach the characters that Souvenir returned.

    The peer gets the pieces that Souvenir cuts a message into. A message takes one place, with its
    best piece.
    """
    for turn in chat.turns:
        for number, piece in enumerate(pieces(turn.text.strip(), PIECE_CHARACTERS)):
            peer.add(chat.name, f"{turn.id}/{number}", piece)
    at_ten, at_equal_size = [], []
    for question, our in zip(chat.questions, ours, strict=True):
        best: dict[str, str] = {}
        for (key,), text in peer.search(chat.name, question.text, PEER_PIECES):
            best.setdefault(key.partition("/")[0], text)
        found = [((turn_id,), text) for turn_id, text in best.items()]
        fitting = 1 + sum(size < our.characters for size in accumulate(map(len, best.values())))
        at_ten.append(score(chat, question, found[:K]))
        at_equal_size.append(score(chat, question, found[:fitting]))
    return at_ten, at_equal_size


def row(name: str, results: list[BeamResult], at_equal_size: list[BeamResult]) -> str:
    overall = (recall_of(results), recall_of(at_equal_size), assistant_recall_of(results))
    by_kind = (recall_of(results, category) for category in BEAM_KINDS.values())
    characters = f"{mean(result.characters for result in results):,.0f}"
    cells = [name, *map("{:.3f}".format, overall), characters, *map("{:.3f}".format, by_kind)]
    return f"| {' | '.join(cells)} |"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def _mean(values: Iterable[float]) -> float:
    return mean(list(map(float, values)) or [float("nan")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("beam", type=Path)
    parser.add_argument("--embeddings", help="the embedder, named as for Memory(embeddings=...)")
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors from one run to the next")
    parser.add_argument("--chats", type=int, help="only the first so many chats")
    parser.add_argument("--compact", action="store_true", help="also report the recall that compaction keeps")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    chats = read_beam(options.beam)[: options.chats]
    embeddings = CachedEmbeddings(options.embeddings, options.vectors)
    print(f"{len(chats)} chats, {sum(len(chat.questions) for chat in chats)} questions")
    columns = ["System", "All", "At equal characters", "Assistant's evidence", "Characters"]
    print(f"| {' | '.join([*columns, *BEAM_KINDS.values()])} |")
    ours = [of_souvenir(chat, embeddings, compact=options.compact) for chat in chats]
    joined = {name: [result for each in ours for result in each[name]] for name in ours[0]}
    for name, results in joined.items():
        print(row(name, results, results), flush=True)
    if not options.alone:
        with tempfile.TemporaryDirectory() as scratch:
            peers = {
                "BM25": Bm25(),
                "InMemoryStore": LangGraphStore(embeddings),
                "mem0": Mem0(embeddings, Path(scratch)),
            }
            for name, peer in peers.items():
                pairs = [of_peer(peer, chat, our["Souvenir"]) for chat, our in zip(chats, ours, strict=True)]
                at_ten, at_equal_size = ([r for pair in pairs for r in pair[side]] for side in (0, 1))
                print(row(name, at_ten, at_equal_size), flush=True)
    if options.compact:
        kept = recall_of(joined["Souvenir, compacted"]) / recall_of(joined["Souvenir, 60 days later"])
        print(f"Compaction keeps {kept:.1%} of the recall.")


if __name__ == "__main__":
    main()
