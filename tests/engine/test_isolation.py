"""Seeded runs of writes, recalls, compaction and erasure."""

import random
import re
from datetime import timedelta

import pytest

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory, compaction_graph
from langgraph_souvenir.core.compaction import summaries
from langgraph_souvenir.core.records import Event, Owner
from langgraph_souvenir.engine.erasure.finder import RecordFinder
from langgraph_souvenir.engine.erasure.plan import ErasurePlan
from langgraph_souvenir.engine.memory import engine_of
from tests.support.basics import assistant, user

USERS, SCOPES = ("ann", "bob"), (None, "shop", "blog")
NAME = re.compile(r"zq[a-z]{7}")
SAYINGS = [
    ("I live in {}.", "{} sounds lovely."),
    ("I am allergic to {}.", "Which meals had {} in them?"),
    ("My sister works at {}.", "Do you visit {} often?"),
    ("J'adore {}.", "{} est un très bon choix."),
    ("Has the parcel from {} come?", "The parcel from {} is at the depot."),
]
# Everyone says these, so that there is something to merge, link and infer across the borders.
COMMON = [
    "The billing export crashed on the staging server.",
    "I prefer green tea.",
    "My number is 07700 900123.",
]


@pytest.fixture
def memory(folder, clock):
    with Memory(folder, clock=clock, embeddings=WordEmbeddings()) as opened:
        yield opened


def new_name(chance):
    return "Zq" + "".join(chance.choices("bcfgkmptvw", k=7))


def turn(chance, name, step):
    saying, reply = (each.format(name) for each in chance.choice(SAYINGS))
    return [user(f"{saying} {chance.choice(COMMON)}", id=f"q{step}"), assistant(reply, id=f"a{step}")]


def names_in(record):
    return set(NAME.findall(repr((record, record.key_terms, record.claim)).lower()))


def by_home(memory):
    homes = {(name, scope): [] for name in USERS for scope in SCOPES}
    for name in USERS:
        for record in memory.records(user_id=name, status=None):
            homes[name, record.scope].append(record)
    return homes


@pytest.mark.parametrize("seed", range(3))
def test_nothing_crosses_between_users_or_scopes(memory, clock, seed):
    chance, home_of, seen = random.Random(seed), {}, set()
    for step in range(70):
        clock.advance(days=1)
        home = name, scope = chance.choice(USERS), chance.choice(SCOPES)
        before, thread = by_home(memory), f"thread {chance.randrange(3)}"
        [action] = chance.choices(
            ["say", "note", "recall", "compact", "forget", "forget_all"], [16, 2, 5, 3, 3, 1]
        )
        home_of[(word := new_name(chance)).lower()] = home
        if action == "say":
            memory.observe(turn(chance, word, step), user_id=name, scope=scope, thread_id=thread)
        elif action == "note":
            memory.remember(f"I work at {word}.", user_id=name, scope=scope, metadata={"by": word})
        elif action == "recall":
            query = f"{chance.choice(list(home_of))} {chance.choice(COMMON)}"
            hits = memory.recall(query, user_id=name, scope=scope, spread=2, k=20)
            for record in [*(hit.record for hit in hits), *memory.profile(user_id=name, scope=scope)]:
                assert record.user_id == name and record.scope in (None, scope)
        elif action == "compact":
            retention = chance.choice([None, timedelta(days=30)])
            assert not compaction_graph(memory, retention=retention).invoke({})["report"]["failures"]
        elif action == "forget" and before[home]:
            memory.forget(chance.choice(before[home]).id, user_id=name)
        elif action == "forget_all" and scope:
            memory.forget_all(user_id=name, scope=scope)
            assert not by_home(memory)[home]

        after = by_home(memory)
        place = {record.id: each for each, records in after.items() for record in records}
        for each, records in after.items():
            for record in records:
                assert {home_of[word] for word in names_in(record)} <= {each}, (step, action)
                targets = [record.parent, *(link.target for link in record.links)]
                assert {place.get(target, each) for target in targets} <= {each}, (step, action)
                seen |= {record.category, *(link.type for link in record.links)}
            # What has no scope is recalled in all of its user's, so its erasure reaches them.
            is_reached = each == home or (action == "forget" and each[0] == name and scope is None)
            if action not in ("compact", "recall") and not is_reached:
                assert records == before[each], (step, action)
    assert {"summary", "related", "derived_from"} <= seen


class FullScan(RecordFinder):
    """Answers every search with every record."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.records = self.everything()

    def everything_found(self, *_):
        return self.records

    with_words = of_thread = of_messages = linked_with = everything_found

    def summaries_during(self, _):
        return [record for record in self.records if record.level]

    def around(self, episode, step):
        thread = [r for r in self.records if r.kind == "episodic" and r.thread_id == episode.thread_id][
            ::step
        ]
        return iter(thread[[r.id for r in thread].index(episode.id) + 1 :])


def planned(memory, finder_type, remove):
    engine = engine_of(memory)
    plan = ErasurePlan(
        finder_type(engine.repository, Owner.of("ann")), Event(engine.now(), "rebuilt", "test")
    )
    remove(plan)
    plan.finish()
    return plan


@pytest.mark.parametrize(("seed", "is_crowded"), [(0, False), (1, False), (2, True)])
def test_the_index_finds_all_that_a_full_scan_does(memory, clock, monkeypatch, seed, is_crowded):
    if is_crowded:  # as in a very large memory, summaries have no room to list all that is under them
        monkeypatch.setattr(summaries, "_KEY_TERM_BYTES", 300)
        monkeypatch.setattr(summaries, "_MESSAGE_ID_BYTES", 30)
    chance = random.Random(seed)
    names = [new_name(chance) for _ in range(12)]
    for step in range(90):
        clock.advance(days=chance.choice([0, 0, 9]))
        said = turn(chance, chance.choice(names), chance.choice([step] * 9 + [step // 2]))
        memory.observe(said, user_id="ann", thread_id=f"thread {step // 8 % 4}")
        if step in (40, 80):
            memory.remember(
                f"Always ring {chance.choice(names)}.", user_id="ann", kind="procedural", agent="a"
            )
            compaction_graph(memory, retention=timedelta(days=200)).invoke({})
    records = memory.records(user_id="ann", status=None)
    assert max(record.level for record in records) == 2
    facts = [record for record in records if record.is_fact]
    removals = [
        *(
            lambda plan, r=r: plan.remove([r], echoes=True)
            for r in chance.sample(records, 12) + chance.sample(facts, 12)
        ),
        lambda plan: plan.remove_thread("thread 1", None),
    ]
    for remove in removals:
        assert planned(memory, RecordFinder, remove).preview() == planned(memory, FullScan, remove).preview()


@pytest.mark.parametrize("compacted", [False, True])
def test_erasing_one_fact_reads_few_records(memory, clock, compacted):
    chance = random.Random(0)
    for day in range(12):
        crates = [assistant(f"Crate {new_name(chance)} has come.") for _ in range(50)]
        said = [user("I live in Quokkaville."), assistant("Quokkaville is lovely.")] * (day == 5)
        memory.observe([*said, user("Any news of the crates?"), *crates], user_id="ann", thread_id=str(day))
        clock.advance(days=9)
    if compacted:
        compaction_graph(memory).invoke({})
    [fact] = (record for record in memory.records(user_id="ann") if record.is_fact)
    plan = planned(memory, RecordFinder, lambda plan: plan.remove([fact], echoes=True))
    assert len(plan.gone) == 3 and len(plan.finder.seen) < 150
