from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from langgraph_souvenir.core.extraction.compare import compare
from langgraph_souvenir.core.extraction.rules import describe, entities_in, extract_facts
from langgraph_souvenir.core.records import Claim

NOW = datetime(2022, 3, 3, 12, tzinfo=UTC)


def rows(table):
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]


def facts(text, **options):
    return extract_facts(text, said_at=NOW, **options)


@pytest.mark.parametrize(
    "row",
    rows("""
    Sold the Corolla, I drive a Kona now. | I drive a Kona now.
    I'm vegan, what can I cook? | I'm vegan.
    Suggest a hike given that I have a bad knee | I have a bad knee.
    As a nurse, I work night shifts | As a nurse, I work night shifts.
    oh btw im 34 and live in berlin lol | Im 34. | I live in berlin.
    I work as a chef at Noma | I work as a chef at Noma.
    I have a son. He's allergic to eggs. | I have a son. | I have a son. He's allergic to eggs.
    I have a sister. He is a doctor. | I have a sister.
    I can't eat nuts, I'm allergic | I can't eat nuts, I'm allergic.
    I dislike long texts and prefer audio. | I dislike long texts and prefer audio.
    I avoid wool because it itches | I avoid wool because it itches.
    When I travel, I prefer aisle seats | When I travel, I prefer aisle seats.
    I bought a canoe! It was great! | I bought a canoe.
    I take vitamin D. I live in Lyon. | I take vitamin D. | I live in Lyon.
    [Tue 2025-03-11 09:14 CET] I am allergic to sesame. | I am allergic to sesame.
    I'm a pilot, fix this: I lives in Rome | I'm a pilot.
    I live in Lyon. My key is [REDACTED:KEY]. | I live in Lyon.
    I'm dyslexic, so always use short words | Always use short words. | I'm dyslexic.
    I hate okra. I hate okra. | I hate okra.
    Mon éditeur, c'est Vim. | Mon éditeur, c'est Vim.
    Finalement je suis passé à Zed. | Je suis passé à Zed.
    J'habite à Lyon et travaille chez OVH | J'habite à Lyon. | Je travaille chez OVH.
    J'ai une fille. Elle est asthmatique. | J'ai une fille.
    """),
    ids=lambda row: row[0],
)
def test_facts_are_atomic_and_in_the_users_words(row):
    assert [fact.text for fact in facts(row[0])] == row[1:]


@pytest.mark.parametrize(
    ("message", "category", "day"),
    rows("""
    I signed the lease yesterday | event | 2022-03-02
    Last month I adopted a cat | relation | 2022-02-01
    I graduated about two years ago | event | 2020-01-01
    I've lived in Oslo since last year | home | 2021-01-01
    I'm preparing for a May 25 interview | goal | 2022-05-25
    My flight is on Friday | plan | 2022-03-04
    I'm moving to Denver in January | plan | 2023-01-01
    J'ai signé le bail mardi dernier | event | 2022-03-01
    Je pars à Rome le 12 avril | plan | 2022-04-12
    """),
)
def test_a_date_is_resolved_and_the_words_stay(message, category, day):
    (fact,) = facts(message)
    assert (fact.text, fact.category, fact.occurred_at.date().isoformat()) == (f"{message}.", category, day)


def test_a_deadline_lies_ahead():
    (fact,) = extract_facts("I'm aiming for 10 books by March 1", said_at=datetime(2023, 12, 12, tzinfo=UTC))
    assert fact.occurred_at.date().isoformat() == "2024-03-01"


def test_a_day_whose_year_is_in_doubt_is_not_resolved():
    (fact,) = facts("I bought a canoe on March 20")
    assert fact.occurred_at is None


@pytest.mark.parametrize(
    "message",
    [
        "I love Paris in June",
        "My birthday is May 4th",
        "I swim every Friday",
        "I only like films made at least 20 years ago",
    ],
)
def test_what_recurs_is_not_dated(message):
    (fact,) = facts(message)
    assert (fact.text, fact.occurred_at) == (f"{message}.", None)


@pytest.mark.parametrize(
    ("message", "category", "claim"),
    [
        ("I live in St. Louis", "home", Claim("", "home", "St. Louis", single=True)),
        ("Je n'habite plus à Paris", "home", Claim("", "home", "Paris", single=True, negated=True)),
        ("My dentist is Dr. Roux.", "relation", Claim("", "dentist", "Dr. Roux", single=True)),
        ("Ma couleur préférée est le bleu", "preference", Claim("", "favourite colour", "bleu", single=True)),
        ("I don't love running any more.", "preference", Claim("", "likes", "running", negated=True)),
        ("I speak Dutch", "identity", Claim("", "language", "Dutch")),
        ("My mum lives in Leeds", "relation", Claim("mother", "home", "Leeds", single=True)),
        ("Ma sœur est allergique aux noix", "health", Claim("sister", "allergy", "noix")),
        ("Réponds toujours en anglais", "rule", Claim("", "reply language", "english", single=True)),
    ],
)
def test_claims(message, category, claim):
    (fact,) = facts(message)
    assert (fact.category, fact.claim) == (category, claim)


def test_allergies_conditions_and_the_name_are_vital():
    found = facts("I'm Ann. I'm allergic to nuts. I have asthma. I love jazz. My dog is called Rex.")
    assert [fact.vital for fact in found] == [True, True, True, False, False]
    assert found[1].importance > found[3].importance


def test_speaker_themes_and_entities():
    (fact,) = facts("I love cooking with Maria Rossi in New York", speaker="Ann")
    assert fact.text == "Ann: I love cooking with Maria Rossi in New York."
    assert (fact.themes, fact.entities) == (("food",), ("Maria Rossi", "New York"))


def test_entities_leave_out_sentence_openers_and_placeholders():
    text = "Yesterday I saw Dr. Roux. Thanks! See src/app.ts, useEffect and PAY-2217 with [REDACTED:API_KEY]"
    assert entities_in(text) == ("Dr. Roux", "src/app.ts", "useEffect", "PAY-2217")


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("The user lives in Lyon", Claim("", "home", "Lyon", single=True)),
        ("lives in Lyon", Claim("", "home", "Lyon", single=True)),
        ("Ann: I live in Lyon", Claim("", "home", "Lyon", single=True)),
        ("L'utilisateur habite à Lyon", Claim("", "home", "Lyon", single=True)),
        ("Ann is allergic to nuts", Claim("ann", "allergy", "nuts")),
        ("The user's sister works at Acme", Claim("sister", "employer", "Acme", single=True)),
        ("Ann's manager is Imani", Claim("ann", "manager", "Imani", single=True)),
        ("Name: Ann", Claim("", "name", "Ann", single=True)),
        ("The user lives in Lyon and works at Acme", None),
        ("I live in Lyon. I have a dog.", None),
        ("She lives in Lyon", None),
        ("The key rotates every 90 days", None),
        ("  我住在成都\n", None),
        ("", None),
    ],
)
def test_describe_keeps_the_text(text, claim):
    fact = describe(text, said_at=NOW)
    assert (fact.text, fact.claim) == (text, claim)


@pytest.mark.parametrize(
    "text", ["Ann is allergic to nuts", "Peanut allergy", "Lives in Oslo and has diabetes"]
)
def test_a_written_health_fact_is_vital(text):
    assert describe(text, said_at=NOW).vital


def test_a_document_of_a_megabyte_does_not_hide_the_words_before_it():
    assert [fact.text for fact in facts("I live in Lyon.\n" + "lorem ipsum, " * 80_000)] == [
        "I live in Lyon."
    ]


PIECES = """I I'm my we je j'ai mon is are not never always and but , . ? : " ' - \n \0 \ud800 İ ß live in to
love sister Lyon yesterday use if you said c'est suis 's ``` 7 have been"""


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=12).map(" ".join) | st.text(max_size=40))
def test_any_text_is_read(text):
    written = describe(text, said_at=NOW)
    assert written.text == text
    for fact in facts(text):
        assert fact.text.strip(".") and 0 < fact.importance <= 1
        assert compare(fact, fact) == "same"
        assert compare(fact, written) != "replaces" or fact.claim
