import pytest

from tests.support.basics import day, texts

QUERY = "Which database does the billing service use?"
BILLING, KEY, BEES = "The billing service uses Postgres.", "Priya waters the ferns.", "Bees swarm in May."


@pytest.fixture
def notes(memory):
    first, second, third = (memory.remember(text, user_id="ann") for text in (BILLING, KEY, BEES))
    memory.link(first.id, second.id, user_id="ann")
    memory.link(second.id, third.id, user_id="ann")
    return first, second, third


def recalled(memory, query=QUERY, **options):
    return texts(memory.recall(query, user_id="ann", track=False, **options))


def test_a_linked_memory_follows_its_seed_as_far_as_the_reach(memory, notes):
    assert recalled(memory, spread=False) == [BILLING]
    assert recalled(memory, spread=True) == [BILLING, KEY]
    assert recalled(memory, spread=2) == [BILLING, KEY, BEES]


def test_nothing_spreads_from_nothing(memory, notes):
    assert recalled(memory, "Who won the 1998 World Cup?", spread=2) == []


def test_what_is_superseded_or_not_yet_said_stays_hidden(memory, clock, notes):
    clock.advance(days=5)
    new = memory.correct(notes[1].id, "Omar waters the cactus.", user_id="ann")
    memory.link(notes[0].id, new.id, user_id="ann")
    assert recalled(memory, spread=2) == [BILLING, new.text]
    assert recalled(memory, spread=True, as_of=day(1)) == [BILLING, KEY]
