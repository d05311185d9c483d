import shutil

import numpy as np
import pytest

from langgraph_souvenir import Memory
from langgraph_souvenir.core.compaction import network
from langgraph_souvenir.core.compaction.clusters import points_of
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.compaction import link as linking
from langgraph_souvenir.engine.compaction import walking
from langgraph_souvenir.engine.memory import engine_of
from langgraph_souvenir.stores.transaction import Transaction
from tests.support.basics import user

NOTES = [
    "The beehive by the fence gave four jars of honey.",
    "A swarm of bees left the beehive in May.",
    "The beehive needs a new queen bee.",
    "Wax moths got into the frames of the beehive.",
    "The invoice for the roof is overdue.",
    "An invoice from the plumber was paid twice.",
    "The accountant wants every invoice by Friday.",
    "An invoice for the jars of honey went to the grocer.",
    "The violin was lent by Zorblatt.",
    "Tax law is what Zorblatt teaches.",
]


def link(memory, dry_run=False, owner=None):
    return linking.link(engine_of(memory), owner or Owner.of("ann"), dry_run=dry_run)


def related(memory, record):
    links = memory.get(record.id, user_id="ann").links
    return {link.target: link.weight for link in links if link.type == "related" and not link.suggested}


@pytest.fixture
def notes(memory):
    return [memory.remember(text, user_id="ann") for text in NOTES]


def test_links_grow_from_meaning_and_from_names_and_only_once(memory, notes):
    planned = link(memory, dry_run=True)
    assert memory.records(user_id="ann") == notes
    assert link(memory) == planned and planned["links"]
    assert notes[1].id in related(memory, notes[2]) and notes[4].id not in related(memory, notes[2])
    assert notes[8].id in related(memory, notes[9])
    linked = memory.records(user_id="ann")
    assert not any(link(memory).values()) and memory.records(user_id="ann") == linked
    newer = memory.remember("The queen bee of the beehive is laying again.", user_id="ann")
    link(memory)
    assert newer.id in related(memory, notes[2])


def test_clusters_are_named_and_distant_ones_bridged(memory, notes):
    assert link(memory)["themes"] >= 2
    records = memory.records(user_id="ann")
    assert all("beehive" in record.themes for record in records[:4])
    assert all("invoice" in record.themes for record in records[4:7])
    suggested = [(record, link) for record in records for link in record.links if link.suggested]
    themes = {record.id: set(record.themes) & {"beehive", "invoice"} for record in records}
    assert suggested and all(themes[record.id] != themes[link.target] for record, link in suggested)


def test_use_strengthens_time_prunes_and_a_persons_link_stays(memory, clock, notes):
    memory.link(notes[0].id, notes[5].id, user_id="ann", weight=0.1)
    link(memory)
    before = related(memory, notes[1])
    for _ in range(3):
        engine_of(memory).usage.note([notes[1], notes[2], notes[4]], clock.now)
    assert link(memory)["strengthened"] == 6
    used = related(memory, notes[1])
    assert used[notes[2].id] > before[notes[2].id] and notes[4].id in used
    record = memory.get(notes[1].id, user_id="ann")
    assert (record.used_with, record.uses) == ((), 3)
    clock.advance(days=60)
    link(memory)
    assert 0 < related(memory, notes[1])[notes[2].id] < used[notes[2].id]
    clock.advance(days=400)
    assert link(memory)["pruned"]
    assert related(memory, notes[1]) == {} and related(memory, notes[0]) == {notes[5].id: 0.1}


def test_a_record_keeps_few_links_however_many_resemble_it(memory):
    for n in range(30):
        memory.observe([user(f"The nightly build of Atlas broke at step {n}.")], user_id="ann", thread_id=n)
    link(memory)
    counts = [len(related(memory, record)) for record in memory.records(user_id="ann")]
    assert min(counts) >= 1 and max(counts) == network.MOST_LINKS


def test_a_kill_at_any_draft_then_a_rerun_equals_an_unbroken_run(tmp_path, clock, monkeypatch):
    monkeypatch.setattr(walking, "TRANSACTION_SIZE", 4)
    with Memory(tmp_path / "start", clock=clock) as memory:
        notes = [memory.remember(text, user_id="ann") for text in NOTES[::2]]
        link(memory)
        clock.advance(days=45)
        notes += [memory.remember(text, user_id="ann") for text in NOTES[1::2]]
        engine_of(memory).usage.note(notes[::4], clock.now)
    commit, outcomes, killed = Transaction.commit, [], True
    while killed:
        left = list(outcomes)  # one more commit is let through each time
        with Memory(
            shutil.copytree(tmp_path / "start", tmp_path / str(len(outcomes))), clock=clock
        ) as memory:
            with monkeypatch.context() as patch:
                patch.setattr(
                    Transaction, "commit", lambda transaction, left=left: (left.pop(), commit(transaction))
                )
                try:
                    killed = not link(memory)
                except IndexError:
                    killed = True
            link(memory)
            outcomes.append(memory.records(user_id="ann"))
    assert len(outcomes) > 5 and all(outcome == outcomes[-1] for outcome in outcomes)


def test_a_record_erased_during_the_run_is_neither_written_nor_linked_to(memory, notes, monkeypatch):
    find_themes = linking.find_themes

    def erasing(*arguments):
        memory.forget([notes[1].id], user_id="ann")
        return find_themes(*arguments)

    monkeypatch.setattr(linking, "find_themes", erasing)
    link(memory)
    assert len(records := memory.records(user_id="ann")) == len(notes) - 1
    assert notes[1].id not in repr(records)


def test_no_theme_keeps_an_erased_users_word_alive(memory):
    for number, text in enumerate(NOTES):
        memory.remember(text, user_id="ann" if number < 4 else "bob", space="farm")
    link(memory, owner=Owner.of(space="farm"))
    assert any("beehive" in record.themes for record in memory.records(space="farm"))
    memory.forget_all(user_id="ann")
    assert "beehive" not in repr(memory.records(space="farm"))


def test_among_many_the_cells_find_nearly_the_same_neighbours(monkeypatch):
    random = np.random.default_rng(0)
    topics = random.standard_normal((60, 64))
    points = points_of(np.repeat(topics, 20, axis=0) + 0.7 * random.standard_normal((1_200, 64)))
    nodes = [network.Node(str(n), "", (), (), frozenset(), None) for n in range(len(points))]
    exact = set(network.associations(nodes, points, range(1_200), lambda cosines: cosines))
    monkeypatch.setattr(network, "_EXACT_UP_TO", 100)
    by_cells = set(network.associations(nodes, points, range(1_200), lambda cosines: cosines))
    assert len(exact & by_cells) > 0.95 * len(exact) > 5_000
