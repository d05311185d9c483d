"""Conversations to compact."""

import json

from tests.support.basics import assistant, day, user

TOPICS = ["invoices", "tomatoes", "bicycles", "chess", "sourdough", "telescopes", "mortgages", "kayaks"]


def chat(memory, number=0, *, turns=4, user_id="ann", **whose):
    """One thread on day `number`, of twice `turns` episodes, in which no rule finds a fact."""
    topic, messages = TOPICS[number % len(TOPICS)], []
    for turn in range(turns):
        ticket = f"OPS-{1000 + 100 * number + turn}"
        messages += [
            user(f"What does ticket {ticket} say about {topic}?", id=f"q{number}.{turn}"),
            assistant(
                f"That ticket lists {turn + 2} open problems with the {topic}.", id=f"a{number}.{turn}"
            ),
        ]
    memory.observe(messages, user_id=user_id, thread_id=f"t{number}", at=day(number), **whose)


def summaries(memory, user_id="ann", status="active"):
    return [record for record in memory.records(user_id=user_id, status=status) if record.level]


def faithful(request):
    """A scripted model: it finds no facts, and summarises by repeating the first record."""
    if "Summarise" not in request.system:
        return '{"facts": []}'
    return json.loads(request.last)[0]["text"]
