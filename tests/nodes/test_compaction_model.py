"""Compaction with a real provider client, against a scripted server."""

import pytest

from langgraph_souvenir import Memory, compaction_graph
from tests.support.basics import assistant, day, texts, user
from tests.support.compaction import chat, faithful, summaries
from tests.support.providers import INPUT_TOKENS, OUTPUT_TOKENS, Provider, Reply

TRIP = [
    user("We booked the ferry to Corsica for 12 June."),
    assistant("The crossing from Nice takes about six hours."),
    user("The hotel in Bastia has no parking."),
    assistant("You could leave the car at the harbour garage."),
]
GERMAN = [
    user("Wir haben die Fähre nach Korsika für Juni gebucht."),
    assistant("Die Überfahrt ab Nizza dauert etwa sechs Stunden."),
    user("Das Hotel in Bastia hat leider keinen Parkplatz."),
    assistant("Am Hafen gibt es ein großes Parkhaus."),
]


@pytest.fixture
def provider():
    with Provider(faithful) as server:
        yield server


@pytest.fixture
def memory(folder, clock, provider):
    with Memory(folder, clock=clock, model=provider.openai()) as opened:
        yield opened


@pytest.fixture
def compact(memory, clock, provider):
    def run(*script, **request):
        memory.flush()
        provider.requests.clear()
        provider.script(*script)
        clock.now = day(100)
        return compaction_graph(memory).invoke(request)["report"]

    return run


def test_verified_prose_is_kept_and_an_invented_sentence_is_not(memory, compact):
    memory.observe(TRIP, user_id="ann", thread_id="t")
    true = (
        "The user booked the ferry to Corsica for 12 June. The assistant said the crossing takes six hours."
    )
    report = compact(f"{true} The user has twins.")
    assert texts(summaries(memory)) == [true]
    assert (report["model_calls"], report["tokens"]) == (1, INPUT_TOKENS + OUTPUT_TOKENS)


def test_the_assistants_words_do_not_become_the_users(memory, compact):
    memory.observe(TRIP, user_id="ann", thread_id="t")
    compact(
        "The user booked the ferry to Corsica. The user will leave the car at the harbour garage. "
        "The crossing from Nice takes about six hours."
    )
    assert texts(summaries(memory)) == [
        "The user booked the ferry to Corsica.\nAssistant: The crossing from Nice takes about six hours."
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        Reply(status=400),
        Reply("The user booked the", cut=True),
        "I cannot help with that.",
        "The user booked the ferry to Sardinia for 19 June.",
        "The user says the hotel in Bastia has parking.",
    ],
)
def test_an_empty_failed_or_unsupported_summary_changes_nothing(memory, compact, reply):
    memory.observe(TRIP, user_id="ann", thread_id="t")
    report = compact(reply)
    assert (report["summaries"], report["deferred"], len(report["failures"])) == (0, 1, 1)
    assert len(memory.records(user_id="ann", kind="episodic")) == 4
    assert compact(faithful)["summaries"] == 1


def test_a_german_conversation_gets_a_german_summary(memory, compact):
    memory.observe(GERMAN, user_id="ann", thread_id="t")
    assert (
        compact("The user booked the ferry to Korsika. The hotel in Bastia has no parking.")["deferred"] == 1
    )
    german = "Der Nutzer hat die Fähre nach Korsika gebucht. Das Hotel in Bastia hat keinen Parkplatz."
    compact(german)
    assert texts(summaries(memory)) == [german]


def test_prose_is_summarised_again(memory, compact):
    for number in range(12):
        chat(memory, number, turns=2)

    def prose(request):
        first = faithful(request)
        return first.replace("What does", "The user asked what").replace(" say ", " says ").replace("?", ".")

    report = compact(prose)
    assert (report["levels"], report["failures"]) == (2, [])


def test_a_source_erased_while_its_summary_is_written_is_in_no_summary(memory, compact):
    memory.observe([*TRIP, user("Is the garage open at night?")], user_id="ann", thread_id="t")
    first = memory.records(user_id="ann")[0]

    def erase_meanwhile(request):
        memory.forget([first.id], user_id="ann")
        return faithful(request)

    assert compact(erase_meanwhile)["summaries"] == 0
    assert compact(faithful)["summaries"] == 1
    assert (
        "corsica" not in repr([(r, r.key_terms) for r in memory.records(user_id="ann", status=None)]).lower()
    )


def test_the_cap_counts_retries_and_the_rest_waits(memory, compact, provider):
    for number in range(3):
        chat(memory, number)
    assert compact(faithful, dry_run=True)["model_calls"] == 3
    assert provider.requests == []
    compact(Reply(status=429, headers={"retry-after-ms": "1"}), max_model_calls=2)
    assert len(provider.requests) == 2
    report = compact(faithful, max_model_calls=2)
    assert (report["summaries"], report["deferred"], len(provider.requests)) == (2, 1, 2)
    assert compact(faithful)["summaries"] == 1


def test_a_chain_that_always_fails_does_not_use_up_the_cap(memory, compact):
    for number in range(2):
        chat(memory, number)

    def refuses_invoices(request):
        return "I cannot help with that." if "invoices" in request.last else faithful(request)

    assert [compact(refuses_invoices, max_model_calls=1)["summaries"] for _ in range(2)] == [0, 1]


def test_a_provider_that_is_down_is_not_asked_for_every_chain(memory, compact, provider):
    for number in range(6):
        chat(memory, number, turns=2)
    assert compact(Reply(status=401))["deferred"] == 6
    assert len(provider.requests) == 3
