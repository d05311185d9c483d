from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest

from langgraph_souvenir.core.extraction.compare import compare
from langgraph_souvenir.core.extraction.rules import describe, extract_facts
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.records import Record

NOW = datetime(2022, 3, 3, 12, tzinfo=UTC)


def pairs(table):
    return [tuple(side.strip() for side in row.split("|")) for row in table.strip().splitlines()]


def fact(text, speaker=None):
    return extract_facts(text, said_at=NOW, speaker=speaker)[-1]


def verdicts(first, second):
    """With and without a speaker's name: the two must agree."""
    return {compare(fact(first, speaker), fact(second, speaker)) for speaker in (None, "Ann")}


SAME = """
I prefer tabs. | I really prefer tabs
I love jazz | I'm a big fan of jazz
I hate cilantro | I can't stand cilantro
I live in Lyon | I'm based in Lyon.
I live in Lyon | J'habite à Lyon
I'm allergic to peanuts | I have a peanut allergy
My name is Ann | I'm Ann
My manager is Imani | Imani is my manager
My manager is Imani | I report to Imani
I'm 34 | I am 34 years old
I work at Acme | i work for acme
I speak Dutch and Polish | I speak Polish and Dutch
Always answer in French | From now on, reply in French please
Always answer in French | Réponds toujours en français
Never use emojis | Stop using emojis
J'adore le jazz | J'aime beaucoup le jazz
"""
REPLACES = """
I drive a Corolla. | Sold the Corolla, I drive a Kona now.
I drive a red Toyota Corolla | I sold my Corolla
I drive a Corolla | I don't have a car any more
I love running. | I don't love running any more.
I love running. | I hate running
I smoke | I quit smoking
I smoke a pack a day | I quit smoking
I eat meat | I no longer eat meat
I live in Lyon | I moved to Berlin last week
I live in Lyon | I moved to Canada
I moved to Lyon in 2015 | I live in Paris now
i live in lyon | moved to berlin
I live in Lyon | I used to live in Lyon
I live in Lyon | Je viens de déménager à Lille
I work at Acme | I started a new job at Globex
I work at Acme | I left Acme
I'm a nurse | I'm a teacher now
I'm vegan | I'm not vegan anymore
I'm vegan | I'm vegetarian now
I'm 34 | I just turned 35
I'm allergic to eggs | I'm no longer allergic to eggs
My manager is Imani | My manager is Dana now
My dentist is Dr Roux | My new dentist is Dr Li
My favourite colour is green | my favorite color is blue
My wife works at Acme | My wife works at Globex
My editor is Vim | I switched from Vim to Zed
my editor is vim | my editor is zed
I use Docker | I stopped using Docker
I prefer tabs over spaces | I prefer spaces over tabs
Je travaille chez Acme | J'ai quitté Acme
Je fume | J'ai arrêté de fumer
J'aime courir | Je n'aime plus courir
Mon éditeur, c'est Vim. | Mon éditeur est Zed
Always answer in French | From now on, answer in English
Always answer in French | Stop answering in French
Never use emojis | You can use emojis again
Always use tabs | From now on use spaces instead of tabs
Always keep your answers short | From now on, give detailed answers
Call me Sam | Call me Samuel
Tutoie-moi | Vouvoyez-moi
I'm vegetarian | I eat meat again
Je suis végétarienne | Je remange de la viande
I quit smoking | I started smoking again
I have a cat named Miso | My cat died.
I have a rabbit | My rabbit died yesterday
My dad lives in Hull | My father passed away
J'ai un chat | Mon chat est mort
I work at Acme | I got laid off
I work at Acme | I retired.
I work at Acme | I resigned last week
My wife is Sara | Sara and I got divorced
I'm unemployed | I got a job at Acme
I'm a teacher | I'm not a teacher anymore
My partner is Lee | Lee and I split up
I have two kids | I have three kids now
I take metformin | I'm off metformin now
I use Notion | I ditched Notion for Obsidian
My manager is Imani | Imani is no longer my manager
My email is a@example.org | My email changed to b@example.org
"""
CONTRADICTS = """
I live in Lyon | I live in France
I work at Acme | I also work at Globex
I work at Acme | I work at Globex too
I live in Lyon | I moved to Dallas in 1999
I'm a student | I'm a waiter
My sister lives in Rome | My sister lives in Oslo
I speak Dutch and Polish | I don't speak Dutch
I have two kids | I have three kids
I have a cat and a dog | I don't have a dog any more
I have a cat and a dog | My dog died
My sister lives in Rome | My sister died
I love jazz and avoid pop | I don't like jazz
"""
UNRELATED = """
I speak Dutch. | I speak Polish.
My manager is Imani. | My dentist is Dr Roux.
I'm allergic to nuts | I'm allergic to eggs
I live in Lyon | My sister lives in Rome
I live in Lyon | I live in a small flat
I live in Lyon | I used to live in Paris
I live in Lyon | We moved to Postgres
I live in Lyon | In summer, I live in Nice
I live in Lyon | I live near Perrache
I live in Lyon | I'm from Lagos
I work at Acme | I work at home
I work at Acme | I left Globex
My name is Ann | I'm Swedish
I'm a nurse | I'm a runner
My sister is Ann | My sister is Beth
I love running | I don't like running in the rain
I drink coffee | I don't drink coffee after 3pm
I use Vim | At work, I don't use Vim
I use C++ | I use C#
I always take vitamin C pills | I always take vitamin D pills
I use Python 3.11 | I use Python 3.12
I run 5k every morning | I run 10k every morning
I swim on Mondays | I swim on Fridays
I flew to Rome on 1 May 2021 | I flew to Rome on 2 May 2021
I'm flying to Rome tomorrow | I'm flying from Rome tomorrow
I prefer tea to coffee | I prefer coffee to tea
I have a son | I have a daughter
I drive a Kona | I sold my piano
I have a cat named Pip | My cat Miso died
I have a cat | My dog died
I have a cat | My cat died when I was ten
I'm allergic to cats | My cat died
I'm pescatarian | I eat fish
I'm vegan | I eat meat substitutes
I'm vegetarian | My dog eats meat
I'm a student at York | I graduated from Leeds
I live alone | I live with my cat
Always answer in French | Always cite your sources
Always answer in French | Always write commit messages in English
Never use emojis | Never use tables
Always ask before deleting files | Always ask after deleting files
When you write tests, use pytest | When you write docs, never use pytest
"""


@pytest.mark.parametrize(
    ("verdict", "first", "second"),
    [
        (verdict, *pair)
        for verdict, table in {
            "same": SAME,
            "replaces": REPLACES,
            "contradicts": CONTRADICTS,
            "unrelated": UNRELATED,
        }.items()
        for pair in pairs(table)
    ],
)
def test_verdict(verdict, first, second):
    assert verdicts(first, second) == {verdict}


def test_nothing_in_one_life_retires_anything_else():
    life = """I live in Lyon. I'm from Lagos. I work at Acme. I'm a nurse. I drive a Kona. I speak Dutch.
I love jazz. I hate opera. I quit smoking. I sold my piano. I have a dog. My dog is Rex. My manager is Imani.
I'm vegan. My dentist is Dr Roux. My wife works at Globex. I use Vim. I don't drink coffee. I drink tea.
I'm 34. My son is 7. My name is Ann. I'm married. Always answer in French. Never use emojis."""
    facts = extract_facts(life, said_at=NOW)
    assert len(facts) == 25
    assert {compare(one, other) for one, other in combinations(facts, 2)} == {"unrelated"}


@pytest.mark.parametrize(
    "remark", ["My car is red", "My car is a mess", "My job is stressful", "My editor is slow"]
)
def test_a_remark_is_not_a_new_value(remark):
    for text in ("I drive a Kona", "I'm a nurse", "My editor is Vim"):
        assert compare(fact(text), describe(remark, said_at=NOW)) == "unrelated"


@pytest.mark.parametrize(
    ("written", "verdict"),
    [("The user lives in Lyon.", "same"), ("Lives in Oslo", "replaces"), ("Bob lives in Oslo", "unrelated")],
)
def test_a_written_fact_compares_with_a_spoken_one(written, verdict):
    assert compare(fact("I live in Lyon"), describe(written, said_at=NOW)) == verdict


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    pairs("""
    The build takes 5 minutes | the build takes 5 minutes. | same
    The build takes 5 minutes | The build takes 6 minutes | unrelated
    Ticket PAY-2210 is urgent | Ticket PAY-2211 is urgent | unrelated
    Ann reports to Bob | Bob reports to Ann | unrelated
    Deploy before noon | Deploy after noon | unrelated
    Staging is public | Staging is not public | contradicts
    我住在成都 | 我住在北京 | unrelated
    我住在成都 | 我住在成都。 | same
    👍 | 👎 | unrelated
    """),
)
def test_facts_without_a_claim_compare_by_their_words(first, second, verdict):
    assert compare(Candidate(text=first), Candidate(text=second)) == verdict


def test_the_same_words_on_other_days_are_two_events():
    first, second = (describe("I flew to Rome yesterday", said_at=NOW + timedelta(days)) for days in (0, 30))
    assert compare(first, second) == "unrelated"


def test_a_stored_record_compares_like_its_candidate():
    said = fact("I bought a house")
    earlier = NOW - timedelta(30)
    times = {"occurred_at": earlier, "said_at": earlier, "last_said_at": earlier}
    record = Record(id="1", text=said.text, kind=said.kind, category=said.category, origin="user", **times)
    assert compare(record, said) == "same"


@pytest.mark.parametrize(
    ("news", "later"), [("My cat died", "I have a cat"), ("I gave birth", "I'm pregnant")]
)
def test_what_happened_for_good_is_not_undone_by_a_later_fact(news, later):
    assert compare(fact(news), fact(later)) == "unrelated"
    assert compare(fact(later), fact(news)) == "replaces"


def test_a_rule_and_a_fact_never_meet():
    assert compare(Candidate(text="Use tabs", kind="procedural"), Candidate(text="Use tabs")) == "unrelated"
