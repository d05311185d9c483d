import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from langgraph_souvenir import Memory
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.embedding.local import LocalEmbeddings
from langgraph_souvenir.stores.index.postings import Postings
from tests.support.basics import day, fake_key, texts, user

THINGS = ["printer", "kettle", "ladder", "invoice", "fence", "window", "garage", "drawer", "carpet", "router"]
STATES = [
    "arrived",
    "broke",
    "moved",
    "leaked",
    "vanished",
    "rattled",
    "cracked",
    "faded",
    "jammed",
    "returned",
]
CHATTER = [f"The {thing} {state} during the morning." for thing in THINGS for state in STATES]


def best(memory, query, **options):
    return memory.recall(query, user_id="ann", **options)[0].record.text


@pytest.mark.parametrize(
    ("wanted", "others", "query"),
    [
        ("我最喜欢的城市是成都。", ["明天我要去北京开会。", "这本书都很好看。"], "成都"),
        ("ฉันชอบไปเที่ยวเชียงใหม่มาก", ["วันนี้อากาศร้อนมาก", "ฉันทำงานที่กรุงเทพ"], "เชียงใหม่"),
        ("저는 부산에서 살고 있어요.", ["오늘 날씨가 좋아요.", "내일 서울에 가요."], "부산"),
        ("Я давно живу в Казани.", ["Сегодня холодная погода.", "Завтра еду в Москву."], "Казань"),
        ("أسكن في القاهرة منذ سنوات", ["الطقس جميل اليوم", "أحب شرب القهوة"], "قاهرة"),
        ("Le déploiement a échoué", ["La réunion est reportée", "Le café est froid"], "deploiement echoue"),
    ],
)
def test_finds_words_in_any_script(memory, wanted, others, query):
    memory.observe([*others, wanted, *others[::-1]], user_id="ann")
    assert best(memory, query) == wanted


@pytest.mark.parametrize("name", ["PAY-22{}", "ERR_QUEUE_{}", "src/app{}.ts", "884{}"])
def test_an_exact_identifier_comes_first_however_old(memory, name):
    for number in range(10, 40):
        at = day(-400 if number == 17 else 0)
        memory.observe(f"{name.format(number)} fails at checkout.", user_id="ann", thread_id="1", at=at)
    for number in (25, 17):
        assert best(memory, name.format(number)).startswith(name.format(number))
        assert best(memory, f"What is wrong with {name.format(number)}?").startswith(name.format(number))


def test_a_store_of_one_is_searched(memory):
    memory.remember("Our staging database runs on Postgres.", user_id="ann")
    assert "Postgres" in best(memory, "Which database do we use for staging?")
    assert memory.recall("What is the capital of Peru?", user_id="ann") == []


def test_a_nearer_memory_is_never_less_relevant(memory):
    said = ["Dogs need long walks.", "Puppies chew shoes.", "Cats sleep all day.", "Parrots can talk."]
    for text in said:
        memory.remember(text, user_id="ann")
    query, embed = "canine pets and animals", LocalEmbeddings().vector
    hits = sorted(memory.recall(query, user_id="ann"), key=lambda hit: embed(hit.record.text) @ embed(query))
    relevances = [hit.parts["relevance"] for hit in hits]
    assert len(hits) > 2 and relevances == sorted(relevances)


def test_relevance_beats_recency(memory):
    memory.observe("The spare key is under the geranium pot.", user_id="ann", thread_id="old", at=day(-365))
    memory.observe(CHATTER, user_id="ann", thread_id="new")
    assert "geranium" in best(memory, "Where did I hide the spare key?")


@pytest.mark.parametrize(
    "repeat", ["The deploy failed because of a timeout.", "Deploy {} failed on a timeout."]
)
def test_fifty_repeats_leave_room_for_another_thing(memory, repeat):
    memory.observe("The deploy also broke when the disk was full.", user_id="ann", at=day(-9))
    memory.observe([user(repeat.format(n), id=str(n)) for n in range(50)], user_id="ann", thread_id="1")
    found = str(texts(memory.recall("Why did the deploy fail?", user_id="ann")))
    assert "timeout" in found and "disk was full" in found


def test_a_fact_and_its_episode_take_one_place(memory):
    memory.observe("Guess what, I am allergic to peanuts. Found out at the clinic.", user_id="ann")
    assert len(memory.records(user_id="ann")) == 2 and len(memory.recall("peanuts", user_id="ann")) == 1


def test_a_preference_is_found_by_a_request_that_shares_no_word(memory):
    memory.observe([*CHATTER[:40], "I never eat meat or fish."], user_id="ann")
    assert "never eat meat" in best(memory, "Can you recommend a restaurant for dinner?")


def test_a_named_date_or_speaker_decides(memory):
    for name, number in (("Ann", -40), ("Bob", -20), ("Ann", -1)):
        memory.observe(
            [user(f"Painted wall {-number}.", name=name)], user_id="ann", thread_id=number, at=day(number)
        )
    assert best(memory, "Which wall was painted in January 2024?") == "Painted wall 40."
    assert best(memory, "Which wall did Bob paint?") == "Painted wall 20."


def test_the_score_is_the_sum_of_its_parts_and_use_is_tracked(folder, clock):
    with Memory(folder, clock=clock) as memory:
        memory.remember("I live in Lyon.", user_id="ann", importance=0.5, at=day(-30))
        memory.recall("Where do I live?", user_id="ann", track=False)
        [hit] = memory.recall("Where do I live?", user_id="ann")
    assert hit.parts == pytest.approx({"relevance": 0.4, "recency": 0.1, "frequency": 0, "importance": 0.1})
    assert hit.score == pytest.approx(0.6) and hit.explain().startswith(
        "0.60 = relevance 0.40 + recency 0.10"
    )
    with Memory(folder, clock=clock, weights={"frequency": 1}) as memory:
        [hit] = memory.recall("Where do I live?", user_id="ann")
    assert hit.record.uses == 1 and hit.parts["frequency"] == pytest.approx(np.log(2) / 5)


def test_k_and_the_token_budget_hold(memory):
    memory.observe([f"The {thing} in the kitchen needs repair." for thing in THINGS], user_id="ann")
    assert len(memory.recall("kitchen repair", user_id="ann")) == 8
    for budget in (5, 25):
        found = texts(memory.recall("kitchen repair", user_id="ann", max_tokens=budget))
        assert found and sum(map(tokens, found)) <= budget


@pytest.mark.parametrize("k", [0, -1, 2.5, "8", True, None, 10**6])
def test_a_bad_k_says_what_is_allowed(memory, k):
    with pytest.raises(ValueError, match="k must be a whole number from 1 to"):
        memory.recall("anything", user_id="ann", k=k)


def test_users_and_spaces_are_apart(memory):
    for owner in ({"user_id": "team"}, {"user_id": "team2"}, {"space": "team"}):
        memory.remember(f"The dashboard is that of {owner}.", **owner)
    assert texts(memory.recall("dashboard", user_id="team")) == [
        "The dashboard is that of {'user_id': 'team'}."
    ]
    found = memory.recall("dashboard", user_id="team2", spaces=["team"])
    assert {(hit.record.user_id, hit.record.space) for hit in found} == {("team2", None), (None, "team")}


class Compressed(Embeddings):
    """Like E5 and its kind, it gives even unrelated texts a high cosine. It notes what it is sent."""

    def __init__(self):
        self.seen = []

    def embed_query(self, text):
        self.seen.append(text)
        return [*LocalEmbeddings().embed_query(text), 2.0]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_floors_follow_the_embedder_which_sees_no_secret(folder):
    with Memory(folder, embeddings=(embeddings := Compressed())) as memory:
        memory.observe([*CHATTER[:10], f"My puppy chewed the token {fake_key()}"], user_id="ann")
        assert "puppy" in best(memory, f"What did the dog eat? {fake_key()}")
        assert memory.recall("What is the capital of Peru?", user_id="ann") == []
    assert fake_key() not in str(embeddings.seen)


def test_words_carry_recall_when_vectors_mean_nothing(folder):
    with Memory(folder, embeddings=DeterministicFakeEmbedding(size=16)) as memory:
        memory.observe(CHATTER, user_id="ann")
        assert best(memory, "Has the kettle leaked?") == "The kettle leaked during the morning."


def test_recall_is_the_same_after_reopening(folder, clock):
    found = []
    for _ in range(2):
        with Memory(folder, clock=clock) as memory:
            for start in range(0, 30, 3):
                memory.observe(CHATTER[start : start + 3], user_id="ann", thread_id=start % 2)
            found.append(
                [
                    (h.record.id, pytest.approx(h.score, abs=0.002))
                    for h in memory.recall("kettle broke", user_id="ann", track=False)
                ]
            )
    assert found[0] == found[1] != []


def test_postings_agree_with_a_plain_dictionary():
    generator, postings, plain = random.Random(7), Postings(), {}
    for row in range(2_000):
        terms = [str(generator.randrange(300)) for _ in range(generator.randrange(8))]
        postings.add(row, terms)
        for term in terms:
            plain.setdefault(term, []).append(row)
        probe = str(generator.randrange(310))
        assert sorted(postings.rows(probe)) == plain.get(probe, [])
    postings.renumber(np.where(np.arange(2_000) % 2, -1, np.arange(2_000) // 2))
    assert all(sorted(postings.rows(t)) == [r // 2 for r in rows if r % 2 == 0] for t, rows in plain.items())


def test_a_question_is_heard_after_other_words(memory):
    memory.remember("I live in Lyon.", user_id="ann")
    assert "Lyon" in best(memory, "Thanks for the pancake recipe, the kids loved it. Where do I live again?")
    assert "Lyon" in best(memory, "I am allergic to peanuts. Where do I live?")


def test_recall_does_not_wait_while_use_counts_are_written(memory, monkeypatch):
    memory.remember("I live in Lyon.", user_id="ann")
    table, during = engine_of(memory).repository.database.table, []

    def update(rows, update=table.update):
        with ThreadPoolExecutor() as other:
            during.extend(other.submit(memory.recall, "Lyon", user_id="ann", track=False).result(30))
        update(rows)

    monkeypatch.setattr(table, "update", update)
    memory.recall("Lyon", user_id="ann")
    memory.flush()
    assert [hit.record.uses for hit in during] == [1]
    assert memory.records(user_id="ann")[0].uses == 1


def test_a_homonym_alone_does_not_make_a_query_on_topic(memory):
    memory.observe([*CHATTER, "The team is in bad form since the winter transfers."], user_id="ann")
    assert memory.recall("How do tides form?", user_id="ann") == []
    assert "team" in best(memory, "Who is in bad form?")
