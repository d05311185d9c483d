"""What the three nodes add to a turn as its thread grows: python -m benchmarks.turns locomo10.json"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from benchmarks.datasets import read_locomo
from benchmarks.speed import race
from langgraph_souvenir import ExtractNode, Memory, RecallNode, RedactNode

LENGTHS, TURNS = (10, 100, 1_000), 30


def agent(before: list, after: list):
    def model(state):
        return {"messages": [AIMessage(f"That makes {len(state['messages'])} messages.")]}

    builder = StateGraph(MessagesState).add_sequence([*before, model, *after])
    return builder.add_edge(START, next(iter(builder.nodes))).compile(checkpointer=InMemorySaver())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    texts = [turn.text for each in read_locomo(parser.parse_args().locomo) for turn in each.turns]
    print("| Messages in the thread | Without memory, ms | With the nodes, ms |")
    for length in LENGTHS:
        with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
            memory.observe(texts[-500:], user_id="user", thread_id="earlier")
            graphs = {
                "bare": agent([], []),
                "nodes": agent([RedactNode(memory), RecallNode(memory)], [ExtractNode(memory)]),
            }
            config = {"configurable": {"thread_id": "long", "user_id": "user"}}
            speak = {
                name: lambda said, graph=graph, config=config: graph.invoke(
                    {"messages": list(map(HumanMessage, said))}, config
                )
                for name, graph in graphs.items()
            }
            race(speak, [texts[:length]])
            times = race(speak, [[text] for text in texts[length : length + TURNS]])
        print(f"| {length:,} | {np.median(times['bare']):.1f} | {np.median(times['nodes']):.1f} |")


if __name__ == "__main__":
    main()
