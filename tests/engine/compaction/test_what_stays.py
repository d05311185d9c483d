from datetime import timedelta

import pytest

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory, compaction_graph
from tests.support.basics import day, texts
from tests.support.compaction import chat, summaries


def compact(memory, clock, days, **settings):
    clock.advance(days=days)
    assert not compaction_graph(memory, **settings).invoke({})["report"]["failures"]


@pytest.mark.parametrize("expires", [20, 90])
def test_a_record_with_an_expiry_gets_into_no_summary_or_inferred_fact(memory, clock, expires):
    for number in range(5):
        text = "The Quokka pop-up shop sells discounted kayaks."
        memory.remember(text, user_id="ann", kind="episodic", at=day(number), expires_at=day(expires))
    chat(memory)
    compact(memory, clock, 60)
    lasting = [record for record in memory.records(user_id="ann", status=None) if not record.expires_at]
    assert summaries(memory) and "quokka" not in repr([(r, r.key_terms) for r in lasting]).lower()


def test_where_finds_an_archived_episode_among_many_better_summaries(folder, clock):
    with Memory(folder, clock=clock, embeddings=WordEmbeddings()) as memory:
        for number in range(24):
            for n in range(4):
                text, tags = f"The parcel {n} is late.", {"depot": "Leeds"}
                if number == 11:
                    text, tags = f"The parcel {n} is late, and wet and torn and open too.", {"depot": "York"}
                memory.remember(text, user_id="ann", kind="episodic", at=day(number), metadata=tags)
        compact(memory, clock, 31)
        assert not memory.records(user_id="ann", kind="episodic")
        hits = memory.recall("The parcel is late.", user_id="ann", where={"depot": "York"})
        assert hits and all(hit.record.metadata == {"depot": "York"} for hit in hits)
        assert len(memory.records(user_id="ann", status=None, where={"depot": "York"})) == 4


def test_the_profile_outlasts_fading_and_retention(memory, clock):
    said = [
        "My name is Ann.",
        "I speak Dutch.",
        "I live in Lyon.",
        "I work at Acme.",
        "I am allergic to nuts.",
    ]
    memory.observe([("user", text) for text in [*said, "I am a nurse."]], user_id="ann", thread_id="1")
    memory.pin(memory.remember("The gate sticks.", user_id="ann", importance=0.1).id, user_id="ann")
    before = texts(memory.profile(user_id="ann"))
    for _ in range(3):
        compact(memory, clock, 2_000, retention=timedelta(days=30))
    assert not memory.records(user_id="ann", kind="episodic", status=None)
    assert len(before) == 7 and texts(memory.profile(user_id="ann")) == before


def test_a_faded_fact_is_not_merged_into_another_scopes(memory, clock):
    memory.remember("The gate sticks.", user_id="ann", importance=0.1, scope="shop")
    compact(memory, clock, 5_000)
    again = memory.remember("The gate sticks.", user_id="ann", scope="blog")
    compact(memory, clock, 1)
    assert memory.get(again.id, user_id="ann").mentions == 1
