"""What memory adds to a turn, on BEAM's chats: python -m benchmarks.turns DATA/beam

A model replays each chat's replies. The systems take each turn in a shuffled order, with the same
embedder, and background work ends before the next is timed. What memory adds is the time of a turn less
that of the same agent without memory, so it includes LangGraph's extra steps and checkpoints.
"""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import httpx
import numpy as np
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from benchmarks.datasets import Conversation, read_beam
from benchmarks.peers import Mem0
from langgraph_souvenir import ExtractNode, Memory, MemoryMiddleware, RecallNode, RedactNode
from langgraph_souvenir.examples.stand_in import StandIn
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings
from tests.support.servers import Server

WAYS = ("nodes", "middleware")
RECALL, MEM0 = "One recall of an unseen message", "mem0: search and add(infer=False)"
WARM_UP = 5  # turns of each chat that are not counted


class Exchange(NamedTuple):
    user: str
    thread: str
    message: str
    reply: str
    is_warm: bool


def exchanges(chat: Conversation, most: int) -> list[Exchange]:
    pairs = [(a, b) for a, b in pairwise(chat.turns) if (a.speaker, b.speaker) == ("user", "assistant")]
    return [
        Exchange(chat.name, f"{chat.name} {asked.session}", asked.text, reply.text, number >= WARM_UP)
        for number, (asked, reply) in enumerate(pairs[:most])
    ]


def agent(way: str, memory: Memory | None) -> Callable[[Exchange], None]:
    """Return a function that runs one turn, on the nodes or on the middleware."""
    replies: list[str] = []
    model = StandIn(script=lambda _: AIMessage(replies.pop()))
    if way == "middleware":
        middleware = [MemoryMiddleware(memory)] if memory else []
        graph = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    else:
        steps = [("model", lambda state: {"messages": [model.invoke(state["messages"])]})]
        if memory:
            before = [("redact", RedactNode(memory)), ("recall", RecallNode(memory))]
            steps = [*before, *steps, ("extract", ExtractNode(memory))]
        builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, steps[0][0])
        graph = builder.compile(checkpointer=InMemorySaver())

    def turn(exchange: Exchange) -> None:
        replies.append(exchange.reply)
        config = {"configurable": {"thread_id": exchange.thread, "user_id": exchange.user}}
        graph.invoke({"messages": [HumanMessage(exchange.message)]}, config)

    return turn


def mem0_turn(folder: Path) -> Callable[[Exchange], None]:
    mem0 = Mem0(LocalEmbeddings(), folder)

    def turn(exchange: Exchange) -> None:
        mem0.search(exchange.user, exchange.message, 8)
        mem0.add(exchange.user, "message", exchange.message)
        mem0.add(exchange.user, "reply", exchange.reply)

    return turn


def latency(turns: list[Exchange], folder: Path, clock: Callable[[], float]) -> Iterator[str]:
    with ExitStack() as stack:
        memories = {name: stack.enter_context(Memory(folder / name)) for name in (*WAYS, "recall")}
        systems = {
            RECALL: lambda turn: memories["recall"].recall(turn.message, user_id=turn.user),
            MEM0: mem0_turn(folder / "mem0"),
            **{way: agent(way, memories[way]) for way in WAYS},
            **{f"bare {way}": agent(way, None) for way in WAYS},
        }
        times, order = defaultdict(list), random.Random(0)
        for turn in turns:
            for name in order.sample(list(systems), len(systems)):
                start = clock()
                systems[name](turn)
                times[name] += [1000 * (clock() - start)] * turn.is_warm
                if name in WAYS:
                    memories[name].flush()
            said = [HumanMessage(turn.message), AIMessage(turn.reply)]
            memories["recall"].observe(said, user_id=turn.user, thread_id=turn.thread)
    added = {f"Added by the {way}": np.subtract(times[way], times[f"bare {way}"]) for way in WAYS}
    yield f"| Milliseconds, {len(times[RECALL])} turns | p50 | p95 | p50 in recalls |"
    for name, spent in {RECALL: times[RECALL], **added, MEM0: times[MEM0]}.items():
        median, high = np.percentile(spent, [50, 95])
        yield f"| {name} | {median:.1f} | {high:.1f} | {median / np.median(times[RECALL]):.1f} |"


def throughput(turns: list[Exchange], folder: Path, clock: Callable[[], float]) -> Iterator[str]:
    """Run the turns back to back, and count the time until all background work is done."""

    def rate(run: Callable[[Exchange], None], finish: Callable[[], object] = lambda: None) -> str:
        start = clock()
        for turn in turns:
            run(turn)
        finish()
        return f"{len(turns) / (clock() - start):.1f}"

    yield "| Under steady load | Turns a second |"
    for way in WAYS:
        with Memory(folder / way) as memory:
            yield f"| An agent with the {way} | {rate(agent(way, memory), memory.flush)} |"
    yield f"| {MEM0}, with no agent | {rate(mem0_turn(folder / 'mem0'))} |"


def requests(turns: list[Exchange], folder: Path, _: Callable[[], float]) -> Iterator[str]:
    """Count the requests to a Chroma server that a turn waits for: all but those of background threads."""
    sent, send = [], httpx.Client.send

    def counted(client: httpx.Client, request: httpx.Request, **options) -> httpx.Response:
        if not threading.current_thread().name.startswith("souvenir"):
            sent.append(request.url.path.rpartition("/")[2])
        return send(client, request, **options)

    yield "| Requests that a turn waits for | p50 | Most | Turns at each count | A thread's first, p50 |"
    for way in WAYS:
        with Server(folder / way) as server, Memory(server.url) as memory:
            run, warm, first = agent(way, memory), [], []
            with patch.object(httpx.Client, "send", counted):
                for before, turn in pairwise([None, *turns]):
                    sent.clear()
                    run(turn)
                    (warm if before and before.thread == turn.thread else first).append(len(sent))
                    memory.flush()
        spread = ", ".join(f"{count}: {times}" for count, times in sorted(Counter(warm).items()))
        yield f"| The {way} | {np.median(warm):.0f} | {max(warm)} | {spread} | {np.median(first):.0f} |"


def main() -> None:
    parts = {part.__name__: part for part in (latency, throughput, requests)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("beam", type=Path)
    parser.add_argument("--chats", nargs="+", help="the numbers of the chats to replay (default: all)")
    parser.add_argument("--turns", type=int, default=40, help="the most turns of each chat (default: 40)")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    chats = [c for c in read_beam(options.beam) if not options.chats or c.name.split("-")[1] in options.chats]
    turns = [turn for chat in chats for turn in exchanges(chat, options.turns)]
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            clock = time.process_time if options.cpu else time.perf_counter
            print(*parts[name](turns, Path(folder), clock), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
