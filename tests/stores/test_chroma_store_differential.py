"""Random operations on a ChromaStore and on LangGraph's InMemoryStore must give the same answers."""

import random

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langgraph.store.memory import InMemoryStore

from langgraph_souvenir import ChromaStore

LABELS = ["a", "ab", "A", "é", "%", "a b"]
INDEX = {"embed": DeterministicFakeEmbedding(size=16), "dims": 16, "fields": ["text", "tags[*]"]}


def namespace(rng, least=1, labels=LABELS):
    return tuple(rng.choices(labels, k=rng.randint(least, 2)))


def value(rng):
    tags = [f"tag {rng.random()}" for _ in range(rng.randint(0, 3))]
    meta = {"even": rng.random() < 0.5, "pair": [1, rng.randint(0, 1)]}
    return {"text": f"note {rng.random()}", "n": rng.randint(0, 5), "tags": tags, "meta": meta}


def some_filter(rng):
    operator = rng.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
    nested = [{"meta": {"even": True}}, {"meta": {"pair": [1, 0]}, "n": {"$gt": 0, "$lt": 5}}]
    return rng.choice([None, {}, {"n": 3}, {"absent": None}, {"n": {operator: rng.randint(0, 5)}}, *nested])


def plain(items):
    return [(item.namespace, item.key, item.value) for item in items if item]


@pytest.mark.parametrize("seed", range(3))
def test_it_answers_as_the_in_memory_store_does(folder, seed):
    rng, theirs, compared = random.Random(seed), InMemoryStore(index=INDEX), 0
    with ChromaStore(folder, index=INDEX, redact=False) as ours:
        for _ in range(80):
            address = namespace(rng, labels=LABELS[: rng.randint(2, 6)]), rng.choice("xyz")
            theirs.delete(*address)  # it would keep the vectors of an overwritten value
            if rng.random() < 0.2:
                ours.delete(*address)
            else:
                new, index = value(rng), rng.choice([None, None, ["text"], ["text", "tags[0]"]])
                ours.put(*address, new, index)
                theirs.put(*address, new, index)
            assert plain([ours.get(*address)]) == plain([theirs.get(*address)])

            prefix, wanted = namespace(rng, least=0)[: rng.randint(0, 2)], some_filter(rng)
            listed = [plain(store.search(prefix, filter=wanted, limit=999)) for store in (ours, theirs)]
            assert sorted(listed[0], key=str) == sorted(listed[1], key=str)
            page = {"limit": rng.randint(1, 6), "offset": rng.randint(0, 3)}
            assert (
                plain(ours.search(prefix, filter=wanted, **page))
                == listed[0][page["offset"] :][: page["limit"]]
            )

            query = f"query {rng.random()}"
            found, expected = (s.search(prefix, query=query, filter=wanted, **page) for s in (ours, theirs))
            assert plain(found) == plain(expected)
            assert [item.score for item in found] == pytest.approx([i.score for i in expected], abs=1e-5)
            compared += len(found)

            paths = {side: namespace(rng, 0, [*LABELS[:2], "*"]) for side in ("prefix", "suffix")}
            depth = rng.choice([None, 1])
            filled = InMemoryStore()  # it also lists namespaces that were only read, or are empty again
            for item in theirs.search((), limit=999):
                filled.put(item.namespace, item.key, {})
            listings = [store.list_namespaces(**paths, max_depth=depth, **page) for store in (ours, filled)]
            assert listings[0] == listings[1]
    assert compared > 50
