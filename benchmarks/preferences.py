"""Whether a stated preference is recalled by a later request.

python -m benchmarks.preferences prefeval/ locomo10.json
"""

import argparse
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from langchain_core.messages import HumanMessage

from benchmarks import locomo
from benchmarks.datasets import Conversation, read_locomo, read_prefeval
from benchmarks.vectors import CachedEmbeddings
from langgraph_souvenir import Memory

UNRELATED_TURNS, UNRELATED_FACTS = 300, 200


def load(memory: Memory, chatter: Conversation, stated: dict[str, dict], seed: int) -> None:
    """Store the unrelated turns, and each topic's preference in a thread of its own."""
    generator = random.Random(seed)
    locomo.load(memory, chatter, "user")
    for topic, case in stated.items():
        at = generator.choice(chatter.turns).at
        memory.observe([HumanMessage(case["preference"], id=topic)], user_id="user", thread_id=topic, at=at)
    memory.flush()


def trial(
    memory: Memory, chatter: Conversation, stated: dict[str, dict], facts: list[str], seed: int
) -> dict:
    """For each topic: whether it became a fact, was recalled, and was recalled among unrelated facts."""
    generator = random.Random(seed)
    load(memory, chatter, stated, seed)
    cited = {i for record in memory.records(user_id="user") if record.is_fact for i in record.message_ids}

    def recalled(topic: str) -> bool:
        hits = memory.recall(stated[topic]["question"], user_id="user", k=10, track=False)
        return any(topic in hit.record.message_ids for hit in hits)

    before = {topic: recalled(topic) for topic in stated}
    for fact in generator.sample(facts, UNRELATED_FACTS):
        memory.remember(fact, user_id="user", at=generator.choice(chatter.turns).at)
    return {topic: (topic in cited, before[topic], recalled(topic)) for topic in stated}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefeval", type=Path)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--model", help="provider:name of a chat model that extracts the facts")
    options = parser.parse_args()
    topics, conversations = read_prefeval(options.prefeval), read_locomo(options.locomo)
    embeddings, results = CachedEmbeddings(), defaultdict(list)
    for user in range(max(map(len, topics.values()))):
        chatter = conversations[user % len(conversations)]
        facts = [fact for other in conversations if other is not chatter for fact in other.observations]
        chatter = replace(chatter, turns=chatter.turns[:UNRELATED_TURNS])
        stated = {topic: cases[user] for topic, cases in topics.items() if user < len(cases)}
        settings = {
            "embeddings": embeddings,
            "model": options.model,
            "clock": lambda c=chatter: c.turns[-1].at,
        }
        with tempfile.TemporaryDirectory() as folder, Memory(folder, **settings) as memory:
            outcomes = trial(memory, chatter, stated, facts, user).values()
        results["All"] += outcomes
        results["Tuned on" if user < 24 else "Held out"] += outcomes
    print(
        f"| Preferences | Count | Became a fact | Recalled | Recalled among {UNRELATED_FACTS} other facts |"
    )
    for name, outcomes in results.items():
        shares = " | ".join(f"{mean(column):.1%}" for column in zip(*outcomes, strict=True))
        print(f"| {name} | {len(outcomes)} | {shares} |")


if __name__ == "__main__":
    main()
