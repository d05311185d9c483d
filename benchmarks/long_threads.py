"""What the three nodes add to a turn as its thread grows: python -m benchmarks.long_threads locomo10.json

The thread grows a turn at a time, so it holds the sections that were recalled into it. The graph saves
after each node, not beside the next, so that the nodes' own time can be told from LangGraph's.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from benchmarks.datasets import read_locomo
from langgraph_souvenir import ExtractNode, Memory, RecallNode, RedactNode

LENGTHS, TURNS = (10, 100, 1_000), 30


def agent(memory: Memory, spent: list[float]):
    def timed(node):
        def step(state, config):
            start = time.perf_counter()
            update = node.invoke(state, config)
            spent.append(time.perf_counter() - start)
            return update

        return type(node).__name__, step

    def model(state):
        return {"messages": [AIMessage(f"That makes {len(state['messages'])} messages.")]}

    steps = [timed(RedactNode(memory)), timed(RecallNode(memory)), model, timed(ExtractNode(memory))]
    builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "RedactNode")
    return builder.compile(checkpointer=InMemorySaver())


def measure(length: int, texts: list[str]) -> str:
    spent, times, messages = [], [], []
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        memory.observe(texts[-500:], user_id="user", thread_id="earlier")
        graph, config = agent(memory, spent), {"configurable": {"thread_id": "long", "user_id": "user"}}

        def turn(text):
            return graph.invoke({"messages": [HumanMessage(text)]}, config, durability="sync")

        filler = iter(texts[TURNS:])
        while len(messages) < length:
            messages = turn(next(filler))["messages"]
        config["configurable"] |= graph.get_state(config).config["configurable"]
        for text in texts[:TURNS]:  # the same words at every length, each time from the same checkpoint
            spent.clear()
            start = time.perf_counter()
            turn(text)
            times.append((sum(spent), time.perf_counter() - start - sum(spent)))
    return " | ".join(f"{1000 * value:.0f}" for value in np.median(times, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    texts = [turn.text for each in read_locomo(parser.parse_args().locomo) for turn in each.turns]
    print("| Messages in the thread | In the three nodes, ms | In LangGraph, ms |")
    for length in LENGTHS:
        print(f"| {length:,} | {measure(length, texts)} |")


if __name__ == "__main__":
    main()
