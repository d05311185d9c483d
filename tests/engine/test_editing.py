"""A message that is edited after compaction has archived its episode."""

import pytest

from langgraph_souvenir import compaction_graph
from tests.support.basics import assistant, texts, user
from tests.support.compaction import chat


@pytest.mark.parametrize(
    ("said", "word", "edited"),
    [
        ("I am allergic to peanuts.", "peanuts", "I am allergic to walnuts."),
        ("Why did invoice INV-7731 bounce in Ghent?", "INV-7731", "Why did the invoice bounce?"),
    ],
)
def test_an_archived_wording_is_outdated_and_erased_with_the_new_one(memory, clock, said, word, edited):
    chat(memory)
    turn = [user(said, id="m1"), assistant("I will bear that in mind from here on.", id="m2")]
    memory.observe(turn, user_id="ann", thread_id="t0")
    clock.advance(days=30)
    assert compaction_graph(memory).invoke({})["report"]["archived"] == 10
    assert word in str(texts(memory.recall(said, user_id="ann")))

    new = memory.observe([user(edited, id="m1")], user_id="ann", thread_id="t0")[0]
    for unfold in (True, False):
        assert word not in str(texts(memory.recall(said, user_id="ann", unfold=unfold)))
    assert "OPS-1001" in memory.recall("OPS-1001", user_id="ann")[0].record.text

    memory.forget([new.id], user_id="ann")
    assert word not in str(memory.records(user_id="ann", status=None))
